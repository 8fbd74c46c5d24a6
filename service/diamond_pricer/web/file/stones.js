// A list of a file's stones, each with its asking price against the fair one.

import { Noted, Table, VerdictChip } from "../parts.js";
import { html, useState } from "../ui.js";
import { change, count, describe, money } from "../words.js";

const COLLATOR = new Intl.Collator("en", { numeric: true });
const signedPercent = (ratio) => (ratio - 1).toLocaleString("en", { style: "percent", signDisplay: "exceptZero" }).replace("-", "−");

/** The rows keep the service's ranking until a heading is clicked. */
export function StoneList({ id, rows, currency }) {
  const [order, setOrder] = useState(null);
  // A supplier or a sheet is named only where it tells the stones apart.
  const sources = ["supplier", "sheet"].filter((name) => new Set(rows.map((row) => row[name])).size > 1);
  const nameOf = (row) => [...sources.map((name) => row[name]), row.id ?? `Row ${row.row}`].filter(Boolean).join(": ");
  const verdict = (row) => (row.verdict ? html`<${VerdictChip} verdict=${row.verdict} />` : "–");
  const columns = [
    { name: "Stone", key: nameOf, cell: (row) => html`<${Noted} note=${describe(row.stone)}>${nameOf(row)}<//>` },
    { name: "Asking", figure: true, key: (row) => row.asking_price, cell: (row) => money(row.asking_price, currency) },
    { name: "Fair", figure: true, key: (row) => row.price, cell: (row) => money(row.price, currency) },
    { name: "Gap", figure: true, minor: true, key: (row) => row.asking_gap, cell: (row) => change(row.asking_gap, currency) },
    { name: "Off by", figure: true, key: (row) => row.asking_ratio, cell: (row) => signedPercent(row.asking_ratio) },
    { name: "Like stones", figure: true, minor: true, key: (row) => row.similar_stones, cell: (row) => count(row.similar_stones) },
    { name: "Verdict", minor: true, key: (row) => row.verdict ?? "", cell: verdict },
  ];
  const sortable = (column) => {
    const sorted = order?.name === column.name ? order.direction : null;
    const sort = () => setOrder({ name: column.name, direction: sorted === "descending" ? "ascending" : "descending" });
    return { ...column, sorted, title: html`<button type="button" class="sort" onClick=${sort}>${column.name}</button>` };
  };
  const key = columns.find(({ name }) => name === order?.name)?.key;
  return html`<${Table} id=${id} class="stones" columns=${columns.map(sortable)} rows=${key ? sortedBy(rows, key, order.direction) : rows} />`;
}

function sortedBy(rows, key, direction) {
  const compare = (one, other) => (typeof one === "string" ? COLLATOR.compare(one, other) : one - other);
  return rows.toSorted((one, other) => compare(key(one), key(other)) * (direction === "ascending" ? 1 : -1));
}
