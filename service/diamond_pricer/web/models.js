// The "Models" view.

import { call, manifestOf, shownVersion } from "./api.js";
import { bar, byId, element, fillTable } from "./dom.js";
import { capital, count, money, month, percent } from "./words.js";

const span = (grades) => (grades.length > 1 ? `${grades.at(-1)} to ${grades[0]}` : grades[0]);
const weights = (manifest) => manifest.support.map((part) => `${part.carat.join(" to ")} ct`).join(", ");

export async function openModels(signal) {
  const { defaults, models } = await call("models", { signal });
  const sound = models.filter((entry) => !entry.damage);
  const wanted = [defaults.price, defaults.cut, ...sound.map(shownVersion)];
  const [price, cut, ...all] = await Promise.all(wanted.map((model) => manifestOf(model, signal)));
  const named = (manifest) => {
    const live = [price, cut].some((each) => each.name === manifest.name && each.version === manifest.version);
    return [`${manifest.name}:${manifest.version} `, live ? element("span", { class: "chip good" }, "Live") : null];
  };
  const ranked = (task, score) => all.filter((each) => each.task === task).toSorted((a, b) => score(a.metrics) - score(b.metrics));
  const prices = ranked("price", (scores) => scores.mean_error_percent);
  const worst = prices.at(-1).metrics.mean_error_percent;

  byId("live-models").replaceChildren(liveCard(price), liveCard(cut));
  byId("model-tables").replaceChildren(
    tableCard(
      "Price models",
      ["Model", ">Mean error", "Against the worst", ">RMSE", ">Range holds", "Monotone", "Weights", "Prices"],
      prices.map((each) => [
        named(each),
        percent(each.metrics.mean_error_percent),
        bar(each.metrics.mean_error_percent / worst),
        [money(Math.round(each.metrics.rmse)), each.price_cap && element("small", {}, `${money(Math.round(each.metrics.rmse_under_cap))} under the cap`)],
        percent(each.metrics.coverage_percent),
        each.monotone ? "Yes" : "No",
        weights(each),
        [`${each.currency ?? ""} ${month(each.price_date)}`, element("small", {}, each.market)],
      ]),
      "Errors are cross-validated on each model's own data. Under a monotone model, a better stone never costs less.",
    ),
    tableCard(
      "Cut models",
      ["Model", ">Accuracy", "Share right", "Weights", "Shapes"],
      ranked("cut", (scores) => -scores.accuracy_percent).map((each) => [
        named(each),
        percent(each.metrics.accuracy_percent),
        bar(each.metrics.accuracy_percent / 100),
        weights(each),
        each.support[0].grades.shape.join(", "),
      ]),
    ),
    ...models.filter((entry) => entry.damage).map((entry) => element("p", { class: "banner bad wide" }, entry.damage)),
  );
}

function liveCard(manifest) {
  const covered = manifest.support.map((part) => {
    const grades = [part.grades.color, part.grades.clarity].filter(Boolean).map(span);
    return [capital(part.origins.join(" or ")), [`${part.carat.join(" to ")} ct`, ...grades, part.grades.shape.join(", ")].join(" · ")];
  });
  const dated = manifest.price_date ? [["Prices", `${manifest.currency ?? "Unstated currency"}, ${month(manifest.price_date)}`]] : [];
  const facts = [
    ["Model", `${manifest.name}:${manifest.version} (${manifest.algorithm})`],
    ["Market", manifest.market ?? "Not stated"],
    ...dated,
    ["Trained on", `${count(manifest.data.rows)} rows of ${manifest.data.source}`],
    ...covered,
  ];
  return element(
    "section",
    { class: "card" },
    element("h2", {}, `Live ${manifest.task} model`),
    element("dl", { class: "facts" }, facts.flatMap(([name, fact]) => [element("dt", {}, name), element("dd", {}, fact)])),
  );
}

function tableCard(title, headings, rows, note) {
  const scroller = { class: "scroll", tabindex: 0, role: "group", "aria-label": title };
  return element(
    "section",
    { class: "card wide" },
    element("h2", {}, title),
    element("div", scroller, fillTable(element("table"), headings, rows)),
    note && element("p", { class: "muted" }, note),
  );
}
