// The last step of "My prices": how good the new model is, the choice to use it, and the audit.

import { call } from "../api.js";
import { labelOf } from "../catalogue.js";
import { Downloads } from "../file/drop.js";
import { StoneList } from "../file/stones.js";
import { Card, Table, Tiles } from "../parts.js";
import { html } from "../ui.js";
import { count, counted, percent, pricesFrom, spoken } from "../words.js";

export function Result({ training: { report, saved_as: savedAs }, service, post, onDiscard }) {
  const live = labelOf(service.catalogue.defaults.price);
  const doubtful = report.objections.length > 0;
  return html`
    <${Card} id="result" title="A model of your prices">
      <p class="muted">${pricesFrom(report)}. Each stone was priced by a model that had not seen it.</p>
      <${Tiles} id="scores" tiles=${scoresOf(report)} />
      <${SetAside} reasons=${report.set_aside} />
      <ul class="warnings">${report.notes.map((note) => html`<li>${note}</li>`)}</ul>
      ${doubtful && html`<p id="objections" class="banner warn">Check your prices before you use this model: ${report.objections.join("; ")}.</p>`}
      ${savedAs === live
        ? html`<p id="now-live" class="banner good" role="status">Your prices are live, as ${savedAs}.</p>
            <p class="actions">
              <a class="button primary" href="#stone">Price a stone with it</a>
              <button type="button" onClick=${() => post("models/price/rollback")}>Go back to the model before</button>
              <button type="button" onClick=${onDiscard}>Train again</button>
            </p>`
        : html`<p class="actions">
            <button type="button" class=${doubtful ? null : "primary"} onClick=${() => post("training/promote")}>
              Use this model${doubtful && " anyway"}
            </button>
            <button type="button" onClick=${onDiscard}>Go back</button>
            <span id="still-live" class="muted">${live} is live.</span>
          </p>`}
    <//>
    <${Audit} report=${report} />
  `;
}

function scoresOf({ stones, mean_error_percent: error, coverage_percent: coverage, comparison }) {
  return [
    { name: "Mean error", figure: percent(error), note: `on ${counted(stones, "stone")}` },
    { name: `Mean error of ${comparison.model}`, figure: percent(comparison.mean_error_percent), note: comparison.reason ? `It ${comparison.reason}.` : `on ${count(comparison.stones)} of them` },
    { name: "The 90% range holds", figure: percent(coverage), note: "of your prices" },
  ];
}

function SetAside({ reasons }) {
  const columns = [
    { title: "Not learnt from", cell: ([reason]) => spoken(reason) },
    { title: "Rows", figure: true, cell: ([, rows]) => count(rows) },
  ];
  return html`<${Table} id="set-aside" columns=${columns} rows=${Object.entries(reasons)} />`;
}

function Audit({ report: { mispriced, mispriced_count: total, currency } }) {
  const fetchFile = (format, signal) => call("training/audit", { query: { format }, signal, as: "blob" });
  const sentences = [
    `${total ? counted(total, "stone") : "No stone"} ${total > 1 ? "lie" : "lies"} outside the 90% range that your other prices give.`,
    total > 0 && "One sound price in ten is outside it too, so the surest come first.",
    total > mispriced.length && `These are the first ${mispriced.length}.`,
    "The download has every stone.",
  ];
  return html`<${Card} id="audit-card" title="Your mispriced stones">
    <p class="muted">${sentences.filter(Boolean).join(" ")}</p>
    <${Downloads} stem="audit" fetchFile=${fetchFile} />
    <${StoneList} id="audit" rows=${mispriced} currency=${currency} />
  <//>`;
}
