// The first step of "My prices": files, typed prices, and how each was read.

import { Columns, Notes, ReadingOptions, Refusal } from "../file/controls.js";
import { Drop } from "../file/drop.js";
import { AS_IN_THE_FILE, useSummary } from "../file/reading.js";
import { Reasons } from "../file/view.js";
import { Answers, Card, Field, Input, Trouble } from "../parts.js";
import { html } from "../ui.js";
import { count, counted } from "../words.js";
import { BLANK_ROWS, TypedPrices } from "./typed.js";

export const NO_PRICES = { files: [], rows: BLANK_ROWS, currency: "", month: "" };

export function Sources({ service, prices, setPrices, failure, busy, onTrain }) {
  const update = (name, change) => setPrices((old) => ({ ...old, [name]: change(old[name]) }));
  // A file that is dropped again replaces its older copy.
  const add = (dropped) =>
    update("files", (files) => [
      ...files.filter((old) => !dropped.some(({ file }) => file.name === old.file.name)),
      ...dropped.map((source) => ({ ...source, reading: AS_IN_THE_FILE })),
    ]);
  const fileCard = ({ id, file, reading }) =>
    html`<${PriceFile}
      key=${id}
      id="source-${id}"
      ...${{ service, file, reading }}
      setReading=${(changed) => update("files", (files) => files.map((old) => (old.id === id ? { ...old, reading: changed } : old)))}
      onRemove=${() => update("files", (files) => files.filter((old) => old.id !== id))}
    />`;
  const typed = (name) => ({ id: `prices-${name}`, value: prices[name], onValue: (value) => update(name, () => value) });
  return html`
    <${Drop} id="prices" multiple title="Drop your stock or sales files here, or choose them" note="One file or several. They stay on this computer, and no copy is kept." onFiles=${add} />
    ${prices.files.map(fileCard)}
    <${TypedPrices} fields=${service.fields} rows=${prices.rows} setRows=${(change) => update("rows", change)} />
    <${Card} id="train-card" title="Make a model of these prices">
      <div class="fields inline">
        <${Field} id="prices-currency" label="Currency, where none is stated"><${Input} placeholder="Such as USD" ...${typed("currency")} /><//>
        <${Field} id="prices-month" label="Month of the prices, if not dated"><${Input} type="month" placeholder="YYYY-MM" ...${typed("month")} /><//>
        <button type="button" class="primary" aria-disabled=${Boolean(busy)} onClick=${onTrain}>${busy ? "Sending…" : "Train"}</button>
      </div>
      <${Trouble} error=${failure} />
    <//>
  `;
}

function PriceFile({ id, service, file, reading, setReading, onRemove }) {
  const { value, error, stale, retry, layout } = useSummary(file, reading);
  const controls = { id, service, layout, reading, setReading };
  const summary = value?.summary;
  return html`<section class="card source" aria-labelledby="${id}-title">
    <div class="heading">
      <h2 id="${id}-title">${file.name}</h2>
      <button type="button" class="quiet" aria-label="Remove ${file.name}" onClick=${onRemove}>Remove</button>
    </div>
    ${stale && html`<p class="muted" role="status">Reading…</p>`}
    <${Answers} stale=${stale}>
      <${Trouble} error=${error} onRetry=${retry} />
      <${Refusal} refusal=${value?.refusal} ...${controls} />
      ${summary &&
      html`<p class="read">${count(summary.rows - summary.counts.invalid)} of ${counted(summary.rows, "row")} can be read as a stone.</p>
        <${Reasons} reasons=${summary.reasons.filter(({ status }) => status === "invalid")} />
        <${Notes} notes=${summary.noted} ...${controls} />`}
    <//>
    <details open>
      <summary>How it was read</summary>
      <div class="fields inline"><${ReadingOptions} ...${controls} /></div>
      <${Columns} ...${controls} />
    </details>
  </section>`;
}
