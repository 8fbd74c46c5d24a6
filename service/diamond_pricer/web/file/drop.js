// Where files are dropped, and the buttons that save one.

import { useAction } from "../answers.js";
import { Trouble } from "../parts.js";
import { html } from "../ui.js";

const FORMATS = { xlsx: "Excel", csv: "CSV" };
const KEEP_DOWNLOAD_SECONDS = 60;
let dropped = 0;

/** Gives each file an `id`, so that a file which is dropped again starts afresh. */
export function Drop({ id, title, note, multiple, onFiles }) {
  const take = (files) => files.length && onFiles([...files].map((file) => ({ id: ++dropped, file })));
  const choose = ({ target }) => {
    take(target.files);
    target.value = "";
  };
  const drop = (event) => {
    event.preventDefault();
    take(event.dataTransfer.files);
  };
  return html`<label id="${id}-drop" class="drop" onDrop=${drop}>
    <input id="${id}-input" type="file" multiple=${multiple} onChange=${choose} />
    <strong id="${id}-name">${title}</strong>
    <span class="muted">${note}</span>
  </label>`;
}

/** `fetchFile(format, signal)` gives the content. Each format runs by itself, and stops if its button goes. */
export const Downloads = ({ stem, fetchFile, formats = Object.keys(FORMATS) }) =>
  html`<div class="actions">
    ${formats.map((format, place) => html`<${Download} primary=${place === 0} ...${{ format, stem, fetchFile }} />`)}
  </div>`;

function Download({ format, stem, fetchFile, primary }) {
  const { start, busy, error } = useAction(async (signal) => {
    const href = URL.createObjectURL(await fetchFile(format, signal));
    Object.assign(document.createElement("a"), { href, download: `${stem}.${format}` }).click();
    setTimeout(() => URL.revokeObjectURL(href), KEEP_DOWNLOAD_SECONDS * 1000);
  });
  return html`
    <button type="button" class=${primary ? "primary" : null} data-format=${format} aria-disabled=${Boolean(busy)} onClick=${start}>
      ${busy ? "Preparing" : "Download"} ${FORMATS[format]}${busy && "…"}
    </button>
    <${Trouble} error=${error} />
  `;
}
