// The fair price, its range, and the asking price against them.

import { Basis, Chip, VerdictChip } from "../parts.js";
import { html, useState } from "../ui.js";
import { capital, counted, day, describe, money, percent, spoken } from "../words.js";

const CONFIDENCE_TONES = { high: "good", medium: "warn", low: "bad" };
const VERDICTS = {
  fair: "That is inside the range.",
  low: "That is below the range.",
  high: "That is above the range.",
  implausible: "Check the price and the grades.",
};
// `describe` and the verdict have these already.
const SAID_ELSEWHERE = ["carat", "origin", "shape", "color", "fancy_color", "fancy_intensity", "clarity", "cut", "asking_price", "currency", "x", "y", "z"];

export function Quote({ explanation: { quote, stone }, version, example, fields }) {
  const amount = (value) => money(value, quote.currency);
  // The banner gives this warning, with a link to where it is put right.
  const warnings = quote.warnings.filter(({ code }) => code !== "general_market");
  return html`<section id="quote" class="card major" aria-labelledby="quote-title">
    <${Basis} id="price-basis" version=${version && { ...version, price_date: quote.price_date }} />
    <div class="headline">
      <div aria-live="polite" aria-atomic="true">
        <h2 id="quote-title">${example ? "An example's fair price" : "Fair price"}</h2>
        <p id="price" class="price">${amount(quote.price)}</p>
        <p class="muted">${amount(quote.price_per_carat)} per carat</p>
      </div>
      <div class="sure">
        <${Chip} id="confidence" tone=${CONFIDENCE_TONES[quote.confidence]}>${capital(quote.confidence)} confidence<//>
        <p class="muted">${counted(quote.similar_stones, "similar stone")}</p>
      </div>
    </div>
    <p id="described" class="described">${[describe(stone), ...details(stone, fields)].join(" · ")}</p>
    <${Range} quote=${quote} />
    <${Verdict} quote=${quote} stone=${stone} />
    <ul id="warnings" class="warnings">${warnings.map(({ message }) => html`<li>${message}</li>`)}</ul>
    ${example ? html`<p class="muted">This is only an example. It goes as soon as you start on your own stone.</p>` : html`<${Sharing} />`}
    <p class="print-only muted">Printed on ${day(Date.now())}.</p>
  </section>`;
}

function details(stone, fields) {
  const others = fields.filter(({ name }) => stone[name] && !SAID_ELSEWHERE.includes(name));
  const sizes = stone.x && stone.y && stone.z ? [`${stone.x} × ${stone.y} × ${stone.z} mm`] : [];
  const words = ({ name, unit }) => `${spoken(name).toLowerCase()} ${stone[name]}${unit === "percent" ? "%" : ""}`;
  return [...sizes, ...others.map(words)];
}

function Range({ quote: { low, high, price, currency, asking_ratio: ratio } }) {
  // The range fills the middle half of the line.
  const at = (value) => Math.min(1, Math.max(0, 0.25 + (value - low) / (2 * (high - low) || 1)));
  const mark = (kind, value, text) => html`<span class="mark ${kind}" style=${{ "--at": String(at(value)) }}>${text}</span>`;
  const [from, to] = [money(low, currency), money(high, currency)];
  return html`<div id="range" class="range" role="img" aria-label="Nine in ten such stones are listed from ${from} to ${to}.">
    <span class="band"></span>
    ${mark("end", low, from)}${mark("fair", price)}${mark("name", (low + high) / 2, "90% range")}${mark("end", high, to)}
    ${ratio != null && mark("asking", ratio * price, "Asking")}
  </div>`;
}

function Verdict({ quote, stone }) {
  if (quote.asking_ratio == null) return null;
  const gap = percent(Math.abs(quote.asking_ratio - 1) * 100);
  const standing = gap === percent(0) ? "matches" : `is ${gap} ${quote.asking_ratio < 1 ? "under" : "over"}`;
  return html`<p id="verdict" class="verdict">
    ${quote.verdict && html`<${VerdictChip} verdict=${quote.verdict} />`}
    ${` The asking price of ${money(stone.asking_price, quote.currency)} ${standing} the fair price. ${VERDICTS[quote.verdict] ?? ""}`}
    ${quote.asking_percentile != null && ` About ${Math.round(quote.asking_percentile)}% of such stones ask less.`}
  </p>`;
}

function Sharing() {
  const [said, say] = useState("");
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(location.href);
      say("Link copied.");
    } catch {
      say("Copy the address from the browser's bar.");
    }
  };
  return html`<p class="actions">
    <button type="button" onClick=${copy}>Copy link</button>
    <button type="button" onClick=${() => print()}>Print</button>
    <span id="shared" class="muted" role="status">${said}</span>
  </p>`;
}
