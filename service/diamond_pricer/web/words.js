// Numbers and stones, as the page writes them.

export const count = (number) => number.toLocaleString("en");
export const counted = (number, thing) => `${count(number)} ${thing}${number === 1 ? "" : "s"}`;
export const percent = (number) => (number == null ? "–" : `${number.toFixed(1)}%`);
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const spoken = (code) => capital(code.replaceAll("_", " ").replace("color", "colour"));
export const faultInWords = ({ field, message }) => capital(field ? message.replace(field, spoken(field).toLowerCase()) : message);
export const listed = (words) => new Intl.ListFormat("en-GB").format(words);

export function money(amount, currency, options = {}) {
  const digits = Number.isInteger(amount) ? 0 : 2;
  // A bare sign, such as a file's "$", is no currency code.
  const style = /^[A-Z]{3}$/.test(currency) ? { style: "currency", currency } : {};
  return amount.toLocaleString("en", { ...style, minimumFractionDigits: digits, maximumFractionDigits: digits, ...options });
}

export const change = (amount, currency) => money(amount, currency, { signDisplay: "exceptZero" }).replace("-", "−");

export const month = (date) => new Date(`${date}-15`).toLocaleDateString("en", { month: "long", year: "numeric" });
export const day = (date) => new Date(date).toLocaleDateString("en-GB", { dateStyle: "long" });

export function pricesFrom({ currency, price_date: date, price_date_assumed: assumed }) {
  const prices = currency ? `${currency} prices` : "Prices in an unstated currency";
  if (!date) return prices;
  return assumed ? `${prices}, assumed to be from ${month(date)}` : `${prices} from ${month(date)}`;
}

export function describe(stone) {
  const color = stone.fancy_color ? [stone.fancy_intensity, stone.fancy_color].filter(Boolean).join(" ") : stone.color;
  return [`${stone.carat} ct`, stone.origin, stone.shape, color, stone.clarity, stone.cut].filter(Boolean).join(" · ");
}
