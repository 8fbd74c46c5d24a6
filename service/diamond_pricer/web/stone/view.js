// The "Price a stone" view. Its state is what was typed and which model was chosen, and the address mirrors it.

import { useAnswer } from "../answers.js";
import { labelOf, versionOf } from "../catalogue.js";
import { Answers, Trouble } from "../parts.js";
import { html, useLayoutEffect, useState } from "../ui.js";
import { faultInWords, listed, money } from "../words.js";
import { askAbout } from "./ask.js";
import { Chart } from "./chart.js";
import { Cut } from "./cut.js";
import { Listings, Why } from "./explanation.js";
import { StoneForm, filled } from "./form.js";
import { Grid } from "./grid.js";
import { Quote } from "./quote.js";

function stateInAddress(fields) {
  const query = new URLSearchParams(location.search);
  const values = Object.fromEntries(fields.map(({ name }) => [name, query.get(name) ?? ""]));
  return { values, model: query.get("model") ?? "", linkedModel: query.get("quoted_by") };
}

function showInAddress(query) {
  const search = String(new URLSearchParams(filled(query)));
  history.replaceState(null, "", `${location.pathname}${search && "?"}${search}${location.hash}`);
}

export function StoneView({ service: { fields, catalogue } }) {
  const [state, setState] = useState(() => stateInAddress(fields));
  const setValues = (values) => setState((old) => ({ ...old, values: { ...old.values, ...values }, linkedModel: null }));
  const setModel = (model) => setState((old) => ({ ...old, model, linkedModel: null }));
  const clear = () => setState((old) => ({ ...old, values: {}, linkedModel: null }));

  const question = { stone: filled(state.values), model: state.model, defaults: catalogue.defaults };
  const liveVersions = catalogue.models.map(({ live }) => live);
  const answer = useAnswer((signal) => askAbout(question, fields, signal), [JSON.stringify([question, liveVersions])]);
  const { value, error, stale } = answer;

  const quote = value?.explanation?.quote;
  const quotedBy = quote && !stale && !value.example ? labelOf(quote.model) : "";
  useLayoutEffect(() => showInAddress({ ...state.values, model: state.model, quoted_by: quotedBy }), [state, quotedBy]);

  // A fault stays beside its field only while the field holds the text that it is about.
  const faults = (value?.refusal?.errors ?? []).filter(({ field }) => value.stone[field] === question.stone[field]);
  const badModel = state.model && ["unknown_model", "damaged_model"].includes(error?.code);
  return html`<div class="split">
    <${StoneForm} ...${{ fields, catalogue, state, faults, setValues, setModel, clear }} />
    <${Answers} stale=${stale} class="panels">
      <${Trouble} error=${error} onRetry=${answer.retry}>
        ${badModel && html`<button type="button" onClick=${() => setModel("")}>Use the live model</button>`}
      <//>
      ${value && !stale && html`<${ModelChanged} from=${state.linkedModel} to=${value.model} ...${{ catalogue, setModel }} />`}
      ${value && html`<${Results} answer=${value} ...${{ fields, catalogue, setValues }} />`}
    <//>
    ${quote && !value.example &&
    html`<${Answers} stale=${stale} class="peek">
      <p id="peek" aria-hidden="true">Fair price <strong>${money(quote.price, quote.currency)}</strong></p>
    <//>`}
  </div>`;
}

function ModelChanged({ from, to, catalogue, setModel }) {
  if (!from || from === to) return null;
  return html`<div id="model-changed" class="banner warn wide" role="status">
    <span>The model has changed. This link was priced by ${from}, and the answer below is by ${to}.</span>
    ${versionOf(catalogue, from) && html`<button type="button" onClick=${() => setModel(from)}>Show the link's quote</button>`}
  </div>`;
}

function Results({ answer, fields, catalogue, setValues }) {
  const { explanation, example, grid } = answer;
  // Nothing of the example can be picked, or it would end up in the user's stone.
  const choose = example ? null : setValues;
  return html`
    ${explanation
      ? html`<${Quote} key=${JSON.stringify([answer.stone, answer.model])} version=${versionOf(catalogue, answer.model)} ...${{ explanation, example, fields }} />`
      : html`<${NoQuote} answer=${answer} fields=${fields} />`}
    <${Cut} cut=${answer.cut} given=${answer.stone.cut} ...${{ fields, choose }} />
    ${explanation &&
    html`
      <${Why} ...${{ explanation, fields, choose }} />
      <${Chart} explanation=${explanation} />
      <${Grid} ...${{ grid, fields, choose }} />
      <${Listings} explanation=${explanation} />
    `}
  `;
}

function NoQuote({ answer: { refusal, stone }, fields }) {
  const blank = refusal.errors.filter((fault) => fault.code === "missing" && !stone[fault.field]).map((fault) => fault.field);
  const wanted = fields.filter(({ name }) => blank.includes(name)).map(({ label }) => label.toLowerCase());
  const words = blank.length === refusal.errors.length ? `Give the ${listed(wanted)}.` : `No price. ${refusal.errors.map(faultInWords).join(" ")}`;
  return html`<p id="no-quote" class="card major empty" role="status">${words}</p>`;
}
