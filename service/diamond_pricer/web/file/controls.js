// The controls that settle how a file is read, and the messages that point to them.

import { Field, Input, Menu, Noted, Select, Table } from "../parts.js";
import { html } from "../ui.js";
import { capital, listed } from "../words.js";
import { fieldOf, withColumn, withOption } from "./reading.js";

const CONTROLS = { sheet: "Sheet", price_basis: "Price basis", origin: "Origin", currency: "Currency", encoding: "Text encoding" };
const PRICE_BASES = [["total", "Total"], ["per-carat", "Per carat"]];
const FROM_THE_FILE = "From the file";

const nameOf = ({ header, number }) => header || `Column ${number}`;

export function ReadingOptions({ id, service, layout, reading, setReading }) {
  const control = (name) => ({
    id: `${id}-${name}`,
    value: reading.options[name],
    onValue: (value) => setReading(withOption(reading, name, value)),
  });
  const menu = (name, choices) => html`<${Menu} label=${CONTROLS[name]} choices=${[["", FROM_THE_FILE], ...choices]} ...${control(name)} />`;
  const typed = (name) =>
    html`<${Field} id="${id}-${name}" label=${CONTROLS[name]}><${Input} placeholder=${FROM_THE_FILE} ...${control(name)} /><//>`;
  const origins = service.fields.find(({ name }) => name === "origin").choices.map((origin) => [origin, capital(origin)]);
  const sheets = [["", "Every sheet that holds stock"], ...layout.sheets.map((name) => [name, name])];
  return html`
    ${layout.sheets.length > 1 && html`<${Menu} label=${CONTROLS.sheet} wide choices=${sheets} ...${control("sheet")} />`}
    ${menu("price_basis", PRICE_BASES)}${menu("origin", origins)}${typed("currency")}${layout.sheets.length === 0 && typed("encoding")}
  `;
}

export function Columns({ id, service, layout, reading, setReading }) {
  if (layout.sheetsRead.length > 1) {
    return html`<p class="footnote">${listed(layout.sheetsRead)} were read. To see or correct a sheet's columns, choose it under “Sheet”.</p>`;
  }
  const choices = [["", "Not used"], ...service.columnFields.map(({ name, label }) => [name, label])];
  const heading = (column) => html`<${Noted} note=${column.examples.join(" · ")}>${nameOf(column)}<//><small class="why">${column.note}</small>`;
  const menu = (column) =>
    html`<${Select}
      id="${id}-column-${column.number}"
      aria-label="Read column ${column.number}, ${column.header}, as"
      choices=${choices}
      value=${fieldOf(column, reading)}
      onValue=${(field) => setReading(withColumn(reading, layout, column, field))}
    />`;
  const columns = [{ title: layout.sheets.length > 1 ? `Column of ${layout.sheet}` : "Column", cell: heading }, { title: "Read as", cell: menu }];
  return html`<${Table} id="${id}-columns" class="columns" columns=${columns} rows=${layout.columns} />`;
}

/** A cause, the control that settles it, and a button for each answer that the service suggests. */
export function Advice({ note: { cause, remedy }, service, layout, reading, setReading }) {
  if (!remedy) return html`<span>${cause}</span>`;
  const { where, answers } = remedy.option === "column" ? columnAdvice(remedy, service, layout, reading) : optionAdvice(remedy, reading);
  const button = ([label, answer]) => html`<button type="button" onClick=${() => setReading(answer)}>${label}</button>`;
  return html`<span>${cause} ${where}</span>${answers.length > 0 && html`<span class="choices">${answers.map(button)}</span>`}`;
}

// Each of these gives its `answers` as [label, reading] pairs.

const optionAdvice = ({ option, choices }, reading) => ({
  where: `You can set that under “${CONTROLS[option]}”.`,
  answers: choices.map(({ value, label }) => [`${CONTROLS[option]}: ${label}`, withOption(reading, option, value)]),
});

function columnAdvice({ field, choices }, service, layout, reading) {
  const fieldLabel = service.columnFields.find(({ name }) => name === field)?.label;
  const suggested = layout.columns.filter(({ number }) => field && choices.some(({ value }) => value === `#${number}`));
  return {
    where: fieldLabel ? `Under “Read as”, set its column to “${fieldLabel}”.` : "Under “Read as”, say what each column holds.",
    answers: suggested.map((column) => [`Use “${nameOf(column)}”`, withColumn(reading, layout, column, field)]),
  };
}

export const Refusal = ({ refusal, ...controls }) =>
  refusal && html`<div class="banner bad wide" role="alert"><${Advice} note=${refusal} ...${controls} /></div>`;

export const Notes = ({ notes, ...controls }) =>
  html`<ul class="warnings">${notes.map((note) => html`<li><${Advice} note=${note} ...${controls} /></li>`)}</ul>`;
