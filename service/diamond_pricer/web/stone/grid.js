// Prices of the grades around the stone's own, at its weight.

import { Card, Table } from "../parts.js";
import { classes, html } from "../ui.js";
import { money } from "../words.js";
import { around } from "./ask.js";
import { labelFor } from "./form.js";

const COLUMNS_ON_A_PHONE = 3;

export function Grid({ grid, fields, choose }) {
  const { stone, rowField, rows, columns, cells } = grid;
  if (!cells.length) return null;
  const logs = cells.map(({ quote }) => Math.log(quote.price));
  const [least, most] = [Math.min(...logs), Math.max(...logs)];
  const cell = (clarity) => (grade) => {
    const quote = cells.find((each) => each.grade === grade && each.clarity === clarity)?.quote;
    if (!quote) return "–";
    // The form and the grade buttons reach every cell, so the keyboard is spared dozens of stops.
    return html`<button
      id="cell-${grade.replaceAll(" ", "-")}-${clarity}"
      type="button"
      tabindex="-1"
      disabled=${!choose}
      class=${classes({ unsure: quote.confidence === "low" })}
      title="${grade} ${clarity}, ${quote.confidence} confidence"
      aria-current=${grade === stone[rowField] && clarity === stone.clarity ? "true" : null}
      style=${{ "--heat": String((Math.log(quote.price) - least) / (most - least || 1)) }}
      onClick=${() => choose({ [rowField]: grade, clarity })}
    >${money(quote.price)}</button>`;
  };
  const nearest = around(columns, stone.clarity, COLUMNS_ON_A_PHONE);
  const rowTitle = labelFor(fields, rowField);
  const table = [
    { title: rowTitle, cell: (grade) => grade },
    ...columns.map((clarity) => ({ title: clarity, minor: !nearest.includes(clarity), cell: cell(clarity) })),
  ];
  return html`<${Card} id="grid-card" title="${rowTitle} by clarity, at this weight" class="wide">
    <${Table} id="grid" class="grid" columns=${table} rows=${rows} />
    ${cells.some(({ quote }) => quote.confidence === "low") && html`<p class="footnote">Prices in italics have low confidence.</p>`}
  <//>`;
}
