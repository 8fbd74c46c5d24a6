// Calls to the service.

import { storedKey } from "./key.js";

const PATIENCE_SECONDS = 10;

/** A failure that has words for the user. It has the members of the service's problem document. */
export class Problem extends Error {
  constructor(document) {
    // A `cause` leaves out the command-line option that `detail` names.
    super(document.cause ?? document.detail);
    Object.assign(this, document);
  }

  /** Whether the same request could succeed later. A request that got no answer has no status. */
  get worthRetrying() {
    return !(this.status < 500) && this.code !== "file_changed";
  }
}

/**
 * Gives the response's content, or throws a Problem.
 * A list in `query` repeats its name. `files` are the dropped files that the body is made of.
 */
export async function call(path, { method, query = {}, json, body, files = [], signal, as = "json" } = {}) {
  const given = Object.entries(query).flatMap(([name, values]) => [values].flat().filter(Boolean).map((value) => [name, value]));
  const payload = json ? JSON.stringify(json) : body;
  const key = storedKey();
  // A file takes as long as its size demands. Anything else is answered at once, or not at all.
  const deadline = body || as === "blob" ? null : AbortSignal.timeout(PATIENCE_SECONDS * 1000);
  try {
    const response = await fetch(given.length ? `${path}?${new URLSearchParams(given)}` : path, {
      method: method ?? (payload ? "POST" : "GET"),
      headers: { ...(key && { authorization: `Bearer ${key}` }), ...(json && { "content-type": "application/json" }) },
      body: payload,
      signal: AbortSignal.any([signal, deadline].filter(Boolean)),
    });
    if (!response.ok) throw await refusalIn(response);
    return await response[as]();
  } catch (error) {
    if (error instanceof Problem || signal?.aborted) throw error;
    if (deadline?.aborted) throw new Problem({ code: "no_answer", detail: "The service is not answering." });
    await Promise.all(files.map(checkUnchanged));
    throw new Problem({ code: "unreachable", detail: "The service can't be reached." });
  }
}

/** A gateway in front of the service answers in a form of its own. */
async function refusalIn(response) {
  const document = await response.json().catch(() => null);
  if (document?.type?.startsWith?.("urn:diamond-pricer:")) return new Problem(document);
  return new Problem({ code: "gateway", detail: `The service can't be reached: a gateway answered ${response.status}.` });
}

/** A browser won't read a file that was saved after it was dropped, and fetch reports that as a network failure. */
async function checkUnchanged(file) {
  try {
    await file.slice(0, 1).arrayBuffer();
  } catch {
    throw new Problem({ code: "file_changed", detail: `${file.name} has changed since it was dropped. Drop it again.` });
  }
}
