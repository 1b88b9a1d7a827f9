// People type and then click the next thing at once. That click acts on what they typed.
//
// The typing is entered first. The click is held until the server has answered and has drawn that control again, and
// is then made afresh. If the control has gone by then, it belonged to older input, and the click does nothing.
// A view's acts need no holding: they reach the server after the typing, which judges them (ui/visit/keeper.py).
import { KEEPER, outbox, pause } from "./connection.js";
import { follow } from "./identity.js";
import { PARTS, press, whenIdle } from "./internals.js";
import { enterTyping, isTypingUnanswered, typingIn } from "./typing.js";

/** These hand over what the server gave them when it drew them. */
const READERS = `:is(${PARTS.download}, ${PARTS.code}) button`;
const ACTIONS = `${READERS}, :is(${PARTS.button}) button`;
/** These only send a value, so they wait for typing alone. */
const CHOICES = `:is(${PARTS.buttonGroup}, ${PARTS.popover}) button, ${PARTS.toggle} label, ${PARTS.menu} :is(input, button), summary`;
const CONTROLS = `${ACTIONS}, ${CHOICES}`;
const ADJUSTED = `${PARTS.slider}, ${PARTS.numberBox} button, [role=option]`;

const PATIENCE_MS = 3000;
const POLL_MS = 15;

/** @typedef {{find: () => HTMLElement | undefined, isAction: boolean, isDropped: boolean}} Held */
/** @type {Held[]} */
const held = [];
let queue = Promise.resolve();
let isUnanswered = false; // one of Streamlit's controls has been used, and no run has ended since
let isReplaying = false;
/** The control whose press Streamlit did not hear. @type {Element | null} */
let pressed = null;

/** @param {() => unknown} isReady */
async function until(isReady) {
  while (!isReady()) await pause(POLL_MS);
}

function sendAll() {
  enterTyping();
  outbox.flush();
  if (isUnanswered) outbox.add(KEEPER, {}); // an empty act is answered only after all that was sent before it
  isUnanswered = false;
}

/** Before leaving the page: wait until the address holds all that the visitor has done, and their clicks are made. */
export async function caughtUp() {
  const deadline = performance.now() + PATIENCE_MS;
  await until(() => {
    if (!held.length) sendAll();
    return (!held.length && outbox.isEmpty()) || performance.now() > deadline;
  });
}

/** @param {Element} control */
function mustWait(control) {
  if (held.length || isTypingUnanswered()) return true;
  return control.matches(ACTIONS) && Boolean(isUnanswered || !outbox.isEmpty() || control.closest(PARTS.stale));
}

/** @param {HTMLElement} control */
function hold(control) {
  const click = { find: follow(control, CONTROLS), isAction: control.matches(ACTIONS), isDropped: false };
  held.push(click);
  control.dataset.held = "true";
  enterTyping();
  queue = queue.then(async () => {
    await replay(click);
    held.shift();
    delete control.dataset.held;
  });
}

/** An action waits for as long as its page takes, unless the visitor has clicked something else. @param {Held} click */
async function replay(click) {
  const deadline = performance.now() + PATIENCE_MS;
  const isDrawn = () => outbox.isEmpty() && !click.find()?.closest(PARTS.stale);
  const isLate = () => performance.now() > deadline && (!click.isAction || held.length > 1);
  sendAll();
  await until(() => click.isDropped || isDrawn() || isLate());
  const control = click.find();
  if (!control || click.isDropped || (click.isAction && !isDrawn())) return;
  if (document.activeElement === document.body) control.focus({ preventScroll: true });
  isReplaying = true;
  press(control);
  isReplaying = false;
}

/** @param {Event} event @param {string} selector */
const within = ({ target }, selector) =>
  /** @type {HTMLElement | null} */ (target instanceof Element ? target.closest(selector) : null);

/** @param {string} type @param {(event: Event) => void} listener */
const beforeAnyOther = (type, listener) => addEventListener(type, listener, true);

beforeAnyOther("pointerdown", (event) => {
  const control = within(event, CONTROLS);
  pressed = control && !isReplaying && mustWait(control) ? control : null;
  if (pressed) event.stopPropagation();
  else if (within(event, ".al") && !within(event, "button, input, textarea")) enterTyping(); // a drag may begin
});

for (const type of ["touchend", "mousedown"]) beforeAnyOther(type, (event) => pressed && event.stopPropagation());

// The field keeps the focus until the click. Or the page could move between the press and the release.
beforeAnyOther("mousedown", (event) => {
  if (pressed || (typingIn() && within(event, "a, [data-view] button"))) event.preventDefault();
});

beforeAnyOther("click", (event) => {
  const control = within(event, CONTROLS);
  if (control && !isReplaying && (control === pressed || mustWait(control))) {
    event.preventDefault();
    event.stopPropagation();
    hold(control);
  } else if (control) {
    isUnanswered ||= !control.matches(READERS);
  } else if (typingIn() && within(event, "a, button")) {
    enterTyping();
    within(event, "a, button")?.focus({ preventScroll: true });
  }
  pressed = null;
});

for (const type of ["pointerup", "keyup"]) {
  beforeAnyOther(type, (event) => {
    isUnanswered ||= Boolean(within(event, ADJUSTED));
  });
}
whenIdle(() => {
  isUnanswered = false;
});

// A click is for the page that it was made on.
addEventListener("popstate", () => {
  for (const click of held) click.isDropped = true;
  isUnanswered = false;
});
