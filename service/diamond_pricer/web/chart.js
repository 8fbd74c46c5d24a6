// Price against weight, with the range and the nearest listings.

import { byId, element } from "./dom.js";
import { money } from "./words.js";

const holder = byId("chart");
let plot, shown;

const colour = (name) => getComputedStyle(holder).getPropertyValue(name);
const size = () => ({ width: holder.clientWidth, height: holder.clientHeight });

export function drawChart(why, carat) {
  shown = [why, carat];
  const { by_weight: curve, quote } = why;
  const along = (key) => [curve.map((point) => point.carat), curve.map((point) => point[key])];
  const dots = [
    ...why.listings.map((stone) => ({ ...stone, size: 3.5, fill: colour("--listing"), edge: colour("--card"), width: 1 })),
    { carat, price: quote.price, size: 6.5, fill: "transparent", edge: colour("--accent"), width: 2.5 },
  ];
  const axis = { stroke: colour("--muted"), grid: { stroke: colour("--line"), width: 1 }, ticks: { show: false }, font: "12px Inter, system-ui" };
  const edge = { stroke: "transparent", points: { show: false } };
  const top = Math.max(...curve.map((point) => point.high), ...dots.map((dot) => dot.price));

  // Listings can share a weight, which a series can't hold, so they are drawn by hand.
  const drawDots = ({ ctx, valToPos, scales }) => {
    for (const dot of dots.filter((each) => each.carat >= scales.x.min && each.carat <= scales.x.max)) {
      ctx.beginPath();
      ctx.arc(valToPos(dot.carat, "x", true), valToPos(dot.price, "y", true), dot.size * devicePixelRatio, 0, 2 * Math.PI);
      Object.assign(ctx, { fillStyle: dot.fill, strokeStyle: dot.edge, lineWidth: dot.width * devicePixelRatio });
      ctx.fill();
      ctx.stroke();
    }
  };
  const readOut = ({ cursor }) => {
    const point = curve[cursor.idx];
    byId("chart-reading").textContent = point ? `${point.carat} ct: ${money(point.price, quote.currency)}` : "";
  };

  const key = (kind, text) => element("span", { class: kind }, text);
  byId("chart-key").replaceChildren(
    key("own", "This stone"),
    key("spread", "90% range"),
    why.listings.length ? key("listed", "Listings") : "",
    element("output", { id: "chart-reading", "aria-live": "off" }),
  );
  plot?.destroy();
  plot = new uPlot(
    {
      ...size(),
      legend: { show: false },
      cursor: { y: false, points: { show: false }, drag: { x: false } },
      scales: { x: { time: false }, y: { range: [0, top * 1.03] } },
      axes: [
        { ...axis, size: 30, values: (_, weights) => weights.map((weight) => `${weight} ct`) },
        { ...axis, values: (_, prices) => prices.map((price) => price.toLocaleString("en", { notation: "compact", maximumFractionDigits: 1 })) },
      ],
      series: [{}, edge, edge, { stroke: colour("--accent"), width: 2, points: { show: false } }],
      bands: [{ series: [1, 2], fill: colour("--spread") }],
      hooks: { draw: [drawDots], setCursor: [readOut] },
    },
    [...along("high"), along("low")[1], along("price")[1]],
    holder,
  );
  const [first, last] = [curve[0], curve.at(-1)];
  holder.ariaLabel = `From ${money(first.price, quote.currency)} at ${first.carat} ct to ${money(last.price, quote.currency)} at ${last.carat} ct.`;
}

new ResizeObserver(() => holder.clientWidth && plot?.setSize(size())).observe(holder);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => shown && drawChart(...shown));
