export const count = (number) => number.toLocaleString("en");
export const percent = (number) => (number == null ? "–" : `${number.toFixed(1)}%`);
export const capital = (text) => text[0].toUpperCase() + text.slice(1).replaceAll("_", " ");
export const fieldName = (name) => capital(name.replace("color", "colour"));

export function money(amount, currency, options = {}) {
  const digits = Number.isInteger(amount) ? 0 : 2;
  const style = currency ? { style: "currency", currency } : {};
  return amount.toLocaleString("en", { ...style, minimumFractionDigits: digits, maximumFractionDigits: digits, ...options });
}

export const change = (amount, currency) => money(amount, currency, { signDisplay: "exceptZero" }).replace("-", "−");

export function month(date) {
  return date ? new Date(`${date}-15`).toLocaleDateString("en", { month: "long", year: "numeric" }) : "–";
}

export function describe(stone) {
  const origin = stone.origin === "lab-grown" ? "lab-grown" : null;
  return [`${stone.carat} ct`, origin, stone.shape, stone.color, stone.clarity, stone.cut].filter(Boolean).join(" · ");
}

/** Says whose prices these are, loudly when they are old. */
export function showBasis(banner, currency, date, model) {
  const years = (Date.now() - new Date(`${date}-28`)) / (365.25 * 86_400_000);
  const old = years > 2 ? ` They are ${Math.floor(years)} years old, and not today's market.` : "";
  banner.textContent = `${currency ? `${currency} prices` : "Prices in an unstated currency"} from ${month(date)}, by ${model}.${old}`;
  banner.className = old ? "banner warn" : "banner";
}
