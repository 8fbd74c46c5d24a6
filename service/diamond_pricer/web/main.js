// The page: its views, and the facts about the service that they share.

import { KeysGiven, useAnswer, useRepeat } from "./answers.js";
import { call } from "./api.js";
import { FileView } from "./file/view.js";
import { KeyForm, storeKey, takeToken } from "./key.js";
import { ModelsView } from "./models.js";
import { Trouble } from "./parts.js";
import { PricesView } from "./prices/view.js";
import { StoneView } from "./stone/view.js";
import { html, render, useEffect, useState } from "./ui.js";

const VIEWS = {
  stone: { title: "Price a stone", View: StoneView },
  file: { title: "Price a file", View: FileView },
  prices: { title: "My prices", View: PricesView },
  models: { title: "Models", View: ModelsView },
};
const CATALOGUE_SECONDS = 2;

/** A view stays on the page once it has been visited, so that it keeps its state. */
function afterNavigation({ visited, keysGiven }) {
  const tookToken = takeToken();
  const asked = location.hash.slice(1);
  const current = Object.hasOwn(VIEWS, asked) ? asked : "stone";
  return { current, visited: new Set([...visited, current]), keysGiven: keysGiven + Number(tookToken) };
}

function App() {
  const [state, setState] = useState(() => afterNavigation({ visited: [], keysGiven: 0 }));
  useEffect(() => addEventListener("hashchange", () => setState(afterNavigation)), []);
  const giveKey = (key) => {
    storeKey(key);
    setState({ ...state, keysGiven: state.keysGiven + 1 });
  };
  const link = ([name, { title }]) => html`<a href="#${name}" aria-current=${name === state.current ? "page" : null}>${title}</a>`;
  return html`
    <header class="top">
      <h1><img src="static/icon.svg" alt="" width="26" height="26" /> diamond-pricer</h1>
      <nav aria-label="Views">${Object.entries(VIEWS).map(link)}<a class="minor" href="docs">API</a></nav>
    </header>
    <main>
      <${KeysGiven.Provider} value=${state.keysGiven}><${Views} current=${state.current} visited=${state.visited} onKey=${giveKey} /><//>
    </main>
  `;
}

async function askFields(signal) {
  const [fields, columnFields] = await Promise.all(["fields", "score/fields"].map((path) => call(path, { signal })));
  return { fields, columnFields };
}

function Views({ current, visited, onKey }) {
  const declared = useAnswer(askFields, []);
  // A promotion can come from anywhere, so the page keeps asking which models are live.
  const models = useAnswer((signal) => call("models", { signal }), []);
  const locked = models.error?.code === "unauthorized";
  useRepeat(models, CATALOGUE_SECONDS, !locked);

  const ready = declared.lastValue && models.lastValue;
  const service = { ...declared.lastValue, catalogue: models.lastValue, refreshCatalogue: models.retry };
  const retry = () => [declared, models].forEach((answer) => answer.retry());
  const view = ([name, { title, View }]) =>
    visited.has(name) &&
    html`<section id="${name}-view" class="view" aria-label=${title} hidden=${locked || name !== current}>
      <${View} service=${service} />
    </section>`;
  return html`
    ${locked && html`<${KeyForm} onKey=${onKey} />`}
    ${!locked && !ready && html`<${Trouble} error=${models.error ?? (models.stale ? null : declared.error)} onRetry=${retry} />`}
    ${!locked && ready && models.error && html`<p id="offline" class="banner warn" role="status">${models.error.message} The live model may have changed.</p>`}
    ${ready && Object.entries(VIEWS).map(view)}
  `;
}

// A file that misses the drop zone would otherwise replace the page.
for (const name of ["dragover", "drop"]) addEventListener(name, (event) => event.preventDefault());
render(html`<${App} />`, document.getElementById("app"));
