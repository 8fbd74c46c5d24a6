import { byId, setText } from "./dom.js";

export class Problem extends Error {
  constructor(document) {
    super(document.detail);
    this.document = document;
  }
}

const UNREACHABLE = { code: "unreachable", detail: "The service can't be reached.", errors: [] };
let asking = null;

function askForKey(refused) {
  const dialog = byId("key-dialog");
  asking ??= new Promise((resolve) => {
    setText("key-error", refused ? "That key was not accepted." : "");
    byId("key").value = "";
    const close = () => {
      const key = byId("key").value.trim();
      if (key && byId("key").validity.valid) sessionStorage.setItem("key", key);
      asking = null;
      resolve(Boolean(key));
    };
    dialog.addEventListener("close", close, { once: true });
    dialog.showModal();
  });
  return asking;
}

/** Gives the response's content, or throws a Problem. It asks for a key when the service wants one. */
export async function call(path, { query = [], body, signal, as = "json" } = {}) {
  const given = (Array.isArray(query) ? query : Object.entries(query)).filter(([, value]) => value);
  const address = given.length ? `${path}?${new URLSearchParams(given)}` : path;
  const payload = body instanceof File ? body : JSON.stringify(body);
  for (;;) {
    const key = sessionStorage.getItem("key");
    const headers = key ? { authorization: `Bearer ${key}` } : {};
    let refusal;
    try {
      const response = await fetch(address, { method: body ? "POST" : "GET", headers, body: payload, signal });
      if (response.ok) return await response[as]();
      refusal = await response.json();
    } catch (error) {
      throw signal?.aborted ? error : new Problem(UNREACHABLE);
    }
    if (refusal.status !== 401 || !(await askForKey(Boolean(key)))) throw new Problem(refusal);
  }
}

/** Wraps a task so that starting it again abandons the earlier run, whose answers could arrive later. */
export function latest(task) {
  let running;
  const run = async (...given) => {
    running?.abort();
    const { signal } = (running = new AbortController());
    try {
      await task(signal, ...given);
      if (!signal.aborted) byId("trouble").hidden = true;
    } catch (error) {
      if (signal.aborted) return;
      if (!(error instanceof Problem)) throw error;
      setText("trouble-text", error.message);
      byId("retry").onclick = () => run(...given);
      byId("trouble").hidden = false;
    }
  };
  return run;
}

export const manifestOf = (model, signal) => call(`models/${model.name}/${model.version}`, { signal });

export const shownVersion = (entry) => ({ name: entry.name, version: entry.live ?? entry.versions.at(-1) });

/** Price models as [reference, label] pairs. The live one comes first, as the empty reference. */
export function priceModels({ defaults, models }) {
  const others = models.filter((m) => m.task === "price" && !m.damage && m.name !== defaults.price.name);
  return [
    ["", `${defaults.price.name} (live)`],
    ...others.map(shownVersion).map(({ name, version }) => [`${name}:${version}`, name]),
  ];
}
