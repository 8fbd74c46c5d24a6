// The panels that show one stone's answers.

import { bar, byId, element, fillTable, setList, setText } from "./dom.js";
import { capital, change, count, describe, fieldName, money, month, percent, showBasis } from "./words.js";

const VERDICTS = {
  fair: "That is inside the range.",
  low: "That is below the range.",
  high: "That is above the range.",
  implausible: "That is implausible: check the price and the grades.",
};

/** Fills a table, and gives the focus back to the button that takes the place of the one that had it. */
function refill(table, headings, rows) {
  const focused = table.contains(document.activeElement) && document.activeElement.id;
  fillTable(table, headings, rows);
  if (focused) byId(focused)?.focus();
}

export function showQuote(quote, stone) {
  const amount = (value) => money(value, quote.currency);
  showBasis(byId("price-basis"), quote.currency, quote.price_date, `${quote.model.name}:${quote.model.version}`);
  setText("price", amount(quote.price));
  setText("peek", `${amount(quote.price)} in ${month(quote.price_date)}`);
  setText("per-carat", `${amount(quote.price_per_carat)} per carat`);
  setText("confidence", `${capital(quote.confidence)} confidence`);
  byId("confidence").className = `chip ${{ high: "good", medium: "warn", low: "bad" }[quote.confidence]}`;
  setText("similar", `${count(quote.similar_stones)} similar stone${quote.similar_stones === 1 ? "" : "s"}`);
  const details = ["depth", "table", "measurements", "polish", "symmetry", "fluorescence", "lab"].filter((name) => stone[name]);
  setText("described", [describe(stone), ...details.map((name) => `${name} ${stone[name]}`)].join(" · "));
  setList("warnings", quote.warnings.map((warning) => warning.message));

  const asking = quote.asking_ratio == null ? null : quote.asking_ratio * quote.price;
  const reach = (quote.high - quote.low) / 2;
  const at = (value) => Math.min(1, Math.max(0, (value - quote.low + reach) / (4 * reach || 1)));
  const mark = (kind, value, text) => element("span", { class: `mark ${kind}`, "--at": at(value) }, text);
  const marks = [
    element("span", { class: "band" }),
    mark("end", quote.low, amount(quote.low)),
    mark("fair", quote.price, "90% range"),
    mark("end", quote.high, amount(quote.high)),
  ];
  byId("range").replaceChildren(...marks, ...(asking == null ? [] : [mark("asking", asking, "Asking")]));
  byId("range").ariaLabel = `Nine in ten such stones are listed from ${amount(quote.low)} to ${amount(quote.high)}.`;

  const typedAmount = Number(stone.asking_price) ? amount(Number(stone.asking_price)) : stone.asking_price;
  const gap = Math.abs(quote.asking_ratio - 1) * 100;
  const side = `${percent(gap)} ${quote.asking_ratio < 1 ? "under" : "over"}`;
  setText("verdict", asking == null ? "" : `The asking price of ${typedAmount} is ${side} the fair price. ${VERDICTS[quote.verdict] ?? ""}`);
}

export function showExplanation({ quote, parts, alternatives, listings }, choose) {
  const [typical, ...moves] = parts;
  const widest = Math.max(...moves.map((part) => Math.abs(part.amount))) || 1;
  const named = (name, label) => [name, element("small", {}, label)];
  fillTable(byId("parts"), ["Factor", "Effect", ">Amount"], [
    [named("Typical stone", typical.label), "", money(typical.amount, quote.currency)],
    ...moves.map(({ factor, label, amount }) => [
      named({ carat: "Weight", rest: "The rest" }[factor] ?? fieldName(factor), label),
      amount ? bar(Math.abs(amount) / widest, amount < 0 ? "down" : "up") : "",
      change(amount, quote.currency),
    ]),
    [element("strong", {}, "Fair price"), "", element("strong", {}, money(quote.price, quote.currency))],
  ]);

  const step = (field, direction) => {
    const other = alternatives.find((each) => each.field === field && each.direction === direction);
    if (!other) return "–";
    const attributes = { id: `${field}-${direction}`, type: "button", class: "quiet", onclick: () => choose({ [field]: other.grade }) };
    return element("button", attributes, `${other.grade} `, element("span", { class: direction }, change(other.change, quote.currency)));
  };
  const fields = [...new Set(alternatives.map((each) => each.field))];
  refill(byId("alternatives"), ["Grade", ">Down", ">Up"], fields.map((name) => [fieldName(name), step(name, "down"), step(name, "up")]));

  byId("listings-card").hidden = listings.length === 0;
  fillTable(
    byId("listings"),
    ["Stone", ">Depth", ">Table", ">Listed at"],
    listings.slice(0, 6).map((stone) => [describe(stone), percent(stone.depth), percent(stone.table), money(stone.price, quote.currency)]),
  );
}

export function showGrid({ colors, clarities }, cells, stone, choose) {
  const logs = cells.filter((cell) => !cell.error).map((cell) => Math.log(cell.price));
  const [least, most] = [Math.min(...logs), Math.max(...logs)];
  const cell = (color, row) => (clarity, column) => {
    const quote = cells[row * clarities.length + column];
    if (quote.error) return "–";
    const here = color === stone.color && clarity === stone.clarity;
    const attributes = {
      id: `cell-${color}-${clarity}`,
      type: "button",
      // The form and the grade buttons reach every cell, so the keyboard is spared dozens of stops.
      tabindex: -1,
      class: quote.confidence === "low" ? "unsure" : null,
      title: `${color} ${clarity}, ${quote.confidence} confidence`,
      "aria-current": here && "true",
      "--heat": (Math.log(quote.price) - least) / (most - least || 1),
      onclick: () => choose({ color, clarity }),
    };
    return element("button", attributes, money(quote.price));
  };
  refill(byId("grid"), ["Colour", ...clarities], colors.map((color, row) => [color, ...clarities.map(cell(color, row))]));
  if (cells.some((quote) => quote.confidence === "low")) byId("grid").createCaption().textContent = "Prices in italics have low confidence.";
}

export function showCut(grade, stone, choose) {
  const [table, button] = [byId("cut-chances"), byId("use-cut")];
  table.hidden = button.hidden = !grade || Boolean(grade.error);
  if (table.hidden) {
    const lacking = grade?.error.errors.every((fault) => fault.code === "missing");
    return setText("cut-note", lacking ? "Give the carat, the table, and the depth or the measurements." : (grade?.error.detail ?? "–"));
  }
  setText("cut-note", grade.warnings.map((warning) => warning.message).join(" "));
  const chances = Object.entries(grade.probabilities).toReversed();
  const row = ([name, chance]) => [name === grade.cut ? element("strong", {}, name) : name, bar(chance), percent(100 * chance)];
  fillTable(table, ["Grade", "Share", ">Chance"], chances.map(row));
  button.textContent = stone.cut === grade.cut ? `Priced as ${grade.cut}` : `Price as ${grade.cut}`;
  button.ariaDisabled = stone.cut === grade.cut;
  button.onclick = () => choose({ cut: grade.cut });
}
