// The one line to the server, and what to do when it comes back after a break.
import { isConnected, isIdle, openAddress, whenConnected } from "./internals.js";
import { createOutbox } from "./outbox.js";

export const KEEPER = "keeper"; // the sender of acts that come from no view
const RESEND_MS = 1500;

/** @type {import("./index.js").Call | null} */
let carrier = null;
let sentAt = 0;

export const outbox = createOutbox((acts) => {
  sentAt = performance.now();
  showPending();
  const below = document.querySelector(".st-key-below"); // see ui/shell/below.py
  const sight = { is_below_unseen: Boolean(below && below.getBoundingClientRect().top > innerHeight) };
  if (isConnected()) carrier?.setTriggerValue("acts", [...acts.slice(0, -1), { ...acts.at(-1), ...sight }]);
});

/** @param {import("./index.js").Call} call the keeper's, which is on every page */
export function sendThrough(call) {
  carrier = call;
}

/** @param {number} ms */
export const pause = (ms) => new Promise((resume) => setTimeout(resume, ms));

export function showPending() {
  document.documentElement.dataset.pending = String(!outbox.isEmpty());
}

// An idle server that has not acknowledged an act never got it.
setInterval(() => isIdle() && performance.now() - sentAt > RESEND_MS && outbox.resend(), RESEND_MS / 3);

// The session may be a new one, which would ignore the first click because it has drawn no control yet.
whenConnected(openAddress);

addEventListener("pointerdown", outbox.flush, true);
