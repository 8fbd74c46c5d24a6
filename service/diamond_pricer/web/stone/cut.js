// The cut that the stone's proportions suggest. It comes from a model of its own.

import { Bar, Card, Table } from "../parts.js";
import { html } from "../ui.js";
import { listed, percent } from "../words.js";
import { labelFor } from "./form.js";

export function Cut({ cut: { grade, atAnyTable, model }, given, fields, choose }) {
  const predicted = grade.cut ?? atAnyTable?.cut;
  return html`<${Card} id="cut-card" title="Predicted cut" class="aside">
    ${predicted && html`<p id="predicted-cut" class="grade">${predicted}</p>`}
    ${grade.cut && html`<${Chances} grade=${grade} />`}
    <p id="cut-note" class="muted">${noteOn(grade, atAnyTable, model, fields)}</p>
    ${predicted &&
    html`<button id="use-cut" type="button" aria-disabled=${given === predicted} onClick=${() => choose({ cut: predicted })}>
      ${given === predicted ? "Priced" : "Price"} as ${predicted}
    </button>`}
  <//>`;
}

function Chances({ grade }) {
  const columns = [
    { title: "Grade", cell: ([name]) => name },
    { title: "Share", cell: ([, chance]) => html`<${Bar} share=${chance} />` },
    { title: "Chance", figure: true, cell: ([, chance]) => percent(100 * chance) },
  ];
  return html`<${Table} id="cut-chances" class="bars" columns=${columns} rows=${Object.entries(grade.probabilities).toReversed()} />`;
}

function noteOn({ error, warnings }, atAnyTable, model, fields) {
  if (!error) return warnings.map(({ message }) => message).join(" ");
  if (atAnyTable) return `At any table from ${atAnyTable.least} to ${atAnyTable.most}%. Give the table for each grade's chance.`;
  if (error.code === "unsupported_stone") {
    const limits = error.errors.map(({ field, accepts }) => `${labelFor(fields, field)?.toLowerCase() ?? field}: ${accepts}`);
    return `No cut is predicted, which has no effect on the price. The cut model, ${model}, grades only ${listed(limits)}.`;
  }
  const incomplete = error.errors.every(({ code }) => code === "missing");
  return incomplete ? "Give the carat, the table, and the depth or the measurements." : "Correct the stone to see its cut.";
}
