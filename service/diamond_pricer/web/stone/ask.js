// Gathers everything that is shown about one stone, all from one version of one model.

import { afterTyping } from "../answers.js";
import { call } from "../api.js";
import { labelOf, manifestOf } from "../catalogue.js";

const GRID_ROWS = 7;
const GRID_COLUMNS = 8;

/** A batch gives 200 for a refused stone too, and `what_if` keeps half-typed stones out of the service's metrics. */
async function askBatch(route, stones, model, signal) {
  const query = { model, what_if: "true" };
  return (await call(`${route}/batch`, { query, json: { stones }, signal })).results;
}

export async function askAbout({ stone: typed, model: chosen, defaults }, fields, signal) {
  await afterTyping(signal);
  const example = !chosen && Object.keys(typed).length === 0;
  const stone = example ? (await manifestOf(defaults.price, signal)).support[0].typical : typed;
  const asked = chosen || labelOf(defaults.price);
  const [[quote], cut] = await Promise.all([askBatch("price", [stone], asked, signal), askCut(typed, defaults.cut, signal)]);
  if (quote.error) return { stone, example, cut, model: asked, refusal: quote.error };

  const model = labelOf(quote.model);
  const explanation = await call("explain", { query: { model }, json: stone, signal });
  return { stone, example, cut, model, explanation, grid: await askGrid(explanation.stone, fields, model, signal) };
}

/** Without a table, the stone is graded at every usual one. If they all agree, the table doesn't matter. */
async function askCut(stone, cutModel, signal) {
  const model = labelOf(cutModel);
  const [least, most] = (await manifestOf(cutModel, signal)).support[0].proportions.table.map(Math.round);
  const tables = stone.table ? [] : Array.from({ length: most - least + 1 }, (_, step) => least + step);
  const [grade, ...supposed] = await askBatch("cut-class", [stone, ...tables.map((table) => ({ ...stone, table }))], model, signal);
  const grades = new Set(supposed.map((each) => each.cut));
  return { model, grade, atAnyTable: grades.size === 1 && supposed[0].cut ? { cut: supposed[0].cut, least, most } : null };
}

/** At most `size` of the grades, with the stone's own as near to the middle as the ends allow. */
export function around(grades, own, size) {
  const first = Math.max(0, Math.min(grades.indexOf(own) - Math.floor(size / 2), grades.length - size));
  return grades.slice(first, first + size);
}

/** A row or a column that the model refuses throughout is left out. */
async function askGrid(stone, fields, model, signal) {
  const rowField = stone.fancy_color ? "fancy_intensity" : "color";
  const near = (name, size) => around(fields.find((field) => field.name === name).choices, stone[name], size);
  const [grades, clarities] = [near(rowField, GRID_ROWS), near("clarity", GRID_COLUMNS)];
  const stones = grades.flatMap((grade) => clarities.map((clarity) => ({ ...stone, asking_price: null, [rowField]: grade, clarity })));
  const answers = await askBatch("price", stones, model, signal);
  const cells = stones.map((cell, place) => ({ grade: cell[rowField], clarity: cell.clarity, quote: answers[place] }));
  const priced = cells.filter(({ quote }) => !quote.error);
  return {
    stone,
    rowField,
    rows: grades.filter((grade) => priced.some((cell) => cell.grade === grade)),
    columns: clarities.filter((clarity) => priced.some((cell) => cell.clarity === clarity)),
    cells: priced,
  };
}
