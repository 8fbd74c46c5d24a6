// A few recent prices, typed in.

import { afterTyping, useAnswer } from "../answers.js";
import { call } from "../api.js";
import { Answers, Card, Trouble } from "../parts.js";
import { StoneField, filled } from "../stone/form.js";
import { html } from "../ui.js";
import { describe, money } from "../words.js";

const NAMES = ["shape", "origin", "carat", "color", "clarity", "cut", "asking_price"];
export const BLANK_ROWS = Array.from({ length: 5 }, () => ({}));

const inUse = (row) => Object.keys(filled(row)).length > 0;
export const typedStones = (rows) => rows.flatMap((row, place) => (inUse(row) ? [{ ...filled(row), id: `Stone ${place + 1}` }] : []));

export function TypedPrices({ fields, rows, setRows }) {
  const stones = rows.map(filled);
  const ask = async (signal) => {
    if (!rows.some(inUse)) return [];
    await afterTyping(signal);
    const { results } = await call("training/stones", { json: { stones }, signal });
    return results.map((result, place) => ({ ...result, typed: JSON.stringify(stones[place]) }));
  };
  const answer = useAnswer(ask, [JSON.stringify(stones)]);
  const columns = NAMES.map((name) => fields.find((field) => field.name === name));
  const setRow = (place, change) => setRows((old) => old.with(place, change(old[place])));
  const typedRow = (row, place) => {
    const result = inUse(row) ? answer.value?.[place] : null;
    const stale = result?.typed !== JSON.stringify(stones[place]);
    return html`<${TypedRow} number=${place + 1} setRow=${(change) => setRow(place, change)} ...${{ columns, row, result, stale }} />`;
  };
  return html`<${Card} id="typed" title="Or type in a few recent prices">
    <p class="muted">Five stones are enough to start. Give the total price of each.</p>
    <${Trouble} error=${answer.error} onRetry=${answer.retry} />
    <div class="typed-rows">${rows.map(typedRow)}</div>
    <p class="actions"><button type="button" onClick=${() => setRows((old) => [...old, {}])}>Add a stone</button></p>
  <//>`;
}

function TypedRow({ number, columns, row, result, stale, setRow }) {
  const faults = result?.errors ?? [];
  const blank = columns.filter(({ name }) => !row[name] && faults.some(({ field, code }) => field === name && code === "missing"));
  const control = (field) =>
    html`<${StoneField}
      id="typed-${number}-${field.name}"
      field=${field}
      value=${row[field.name]}
      fault=${faults.find((fault) => fault.field === field.name)}
      onValue=${(value) => setRow((old) => ({ ...old, [field.name]: value }))}
    />`;
  const stone = result?.stone;
  return html`<fieldset id="typed-${number}" class="typed-row">
    <legend>Stone ${number}</legend>
    ${columns.map(control)}
    <button type="button" class="quiet" aria-label="Clear stone ${number}" onClick=${() => setRow(() => ({}))}>Clear</button>
    <${Answers} stale=${stale} class="wide">
      ${stone && html`<small class="read">Read as ${describe(stone)}, at ${money(stone.asking_price, stone.currency)}</small>`}
      ${blank.length > 0 && html`<small>Still needed: ${blank.map(({ label }) => label.toLowerCase()).join(", ")}</small>`}
    <//>
  </fieldset>`;
}
