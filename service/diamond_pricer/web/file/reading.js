// What the user says about a file, and the service's answer to it.
//
// A reading is { options, corrections }. A correction is { number, field, was }: the column's number, the field that
// the user chose for it or "" for none, and the field that it had before. The latest correction comes last.

import { afterTyping, useAnswer } from "../answers.js";
import { call } from "../api.js";

export const AS_IN_THE_FILE = { options: {}, corrections: [] };
// Long enough to arrow through a menu without sending the file at each step.
const SETTLE_MILLISECONDS = 250;

/** What was said of one sheet, or of text in another encoding, may be wrong for the next. */
export function withOption(reading, name, value) {
  if (name === "sheet") return { ...AS_IN_THE_FILE, options: { sheet: value } };
  return { options: { ...reading.options, [name]: value }, corrections: name === "encoding" ? [] : reading.corrections };
}

/**
 * A column has one correction at most, so the choices passed on the way to the last leave no trace.
 * A correction also fixes the sheet, since the same column of another holds something else.
 */
export function withColumn(reading, { sheet }, column, field) {
  const earlier = reading.corrections.find(({ number }) => number === column.number);
  const others = reading.corrections.filter((correction) => correction !== earlier);
  const correction = { number: column.number, field, was: earlier ? earlier.was : column.field };
  return { options: { ...reading.options, ...(sheet && { sheet }) }, corrections: [...others, correction] };
}

/** For each field that the user has spoken of, its column's number, or null for none. */
function correctedFields({ corrections }) {
  const unused = corrections.filter(({ field, was }) => !field && was).map(({ was }) => [was, null]);
  const named = corrections.filter(({ field }) => field).map(({ field, number }) => [field, number]);
  return new Map([...unused, ...named]);
}

/** The field to show in a column's menu, also before the service has answered. */
export function fieldOf(column, reading) {
  const corrected = correctedFields(reading);
  const named = [...corrected].find(([, number]) => number === column.number);
  if (named) return named[0];
  const overruled = corrected.has(column.field) || reading.corrections.some(({ number }) => number === column.number);
  return overruled ? "" : (column.field ?? "");
}

/** The reading, as the service's options. */
export function optionsOf(reading) {
  const fields = correctedFields(reading);
  // A column whose field a later choice took must not be read as something else.
  for (const { number, was } of reading.corrections) {
    if (was && !fields.has(was) && ![...fields.values()].includes(number)) fields.set(was, null);
  }
  const given = Object.entries(reading.options).filter(([, value]) => value.trim());
  return { ...Object.fromEntries(given), column: [...fields].map(([field, number]) => `${field}=${number ? `#${number}` : ""}`) };
}

export const sendFile = (path, file, query, more) => call(path, { query, body: file, files: [file], ...more });

let lastInLine = Promise.resolve();

/** The service reads one file at a time, and refuses a crowd of them. */
function inTurn(send) {
  const sending = lastInLine.then(send);
  lastInLine = sending.catch(() => {});
  return sending;
}

/** The answer's value has the `summary`, or the `refusal` of a file that can't be read yet. */
export function useSummary(file, reading, model) {
  const query = { ...optionsOf(reading), model };
  const ask = async (signal) => {
    if (reading !== AS_IN_THE_FILE) await afterTyping(signal, SETTLE_MILLISECONDS);
    try {
      return { query, summary: await inTurn(() => sendFile("score/summary", file, query, { signal })) };
    } catch (refusal) {
      if (refusal.code !== "unreadable_file") throw refusal;
      return { query, refusal };
    }
  };
  const answer = useAnswer(ask, [file, JSON.stringify(query)]);
  return { ...answer, layout: layoutOf(answer.lastValue ?? {}, reading.options.sheet) };
}

/** The file's sheets, those that were read, and the columns of the one `sheet` that can be corrected. */
function layoutOf({ summary, refusal }, chosen) {
  const read = summary?.sheets_read ?? (refusal ? [{ name: refusal.sheet, columns: refusal.columns }] : []);
  // Columns belong to their sheet, so they go at once when another is chosen.
  const own = read.length === 1 && (!chosen || chosen === read[0].name) ? read[0] : null;
  const sheets = (summary ?? refusal)?.sheets ?? [];
  return { sheets, sheetsRead: read.map(({ name }) => name), sheet: own?.name, columns: own?.columns ?? [] };
}
