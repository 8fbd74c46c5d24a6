// Price against weight, with the range and the nearest listings.

import { Card } from "../parts.js";
import { html, useLayoutEffect, useRef, useState } from "../ui.js";
import { money } from "../words.js";

const DARK = matchMedia("(prefers-color-scheme: dark)");

export function Chart({ explanation }) {
  const { by_weight: curve, quote, listings } = explanation;
  const holder = useRef();
  const [pointed, setPointed] = useState(null);
  useLayoutEffect(() => keepPlotted(holder.current, explanation, setPointed), [explanation]);
  const reading = (point) => `${point.carat} ct: ${money(point.price, quote.currency)}`;
  return html`<${Card} id="weight" title="Price by weight" class="half">
    <div id="chart" ref=${holder} role="img" aria-label="From ${reading(curve[0])} to ${reading(curve.at(-1))}."></div>
    <p class="key">
      <span class="own">This stone</span><span class="spread">90% range</span>
      ${listings.length > 0 && html`<span class="listed">Listings</span>`}
      <output id="chart-reading" aria-live="off">${curve.includes(pointed) && reading(pointed)}</output>
    </p>
  <//>`;
}

/** Draws the plot, and again when the colours or the size change. Gives the function that removes it. */
function keepPlotted(holder, explanation, onPoint) {
  let plot = drawPlot(holder, explanation, onPoint);
  const recolour = () => {
    plot.destroy();
    plot = drawPlot(holder, explanation, onPoint);
  };
  const sizes = new ResizeObserver(() => holder.clientWidth && plot.setSize(sizeOf(holder)));
  sizes.observe(holder);
  DARK.addEventListener("change", recolour);
  return () => {
    DARK.removeEventListener("change", recolour);
    sizes.disconnect();
    plot.destroy();
  };
}

const sizeOf = (holder) => ({ width: holder.clientWidth, height: holder.clientHeight });

function drawPlot(holder, { by_weight: curve, quote, listings, stone }, onPoint) {
  const colour = (name) => getComputedStyle(holder).getPropertyValue(name);
  const dots = [
    ...listings.map((listing) => ({ ...listing, size: 3.5, fill: colour("--listing"), edge: colour("--card"), width: 1 })),
    { carat: stone.carat, price: quote.price, size: 6.5, fill: "transparent", edge: colour("--accent"), width: 2.5 },
  ];
  const axis = { stroke: colour("--muted"), grid: { stroke: colour("--line"), width: 1 }, ticks: { show: false }, font: "12px Inter, system-ui" };
  const edge = { stroke: "transparent", points: { show: false } };
  const top = Math.max(...curve.map((point) => point.high), ...dots.map((dot) => dot.price));
  const compact = (price) => price.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 });
  const plot = new uPlot(
    {
      ...sizeOf(holder),
      legend: { show: false },
      cursor: { y: false, points: { show: false }, drag: { x: false } },
      scales: { x: { time: false }, y: { range: [0, top * 1.03] } },
      axes: [
        { ...axis, size: 30, values: (_, weights) => weights.map((weight) => `${weight} ct`) },
        { ...axis, space: 50, values: (_, prices) => prices.map(compact) },
      ],
      series: [{}, edge, edge, { stroke: colour("--accent"), width: 2, points: { show: false } }],
      bands: [{ series: [1, 2], fill: colour("--spread") }],
      hooks: { draw: [(drawn) => drawDots(drawn, dots)], setCursor: [({ cursor }) => onPoint(curve[cursor.idx])] },
    },
    ["carat", "high", "low", "price"].map((key) => curve.map((point) => point[key])),
    holder,
  );
  // uPlot follows only a mouse.
  for (const name of ["pointerdown", "pointermove"]) {
    plot.over.addEventListener(name, (event) => plot.setCursor({ left: event.offsetX, top: event.offsetY }));
  }
  return plot;
}

/** Listings can share a weight, which a series can't hold, so they are drawn by hand. */
function drawDots({ ctx, valToPos, scales }, dots) {
  for (const dot of dots.filter(({ carat }) => carat >= scales.x.min && carat <= scales.x.max)) {
    ctx.beginPath();
    ctx.arc(valToPos(dot.carat, "x", true), valToPos(dot.price, "y", true), dot.size * devicePixelRatio, 0, 2 * Math.PI);
    Object.assign(ctx, { fillStyle: dot.fill, strokeStyle: dot.edge, lineWidth: dot.width * devicePixelRatio });
    ctx.fill();
    ctx.stroke();
  }
}
