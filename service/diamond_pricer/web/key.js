// The API key of `serve`, or the token of `open`.

import { CAN_CHANGE_MODELS } from "./mode.js";
import { Card, Field } from "./parts.js";
import { html } from "./ui.js";

// A token dies with the command that made it, so every tab may share it. A key lasts, so only its own tab keeps it.
const storage = CAN_CHANGE_MODELS ? localStorage : sessionStorage;

export const storedKey = () => storage.getItem("key");
export const storeKey = (key) => storage.setItem("key", key);

/** Moves the token out of the address, which is shown, printed and copied. Says whether there was one. */
export function takeToken() {
  const token = location.hash.match(/^#token=([\w-]+)$/)?.[1];
  if (!token) return false;
  storeKey(token);
  history.replaceState(null, "", location.pathname + location.search);
  return true;
}

export function KeyForm({ onKey }) {
  if (CAN_CHANGE_MODELS) {
    return html`<${Card} id="key-card" title="This page needs its token" class="narrow">
      <p>Open the whole address that <code>diamond-pricer open</code> printed. The address is new each time that it starts.</p>
    <//>`;
  }
  const submit = (event) => {
    event.preventDefault();
    onKey(event.target.elements.key.value.trim());
    event.target.reset();
  };
  return html`<${Card} id="key-card" title="This service needs an API key" class="narrow">
    <form onSubmit=${submit}>
      <${Field} id="key" label="API key" fault=${storedKey() && "That key was not accepted."}>
        <input id="key" type="password" autocomplete="off" autofocus required pattern="\\s*[!-~]+\\s*" aria-describedby="key-error" />
      <//>
      <p class="actions"><button class="primary">Continue</button> <span class="muted">It is kept until you close this tab.</span></p>
    </form>
  <//>`;
}
