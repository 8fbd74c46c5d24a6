// The "Price a file" view. The service reads the file, so its size costs the page nothing.

import { Problem, call, latest, priceModels } from "./api.js";
import { byId, element, field, fillTable, select, setList, setText } from "./dom.js";
import { capital, count, describe, fieldName, money, showBasis } from "./words.js";

const FIELDS = `id shape carat color fancy_color clarity cut polish symmetry fluorescence measurements x y z depth table
  lab origin lab_grown treated quantity total_price price_per_carat price currency date`.split(/\s+/);
const REASONS = { ok: "Priced, with a warning", unsupported: "Unsupported", invalid: "Invalid" };
let file;
// The user's corrections: a column's number for each field, or "" for none.
let corrections = new Map();

export async function openFile(signal) {
  if (byId("reading-options").children.length) return;
  const models = priceModels(await call("models", { signal }));
  const choice = (name, label, choices, wide) => field(label, select({ id: `file-${name}`, name }, choices), wide);
  const typed = (name, label, placeholder) => field(label, element("input", { id: `file-${name}`, name, placeholder }));
  byId("reading-options").replaceChildren(
    choice("price_basis", "Price basis", [["", "From the file"], ["total", "Total"], ["per-carat", "Per carat"]]),
    choice("origin", "Origin", [["", "From the file"], ["natural", "Natural"], ["lab-grown", "Lab-grown"]]),
    typed("currency", "Currency", "From the file"),
    typed("sheet", "Sheet", "Automatic"),
    choice("model", "Model", models, true),
  );
}

function query() {
  const columns = [...corrections].map(([name, number]) => ["column", `${name}=${number && `#${number}`}`]);
  return [...new FormData(byId("reading-form")), ...columns];
}

function setStatus(text, kind = "") {
  setText("file-status", text);
  Object.assign(byId("file-status"), { className: `banner ${kind}`, hidden: !text });
}

async function send(path, options) {
  try {
    return await call(path, { ...options, body: file });
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    setStatus(error.message, "bad");
    if (path === "score/summary") showColumns(error.document.columns ?? []);
    return null;
  }
}

const summarise = latest(async (signal) => {
  setStatus(`Pricing ${file.name}…`);
  byId("file-result").hidden = true;
  byId("file-work").hidden = false;
  const summary = await send("score/summary", { query: query(), signal });
  if (!summary) return;
  setStatus("");
  showColumns(summary.columns);
  showSummary(summary);
});

function showColumns(columns) {
  const choices = [["", "Not used"], ...FIELDS.map((name) => [name, name.length > 1 ? fieldName(name) : `${name}, mm`])];
  const picker = (column) => {
    const onchange = ({ target }) => {
      if (column.field) corrections.set(column.field, "");
      if (target.value) corrections.set(target.value, column.number);
    };
    const attributes = { id: `column-${column.number}`, "aria-label": `Read column ${column.number}, ${column.header}, as`, onchange };
    return select(attributes, choices, column.field ?? "");
  };
  const focused = document.activeElement.id;
  const rows = columns.map((column) => [[column.header || `Column ${column.number}`, element("small", {}, column.note)], picker(column)]);
  fillTable(byId("columns"), ["Column", "Read as"], rows);
  if (focused.startsWith("column-")) byId(focused)?.focus();
}

function showSummary(summary) {
  showBasis(byId("file-basis"), summary.currency, summary.price_date, summary.model);
  setText("counts-title", `${count(summary.rows)} rows`);
  const tiles = [["ok", "Priced"], ["unsupported", "Unsupported"], ["invalid", "Invalid"]].map(([status, name]) =>
    element("div", { class: status }, element("dt", {}, name), element("dd", {}, count(summary.counts[status]))),
  );
  byId("counts").replaceChildren(...tiles);
  const reason = ({ status, code, field: name, rows }) => [fieldName(code), name ? fieldName(name) : "", REASONS[status], count(rows)];
  fillTable(byId("reasons"), ["Reason", "Field", "Status", ">Rows"], summary.reasons.map(reason));
  setList("file-notes", summary.notes);
  const amount = (value) => money(value, summary.currency);
  const furthest = summary.furthest.map((row) => [
    row.id ?? `Row ${row.row}`,
    describe(row.stone),
    amount(row.asking_price),
    amount(row.price),
    `${row.asking_ratio.toFixed(2)}×`,
    row.verdict ? capital(row.verdict) : "–",
  ]);
  fillTable(byId("furthest"), ["Stock #", "Stone", ">Asking", ">Fair", ">Ratio", "Verdict"], furthest);
  byId("furthest-card").hidden = furthest.length === 0;
  byId("file-result").hidden = false;
}

const download = latest(async (signal, format) => {
  const name = `${file.name.replace(/\.[^.]*$/, "")}-priced.${format}`;
  setStatus(`Preparing ${name}…`);
  const priced = await send("score", { query: [...query(), ["format", format]], signal, as: "blob" });
  if (!priced) return;
  setStatus("");
  const href = URL.createObjectURL(priced);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
});

function take(chosen) {
  if (!chosen) return;
  [file, corrections] = [chosen, new Map()];
  // What was said of one file, such as its origin, may be wrong for the next.
  for (const control of byId("reading-form").elements) if (control.name !== "model") control.value = "";
  setText("file-name", file.name);
  summarise();
}

byId("file-input").addEventListener("change", ({ target }) => {
  take(target.files[0]);
  target.value = "";
});
byId("file-view").addEventListener("dragover", (event) => event.preventDefault());
byId("file-view").addEventListener("drop", (event) => {
  event.preventDefault();
  take(event.dataTransfer.files[0]);
});
byId("reading-form").addEventListener("submit", (event) => event.preventDefault());
byId("reading-form").addEventListener("change", () => summarise());
for (const button of document.querySelectorAll("[data-format]")) {
  button.addEventListener("click", () => download(button.dataset.format));
}
