// What a visitor types is kept until the server has it: through a click, a redrawn field and a reload.
import { KEEPER, outbox, pause } from "./connection.js";
import { follow, keyOf, labelOf } from "./identity.js";
import { isIdle, typeInto } from "./internals.js";
import { drawer } from "./storage.js";

const FIELD = "textarea, input:not([type=checkbox], [type=radio], [type=range], [type=file], [role=combobox])";

/** @typedef {{label: string, text: string}} Typed */
/** @type {ReturnType<typeof drawer<{address: string, typed: Typed[]}>>} */
const beforeReload = drawer("sessionStorage", "typing");

/** @typedef {{field: HTMLInputElement, id: string, isChanged: boolean, find: () => HTMLElement | undefined}} Use */
/** @type {Use | null} */
let inUse = null;
/** Fields that were left, each with the act whose answer shows that the server has it. @type {(Typed & {act: number})[]} */
let entered = [];

/** The field whose text has not been entered yet. */
export const typingIn = () => (inUse?.isChanged ? inUse.field : null);

/** Whether anything typed has yet to reach the server. */
export function isTypingUnanswered() {
  entered = entered.filter(({ act }) => outbox.holds(act));
  return Boolean(typingIn() || entered.length);
}

/** Every field sends its text on losing the focus, which a tap does not always take. */
export function enterTyping() {
  const use = inUse;
  if (!use?.isChanged) return;
  use.field.blur();
  leave(use);
}

/**
 * This act travels with the field's own message, and repeats its text in case the server has replaced the field.
 * @param {Use | null} use
 */
function noteEntered(use) {
  if (!use?.isChanged) return;
  const { field, id } = use;
  const act = outbox.add(KEEPER, { typed: { id, text: field.value, is_gone: !field.isConnected } });
  entered.push({ label: labelOf(field), text: field.value, act });
  use.isChanged = false;
}

/** @param {Use} use */
function leave(use) {
  noteEntered(use);
  if (use !== inUse) return;
  inUse = null;
  redraws.disconnect();
}

// While a field has the focus, an earlier edit may make the server draw it afresh.
const redraws = new MutationObserver(() => {
  if (!inUse || inUse.field.isConnected) return;
  const [before, successor] = [inUse, inUse.find()];
  if (!successor) return leave(before);
  successor.focus({ preventScroll: true });
  if (before.isChanged) typeInto(successor, before.field.value);
  else if (successor instanceof HTMLInputElement) successor.select();
});

addEventListener("focusin", ({ target }) => {
  if (!(target instanceof HTMLElement && target.matches(FIELD)) || target === inUse?.field) return;
  const field = /** @type {HTMLInputElement} */ (target);
  inUse = { field, id: keyOf(field).id, isChanged: false, find: follow(field, FIELD) };
  if (!field.closest(".al")) redraws.observe(document.body, { childList: true, subtree: true }); // a view keeps its own
});
addEventListener("input", ({ target }) => {
  if (target === inUse?.field) inUse.isChanged = true;
});
addEventListener("keydown", (event) => {
  const isEntering = event.target instanceof HTMLInputElement || event.ctrlKey || event.metaKey;
  if (event.key === "Enter" && isEntering && !event.isComposing) noteEntered(inUse);
});
addEventListener("focusout", ({ target }) => {
  const use = inUse;
  if (target !== use?.field) return;
  // Chromium also sends this just before it removes or moves a field. A moment later, that shows.
  queueMicrotask(() => {
    if (!use.field.isConnected) return;
    if (use.field !== document.activeElement) leave(use);
    else if (!document.hasFocus()) noteEntered(use); // the visitor is in another window, and will be back
  });
});

// Back takes away what was being typed, as it would have once that was entered.
addEventListener("popstate", (event) => {
  if (event.isTrusted && inUse) inUse.isChanged = false;
});

addEventListener("pagehide", () => {
  const field = typingIn();
  const typed = isTypingUnanswered()
    ? [...entered, ...(field ? [{ label: labelOf(field), text: field.value }] : [])]
    : [];
  beforeReload.write({ address: location.href, typed });
});

/** A view may draw its fields a little after the run has ended. @param {Typed} typed */
async function retype({ label, text }) {
  const find = () => [...document.querySelectorAll(FIELD)].find((each) => labelOf(each) === label);
  for (let tries = 0; !find() && tries < 30; tries += Number(isIdle())) await pause(100);
  const field = find();
  if (!(field instanceof HTMLElement)) return;
  field.focus({ preventScroll: true });
  typeInto(field, text);
  await pause(0);
  enterTyping();
}

const { address, typed = [] } = beforeReload.read();
beforeReload.write({});
if (address === location.href) typed.reduce((done, each) => done.then(() => retype(each)), Promise.resolve());
