// The "Models" view.

import { useAction, useAnswer } from "./answers.js";
import { call } from "./api.js";
import { labelOf, manifestOf, versionsIn } from "./catalogue.js";
import { CAN_CHANGE_MODELS } from "./mode.js";
import { Answers, Bar, Card, Chip, Noted, Table, Trouble } from "./parts.js";
import { html } from "./ui.js";
import { capital, count, counted, day, money, percent, pricesFrom } from "./words.js";

export function ModelsView({ service: { catalogue, refreshCatalogue } }) {
  const live = Object.values(catalogue.defaults);
  const manifests = useAnswer((signal) => Promise.all(live.map((model) => manifestOf(model, signal))), live.map(labelOf));
  const change = useAction(async (signal, path) => {
    await call(path, { method: "POST", signal });
    refreshCatalogue();
  });
  const versions = versionsIn(catalogue);
  const changeable = (name) => CAN_CHANGE_MODELS && Object.hasOwn(catalogue.defaults, name);
  const undamaged = (task) => versions.filter((version) => version.task === task && !version.damage).toSorted((a, b) => b.live - a.live);
  const damage = new Set([...catalogue.models, ...versions].map((each) => each.damage).filter(Boolean));
  const promote = (version) =>
    changeable(version.name) &&
    !version.live &&
    html`<button type="button" class="small" aria-label="Make live: ${version.label}" onClick=${() => change.start(`models/${version.name}/${version.version}/promote`)}>
      Make live
    </button>`;
  return html`
    <${Trouble} error=${change.error} />
    <${Trouble} error=${manifests.error} onRetry=${manifests.retry} />
    <${Answers} stale=${manifests.stale} class="panels">
      ${manifests.value?.map(
        (manifest) => html`<${LiveModel} manifest=${manifest} onRollback=${changeable(manifest.name) && (() => change.start(`models/${manifest.name}/rollback`))} />`,
      )}
    <//>
    <${Card} id="price-models" title="Price models">
      <${Table} class="versions" columns=${[nameColumn(promote), ...PRICE_COLUMNS]} rows=${undamaged("price")} />
      <p class="footnote">
        Each error is cross-validated on the model's own data, so two models can be compared only if their data is alike.
        Under a monotone model, a better stone never costs less.
      </p>
    <//>
    <${Card} id="cut-models" title="Cut models">
      <${Table} class="versions" columns=${[nameColumn(promote), ...CUT_COLUMNS]} rows=${undamaged("cut")} />
    <//>
    ${[...damage].map((message) => html`<p class="banner bad">${message}</p>`)}
  `;
}

const nameColumn = (promote) => ({
  title: "Model",
  cell: (version) =>
    html`<${Noted} note="${version.algorithm}, ${day(version.created)}">
      ${version.label} ${version.live && html`<${Chip} tone="good">Live<//>`} ${promote(version)}
    <//>`,
});
const STONES = { title: "Stones", figure: true, minor: true, cell: ({ metrics }) => count(metrics.stones) };
const PRICE_COLUMNS = [
  { title: "Mean error", figure: true, cell: ({ metrics }) => percent(metrics.mean_error_percent) },
  { title: "RMSE", figure: true, minor: true, cell: ({ metrics, currency }) => money(Math.round(metrics.rmse), currency) },
  { title: "Range holds", figure: true, cell: ({ metrics }) => percent(metrics.coverage_percent) },
  STONES,
  { title: "Monotone", minor: true, cell: ({ monotone }) => (monotone ? "Yes" : "No") },
  { title: "Prices", minor: true, cell: (version) => html`<${Noted} note=${version.market}>${pricesFrom(version)}<//>` },
];
const CUT_COLUMNS = [
  { title: "Accuracy", figure: true, cell: ({ metrics }) => percent(metrics.accuracy_percent) },
  { title: "Share right", minor: true, cell: ({ metrics }) => html`<${Bar} share=${metrics.accuracy_percent / 100} />` },
  STONES,
];

function LiveModel({ manifest, onRollback }) {
  const facts = [
    ["Model", `${labelOf(manifest)} (${manifest.algorithm})`],
    ["Market", manifest.market ?? "Not stated"],
    ...(manifest.price_date ? [["Prices", pricesFrom(manifest)]] : []),
    ["Trained on", `${counted(manifest.data.rows, "row")} of ${manifest.data.source}`],
    ...manifest.support.map(coverageOf),
  ];
  return html`<${Card} id="live-${manifest.task}" title="Live ${manifest.task} model" class="half">
    <dl class="facts">${facts.map(([name, fact]) => html`<dt>${name}</dt><dd>${fact}</dd>`)}</dl>
    ${onRollback && html`<p class="actions"><button type="button" onClick=${onRollback}>Go back to the ${manifest.task} model before</button></p>`}
  <//>`;
}

/** What the training stones span. A model that starts from the general one also prices beyond that. */
function coverageOf({ origins, fancy, carat_seen: carat, grades }) {
  const span = (seen) => (seen.length > 1 ? `${seen.at(-1)} to ${seen[0]}` : seen[0]);
  const spans = [grades.color, grades.clarity].filter((seen) => seen?.length).map(span);
  return [capital(origins.join(" or ")) + (fancy ? ", fancy" : ""), [`${carat.join(" to ")} ct`, ...spans, grades.shape.join(", ")].join(" · ")];
}
