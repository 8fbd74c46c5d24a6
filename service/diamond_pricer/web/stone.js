// The "Price a stone" view.

import { call, latest, manifestOf, priceModels } from "./api.js";
import { drawChart } from "./chart.js";
import { byId, setText } from "./dom.js";
import { NAMES, buildForm, readForm, showFaults, stoneOf, supportFor } from "./form.js";
import { showCut, showExplanation, showGrid, showQuote } from "./quote.js";

const EXAMPLE = { depth: "61.8", table: "57" };
let catalogue, manifest, formFor, typing;

export async function openStone(signal) {
  catalogue = await call("models", { signal });
  const given = [...new URLSearchParams(location.search)].filter(([name]) => NAMES.includes(name));
  formFor = null;
  await price(signal, Object.fromEntries(given));
}

async function fitForm(signal, values) {
  if (formFor === `${values.model}/${values.origin}`) return;
  const [name, version] = values.model?.split(":") ?? [];
  const live = name && !version ? await call(`models/${encodeURIComponent(name)}`, { signal }) : null;
  const model = live ? { name: live.name, version: live.live } : { name: encodeURIComponent(name), version: Number(version) };
  manifest = await manifestOf(name ? model : catalogue.defaults.price, signal);
  const { typical, grades } = supportFor(manifest, values.origin);
  const first = Object.keys(values).length === 0;
  buildForm(manifest, priceModels(catalogue), first ? { ...(grades.shape[0] === "round" && EXAMPLE), carat: typical.carat } : values);
  const shown = readForm();
  formFor = `${shown.model}/${shown.origin}`;
}

function gridOf(stone) {
  const { color, clarity } = supportFor(manifest, stone.origin).grades;
  const [colors, clarities] = [color.toReversed(), clarity.toReversed()];
  const stones = colors.flatMap((c) => clarities.map((q) => ({ ...stone, asking_price: null, color: c, clarity: q })));
  return { colors, clarities, stones };
}

async function price(signal, given) {
  try {
    await fitForm(signal, given);
    const values = readForm();
    const stone = stoneOf(values);
    const grid = gridOf(stone);
    history.replaceState(null, "", `?${new URLSearchParams(values)}${location.hash}`);
    // The batch routes answer a refused stone with 200, and a half-typed stone is no error.
    const ask = async (path, stones, model) =>
      (await call(path, { query: { model, what_if: "true" }, body: { stones }, signal })).results;
    const [[quote, ...cells], [grade]] = await Promise.all([
      ask("price/batch", [stone, ...grid.stones], values.model),
      ask("cut-class/batch", [stone]),
    ]);
    const why = quote.error ? null : await call("explain", { query: { model: values.model }, body: stone, signal });
    showFaults(quote.error?.errors ?? []);
    showCut(grade, stone, choose);
    if (!why) return showNoQuote(quote.error.detail);
    byId("no-quote").hidden = true;
    byId("answer").hidden = false;
    showQuote(why.quote, stone);
    showExplanation(why, choose);
    showGrid(grid, cells, stone, choose);
    drawChart(why, Number.parseFloat(stone.carat));
  } catch (error) {
    // An old price beside a new stone would be a wrong one.
    if (!signal.aborted) {
      showNoQuote(error.message);
      showCut(null);
    }
    throw error;
  }
}

function showNoQuote(reason) {
  setText("no-quote", `No price. ${reason[0].toUpperCase()}${reason.slice(1)}`);
  setText("peek", "");
  byId("no-quote").hidden = false;
  byId("answer").hidden = true;
}

const update = latest((signal) => price(signal, readForm()));

function choose(values) {
  buildForm(manifest, priceModels(catalogue), { ...readForm(), ...values });
  update();
}

byId("stone-form").addEventListener("submit", (event) => event.preventDefault());
byId("stone-form").addEventListener("input", () => {
  clearTimeout(typing);
  setText("shared", "");
  typing = setTimeout(update, 120);
});
byId("print").addEventListener("click", () => print());
byId("share").addEventListener("click", async () => {
  try {
    await navigator.clipboard.writeText(location.href);
    setText("shared", "Link copied.");
  } catch {
    setText("shared", "Copy the address from the browser's bar.");
  }
});
