// The one line to the server, and what to do when it comes back after a break.
import { createOutbox } from "./outbox.js";

const RESEND_MS = 1500;
const app = /** @type {HTMLElement} */ (document.querySelector("[data-testid=stApp]"));
const isConnected = () => app.dataset.testConnectionState === "CONNECTED";

/** @type {import("./index.js").Call | null} */
let carrier = null;
let sentAt = 0;

export const outbox = createOutbox((acts) => {
  sentAt = performance.now();
  showPending();
  if (isConnected()) carrier?.setTriggerValue("acts", acts);
});

/** @param {import("./index.js").Call} call the keeper's, which is on every page */
export function sendThrough(call) {
  carrier = call;
}

export function showPending() {
  document.documentElement.dataset.pending = String(!outbox.isEmpty());
}

/** Have the server draw the page in the address bar. Streamlit does so whenever the history moves. */
export function openAddress() {
  dispatchEvent(new PopStateEvent("popstate"));
}

// An idle server that has not acknowledged an act never got it.
setInterval(() => {
  if (app.dataset.testScriptState === "notRunning" && performance.now() - sentAt > RESEND_MS) outbox.resend();
}, RESEND_MS / 3);

// The session may be a new one, which would ignore the first click because it has drawn no control yet.
new MutationObserver(() => isConnected() && openAddress()).observe(app, {
  attributeFilter: ["data-test-connection-state"],
});

addEventListener("pointerdown", outbox.flush, true);
