// The "My prices" view: the user's prices go in, and a model of their market comes out.

import { useAction, useAnswer, useRepeat } from "../answers.js";
import { call } from "../api.js";
import { optionsOf } from "../file/reading.js";
import { CAN_CHANGE_MODELS } from "../mode.js";
import { Card, Trouble } from "../parts.js";
import { html, useState } from "../ui.js";
import { Result } from "./result.js";
import { NO_PRICES, Sources } from "./sources.js";
import { typedStones } from "./typed.js";

const PROGRESS_SECONDS = 0.3;
const STEPS = ["Your prices", "Training", "The result"];

export const PricesView = ({ service }) => (CAN_CHANGE_MODELS ? html`<${OwnPrices} service=${service} />` : html`<${HowToOpen} />`);

const HowToOpen = () =>
  html`<${Card} id="how-to-open" title="Price by your own market" class="narrow">
    <p>A few recent prices of your own, or a whole stock file, make a model of your market and find your mispriced stones.</p>
    <p>This service is shared, so nothing in it can be changed from a browser. On your own computer, run:</p>
    <pre><code>diamond-pricer open</code></pre>
    <p>It opens this dashboard for you alone, and this page then takes your prices.</p>
  <//>`;

/** One request holds it all: a line of JSON that describes the files, and then their bytes. */
function sendPrices(prices, signal) {
  const files = prices.files.map(({ file }) => file);
  const plan = {
    files: prices.files.map(({ file, reading }) => ({ name: file.name, size: file.size, options: optionsOf(reading) })),
    stones: typedStones(prices.rows),
    currency: prices.currency.trim() || null,
    price_date: prices.month || null,
  };
  return call("training", { body: new Blob([JSON.stringify(plan), "\n", ...files]), files, signal });
}

function OwnPrices({ service }) {
  const [{ prices, sent }, setState] = useState({ prices: NO_PRICES, sent: NO_PRICES });
  const setPrices = (change) => setState((old) => ({ ...old, prices: change(old.prices) }));
  // The service holds the training, so that it outlives a reload of the page.
  const answer = useAnswer((signal) => call("training", { signal }), []);
  const training = answer.lastValue;
  useRepeat(answer, PROGRESS_SECONDS, training?.state === "running" && !answer.error);
  const action = useAction(async (signal, send) => {
    await send(signal);
    answer.retry();
    service.refreshCatalogue();
  });
  const post = (path) => action.start((signal) => call(path, { method: "POST", signal }));
  const discard = () => action.start((signal) => call("training", { method: "DELETE", signal }));
  const train = () => {
    setState({ prices, sent: prices });
    action.start((signal) => sendPrices(prices, signal));
  };

  const step = { running: "Training", finished: "The result" }[training?.state] ?? "Your prices";
  // A failure is about the prices that were sent, so it goes when they change.
  const failure = sent === prices && !action.busy && (action.error ?? (training?.failure && { message: training.failure }));
  return html`
    <ol class="steps">${STEPS.map((name) => html`<li aria-current=${name === step ? "step" : null}>${name}</li>`)}</ol>
    <${Trouble} error=${answer.error} onRetry=${answer.retry} />
    <div class="stack" hidden=${!training || step !== "Your prices"}>
      <${Sources} busy=${action.busy} onTrain=${train} ...${{ service, prices, setPrices, failure }} />
    </div>
    ${step !== "Your prices" && html`<${Trouble} error=${action.error} />`}
    ${step === "Training" && html`<${Progress} training=${training} onCancel=${discard} />`}
    ${step === "The result" && html`<${Result} onDiscard=${discard} ...${{ training, service, post }} />`}
  `;
}

const Progress = ({ training: { progress }, onCancel }) =>
  html`<${Card} id="progress-card" title=${progress == null ? "Reading your prices…" : "Learning your prices…"} class="narrow">
    ${progress == null ? html`<progress key="reading" aria-label="Progress"></progress>` : html`<progress aria-label="Progress" value=${progress}></progress>`}
    <p class="actions">
      <button type="button" onClick=${onCancel}>Cancel</button>
      <span class="muted">Nothing is saved until you choose to use it.</span>
    </p>
  <//>`;
