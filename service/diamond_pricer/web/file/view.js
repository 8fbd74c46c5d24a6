// The "Price a file" view. The service reads the file, so its size costs the page nothing.

import { labelOf, priceModelChoices, versionOf } from "../catalogue.js";
import { Answers, Basis, Card, Menu, Table, Tiles, Trouble } from "../parts.js";
import { html, useState } from "../ui.js";
import { count, counted, money, spoken } from "../words.js";
import { Columns, Notes, ReadingOptions, Refusal } from "./controls.js";
import { Downloads, Drop } from "./drop.js";
import { AS_IN_THE_FILE, sendFile, useSummary } from "./reading.js";
import { StoneList } from "./stones.js";

const STATUSES = { ok: "Priced", unsupported: "Unsupported", invalid: "Invalid" };

export function FileView({ service }) {
  const [state, setState] = useState({ source: null, model: "" });
  const take = ([dropped]) => setState((old) => ({ ...old, source: { ...dropped, reading: AS_IN_THE_FILE } }));
  const setReading = (reading) => setState((old) => ({ ...old, source: { ...old.source, reading } }));
  const setModel = (model) => setState((old) => ({ ...old, model }));
  const { source, model } = state;
  return html`
    <${Drop}
      id="file"
      title=${source?.file.name ?? "Drop a stock file here, or choose one"}
      note=${source ? "Drop another file to replace it." : "CSV, Excel or Parquet, in your own layout. The service keeps no copy."}
      onFiles=${take}
    />
    ${source && html`<${PricedFile} key=${source.id} file=${source.file} reading=${source.reading} ...${{ service, model, setReading, setModel }} />`}
  `;
}

function PricedFile({ service, file, reading, model, setReading, setModel }) {
  const { value, error, stale, retry, layout } = useSummary(file, reading, model || labelOf(service.catalogue.defaults.price));
  const controls = { id: "file", service, layout, reading, setReading };
  return html`<div class="split results-first">
    <form id="reading-form" class="card" autocomplete="off" onSubmit=${(event) => event.preventDefault()}>
      <h2>How it was read</h2>
      <div class="fields">
        <${ReadingOptions} ...${controls} />
        <${Menu} id="file-model" label="Model" wide choices=${priceModelChoices(service.catalogue)} value=${model} onValue=${setModel} />
      </div>
      <${Columns} ...${controls} />
    </form>
    <div id="file-result" class="stack">
      ${stale && html`<p class="banner" role="status">Pricing ${file.name}…</p>`}
      <${Answers} stale=${stale} class="stack">
        <${Trouble} error=${error} onRetry=${retry} />
        <${Refusal} refusal=${value?.refusal} ...${controls} />
        ${value?.summary && html`<${Summary} ...${value} ...${{ file, stale, controls }} />`}
      <//>
    </div>
  </div>`;
}

function Summary({ summary, query, file, stale, controls }) {
  const tiles = Object.entries(STATUSES).map(([status, name]) => ({ name, figure: count(summary.counts[status]), tone: status }));
  // The query is the one that the summary answers, so a download is by the model and the reading shown.
  const fetchFile = (format, signal) => sendFile("score", file, { ...query, format }, { signal, as: "blob" });
  // Only a workbook can hold several sheets.
  const formats = summary.sheets_read.length > 1 ? ["xlsx"] : undefined;
  return html`
    <${Card} id="counts-card" title=${counted(summary.rows, "row")}>
      <${Basis} id="file-basis" version=${versionOf(controls.service.catalogue, summary.model)} />
      <${Tiles} id="counts" tiles=${tiles} />
      <${Totals} totals=${summary.totals} currency=${summary.currency} />
      <${Notes} notes=${summary.noted} ...${controls} />
      ${!stale && html`<${Downloads} stem="${file.name.replace(/\.[^.]*$/, "")}-priced" ...${{ fetchFile, formats }} />`}
      <${Reasons} reasons=${summary.reasons} />
    <//>
    ${summary.furthest.length > 0 &&
    html`<${Card} id="furthest-card" title="Furthest from fair">
      <${StoneList} id="furthest" rows=${summary.furthest} currency=${summary.currency} />
    <//>`}
  `;
}

const Totals = ({ totals, currency }) =>
  totals.priced > 0 &&
  html`<p id="totals" class="totals">
    For ${counted(totals.priced, "stone")} with an asking price, the file asks <strong>${money(Math.round(totals.asking_price), currency)}</strong>, and the fair total is <strong>${money(Math.round(totals.price), currency)}</strong>.
  </p>`;

export function Reasons({ reasons }) {
  const columns = [
    { title: "Reason", cell: ({ code, field }) => spoken(code) + (field && !code.includes(field) ? `: ${spoken(field).toLowerCase()}` : "") },
    { title: "Status", cell: ({ status }) => (status === "ok" ? "Warning" : STATUSES[status]) },
    { title: "Rows", figure: true, cell: ({ rows }) => count(rows) },
  ];
  return html`<${Table} class="reasons" columns=${columns} rows=${reasons} />`;
}
