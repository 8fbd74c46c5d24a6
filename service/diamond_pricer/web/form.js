// The stone's form, which offers what the chosen model supports.

import { byId, element, field, select } from "./dom.js";
import { capital, fieldName } from "./words.js";

const TYPED = {
  carat: "Carat",
  depth: "Depth %",
  table: "Table %",
  measurements: "Measurements, mm",
  asking_price: "Asking price, total",
};
const REQUIRED = ["color", "clarity", "shape", "origin"];
// What the API takes a stone to be when it doesn't say.
const USUAL = { shape: "round", origin: "natural" };
const GRADES = ["color", "clarity", "cut", "shape", "origin", "polish", "symmetry", "fluorescence", "lab"];
export const NAMES = ["model", ...Object.keys(TYPED), ...GRADES];

export const supportFor = (manifest, origin) =>
  manifest.support.find((part) => part.origins.includes(origin)) ?? manifest.support[0];

export function buildForm(manifest, models, values) {
  const support = supportFor(manifest, values.origin);
  const seen = { ...support.grades, origin: manifest.support.flatMap((part) => part.origins) };

  const typed = (name, placeholder = "", wide = false) => {
    const inputmode = name === "measurements" ? null : "decimal";
    const input = element("input", { id: name, name, inputmode, placeholder, value: values[name] ?? "" });
    return field(TYPED[name], input, wide);
  };
  const graded = (name) => {
    const value = values[name] ?? "";
    const offered = [...(seen[name] ?? [])];
    if (!["shape", "origin", "lab", "fluorescence"].includes(name)) offered.reverse();
    // A value from the address stays, even if unsupported, so that its refusal has a field to stand beside.
    if (value && !offered.includes(value)) offered.push(value);
    if (!offered.length) return null;
    const blank = REQUIRED.includes(name) ? [] : [["", "Not given"]];
    const choices = [...blank, ...offered.map((grade) => [grade, capital(grade)])];
    return field(fieldName(name), select({ id: name, name }, choices, value || USUAL[name] || support.typical[REQUIRED.includes(name) && name]));
  };
  const chosen = values.model ?? "";
  const offeredModels = models.some(([reference]) => reference === chosen) ? models : [...models, [chosen, chosen]];

  const focused = document.activeElement?.id;
  const fields = [
    typed("carat", support.carat.join(" to ")),
    ...GRADES.map(graded),
    typed("depth"),
    typed("table"),
    typed("measurements", "Length × width × height", true),
    typed("asking_price", manifest.currency ?? "", true),
    field("Model", select({ id: "model", name: "model" }, offeredModels, chosen), true),
  ];
  byId("fields").replaceChildren(...fields.filter(Boolean));
  if (NAMES.includes(focused)) byId(focused)?.focus();
}

export function readForm() {
  const entries = [...new FormData(byId("stone-form"))].map(([name, value]) => [name, value.trim()]);
  return Object.fromEntries(entries.filter(([, value]) => value));
}

/** Many keyboards offer only a decimal comma, and none of these numbers reaches a thousand. */
export function stoneOf({ model, ...stone }) {
  for (const name of ["carat", "depth", "table"]) stone[name] &&= stone[name].replace(",", ".");
  return stone;
}

export function showFaults(faults) {
  for (const control of byId("stone-form").elements) {
    const fault = faults.find((each) => each.field === control.name);
    byId(`${control.id}-error`).textContent = fault ? capital(fault.message) : "";
    control.ariaInvalid = fault ? "true" : null;
  }
}
