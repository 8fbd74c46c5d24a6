// Why the stone costs what it does, and what its neighbours cost.

import { Bar, Card, Noted, Table } from "../parts.js";
import { html } from "../ui.js";
import { change, describe, money, percent } from "../words.js";
import { labelFor } from "./form.js";

const FACTORS = { typical: "Typical stone", carat: "Weight", rest: "The rest" };
const LISTINGS_SHOWN = 6;

export function Why({ explanation: { quote, parts, alternatives }, fields, choose }) {
  const [typical, ...moves] = parts;
  const widest = Math.max(...moves.map(({ amount }) => Math.abs(amount))) || 1;
  const named = ({ factor, label }) => html`<${Noted} note=${label}>${FACTORS[factor] ?? labelFor(fields, factor)}<//>`;
  const effect = ({ amount }) => amount !== 0 && html`<${Bar} share=${Math.abs(amount) / widest} kind=${amount < 0 ? "down" : "up"} />`;
  const rows = [
    { name: named(typical), amount: money(typical.amount, quote.currency) },
    ...moves.map((part) => ({ name: named(part), effect: effect(part), amount: change(part.amount, quote.currency) })),
    { name: html`<strong>Fair price</strong>`, amount: html`<strong>${money(quote.price, quote.currency)}</strong>` },
  ];
  const columns = [
    { title: "Factor", cell: (row) => row.name },
    { title: "Effect", cell: (row) => row.effect },
    { title: "Amount", figure: true, cell: (row) => row.amount },
  ];
  return html`<${Card} id="why" title="Why this price" class="half">
    <${Table} id="parts" class="bars" columns=${columns} rows=${rows} />
    <${Alternatives} currency=${quote.currency} ...${{ alternatives, fields, choose }} />
  <//>`;
}

function Alternatives({ alternatives, currency, fields, choose }) {
  if (!alternatives.length) return null;
  const step = (direction) => (field) => {
    const other = alternatives.find((each) => each.field === field && each.direction === direction);
    if (!other) return "–";
    const words = html`${other.grade} <span class=${direction}>${change(other.change, currency)}</span>`;
    if (!choose) return words;
    return html`<button id="${field}-${direction}" type="button" class="quiet" onClick=${() => choose({ [field]: other.grade })}>${words}</button>`;
  };
  const columns = [
    { title: "Grade", cell: (field) => labelFor(fields, field) },
    { title: "Down", figure: true, cell: step("down") },
    { title: "Up", figure: true, cell: step("up") },
  ];
  return html`<h3>One grade down or up</h3>
    <${Table} id="alternatives" columns=${columns} rows=${[...new Set(alternatives.map(({ field }) => field))]} />`;
}

export function Listings({ explanation: { quote, listings } }) {
  if (!listings.length) return null;
  const columns = [
    { title: "Stone", cell: describe },
    { title: "Depth", figure: true, minor: true, cell: (stone) => percent(stone.depth) },
    { title: "Table", figure: true, minor: true, cell: (stone) => percent(stone.table) },
    { title: "Listed at", figure: true, cell: (stone) => money(stone.price, quote.currency) },
  ];
  return html`<${Card} id="listings-card" title="Nearest real listings" class="wide">
    <${Table} id="listings" columns=${columns} rows=${listings.slice(0, LISTINGS_SHOWN)} />
  <//>`;
}
