// The stone's form. The service declares the fields and reads what is typed. This file only lays them out.

import { priceModelChoices } from "../catalogue.js";
import { Field, Input, Menu, Select } from "../parts.js";
import { html, useState } from "../ui.js";
import { capital, faultInWords } from "../words.js";

// A field that no group names goes under "More".
const GROUPS = [
  { names: ["shape", "origin", "carat", "color", "clarity", "cut", "asking_price", "currency"] },
  { title: "From the report", names: ["measurements", "depth", "table", "polish", "symmetry", "fluorescence", "lab"] },
  { title: "Fancy colour", names: ["fancy_intensity", "fancy_color"] },
];
const WIDE = ["measurements"];

export const filled = (values) =>
  Object.fromEntries(Object.entries(values).map(([name, value]) => [name, value.trim()]).filter(([, value]) => value));

export const labelFor = (fields, name) => fields.find((field) => field.name === name)?.label;

export function StoneForm({ fields, catalogue, state, faults, setValues, setModel, clear }) {
  const control = (field) =>
    html`<${StoneField}
      key=${field.name}
      id=${field.name}
      field=${field}
      wide=${WIDE.includes(field.name)}
      value=${state.values[field.name]}
      fault=${faults.find((fault) => fault.field === field.name)}
      onValue=${(value) => setValues({ [field.name]: value })}
    />`;
  const named = (names) => names.flatMap((name) => fields.filter((field) => field.name === name));
  const more = fields.filter(({ name }) => !GROUPS.some((group) => group.names.includes(name)));
  // A field that holds anything must be in sight, since it counts in the price.
  const moreInUse = more.some(({ name }) => state.values[name]);
  return html`<form id="stone-form" class="card" autocomplete="off" novalidate onSubmit=${(event) => event.preventDefault()}>
    <div class="heading">
      <h2>The stone</h2>
      <button type="button" class="quiet" onClick=${clear}>Clear</button>
    </div>
    ${GROUPS.map(({ title, names }) => html`${title && html`<h3>${title}</h3>`}<div class="fields">${named(names).map(control)}</div>`)}
    <details ref=${(details) => details && moreInUse && (details.open = true)}>
      <summary>More</summary>
      <div class="fields">${more.map(control)}</div>
    </details>
    <${Menu} id="model" label="Model" choices=${priceModelChoices(catalogue)} value=${state.model} onValue=${setModel} />
  </form>`;
}

/** A required field that is merely blank is not marked: the user has not come to it yet. */
export function StoneField({ id, field, value = "", fault, onValue, wide }) {
  const [typing, setTyping] = useState(false);
  const message = fault && (value || fault.code !== "missing") ? faultInWords(fault) : null;
  const shared = { id, "aria-describedby": `${id}-error`, "aria-invalid": message && !typing ? "true" : null };
  const type = (text) => {
    setTyping(true);
    onValue(text);
  };
  return html`<${Field} id=${id} label=${field.label} fault=${message} hint=${typing} wide=${wide}>
    ${field.kind === "grade"
      ? html`<${Select} ...${shared} choices=${choicesOf(field)} value=${value || (field.default ?? "")} onValue=${onValue} />`
      : html`<${Input}
            ...${shared}
            title=${field.about}
            inputmode=${field.kind === "number" ? "decimal" : null}
            list=${field.choices?.length ? `${id}-choices` : null}
            value=${value}
            onValue=${type}
            onBlur=${() => setTyping(false)}
          />
          ${field.choices?.length > 0 && html`<datalist id="${id}-choices">${field.choices.map((choice) => html`<option value=${choice} />`)}</datalist>`}`}
  <//>`;
}

function choicesOf(field) {
  const blank = field.default ? [] : [["", field.required ? "Choose" : "Not given"]];
  return [...blank, ...field.choices.map((choice) => [choice, capital(choice)])];
}
