// The pieces that every view is built from.

import { classes, html } from "./ui.js";
import { capital, pricesFrom } from "./words.js";

export const Card = ({ id, title, children, class: kind = "" }) =>
  html`<section id=${id} class="card ${kind}" aria-labelledby="${id}-title">
    <h2 id="${id}-title">${title}</h2>
    ${children}
  </section>`;

/** Holds answers. While newer ones are awaited, it dims them and takes no clicks. */
export const Answers = ({ stale, children, class: kind = "" }) =>
  html`<div class="answers ${kind}" aria-busy=${stale}>${children}</div>`;

export const Trouble = ({ error, onRetry, children }) =>
  error &&
  html`<div class="banner bad wide" role="alert">
    <span>${error.message}</span>
    ${children || (onRetry && error.worthRetrying && html`<button type="button" onClick=${onRetry}>Try again</button>`)}
  </div>`;

/** Says whose prices these are, loudly when they are old. */
export function Basis({ id, version }) {
  if (!version) return null;
  return html`<p id=${id} class=${classes({ banner: true, warn: version.old_prices })}>
    <span>
      ${pricesFrom(version)}, by ${version.label}.${version.old_prices && " They are old, and not today's market."}
      ${version.general && html` This is the general market, not yours. <a href="#prices">Add your own prices</a> to get verdicts.`}
    </span>
  </p>`;
}

/** With `hint`, the fault is shown in grey, since the text is still being typed. */
export const Field = ({ id, label, fault, hint, wide, children }) =>
  html`<div class=${classes({ field: true, wide })}>
    <label for=${id}>${label}</label>
    ${children}
    <p id="${id}-error" class=${classes({ error: true, hint })} aria-live="polite">${fault}</p>
  </div>`;

/** `choices` are [value, label] pairs. A value that is not among them, as from a link, is offered too. */
export function Select({ choices, value = "", onValue, ...attributes }) {
  const offered = choices.some(([choice]) => choice === value) ? choices : [...choices, [value, value]];
  return html`<select ...${attributes} value=${value} onChange=${(event) => onValue(event.target.value)}>
    ${offered.map(([choice, label]) => html`<option key=${choice} value=${choice}>${label}</option>`)}
  </select>`;
}

export const Input = ({ value = "", onValue, ...attributes }) =>
  html`<input ...${attributes} value=${value} onInput=${(event) => onValue(event.target.value)} />`;

export const Menu = ({ id, label, wide, ...select }) =>
  html`<${Field} id=${id} label=${label} wide=${wide}><${Select} id=${id} ...${select} /><//>`;

export const Bar = ({ share, kind = "" }) => html`<span class="bar ${kind}" style=${{ "--share": String(share) }}></span>`;

export const Chip = ({ tone, children, ...attributes }) => html`<span class="chip ${tone}" ...${attributes}>${children}</span>`;

const VERDICT_TONES = { fair: "good", low: "warn", high: "warn", implausible: "bad" };
export const VerdictChip = ({ verdict }) => html`<${Chip} tone=${VERDICT_TONES[verdict]}>${capital(verdict)}<//>`;

export const Noted = ({ note, children }) => html`${children}<small>${note}</small>`;

export const Tiles = ({ id, tiles }) =>
  html`<dl id=${id} class="tiles">
    ${tiles.map(({ name, figure, note, tone }) => html`<div class=${tone}><dt>${name}</dt><dd><${Noted} note=${note}>${figure}<//></dd></div>`)}
  </dl>`;

/**
 * Each column has a `title` and a `cell(row)`. The first heads its row.
 * A `figure` column is aligned right, and a `minor` one is left out on a phone.
 */
export function Table({ columns, rows, ...attributes }) {
  if (!rows.length) return null;
  const kind = ({ figure, minor }) => classes({ figure, minor });
  const [first, ...others] = columns;
  return html`<table ...${attributes}>
    <thead>
      <tr>${columns.map((column) => html`<th scope="col" class=${kind(column)} aria-sort=${column.sorted}>${column.title}</th>`)}</tr>
    </thead>
    <tbody>
      ${rows.map(
        (row) => html`<tr>
          <th scope="row">${first.cell(row)}</th>
          ${others.map((column) => html`<td class=${kind(column)}>${column.cell(row)}</td>`)}
        </tr>`,
      )}
    </tbody>
  </table>`;
}
