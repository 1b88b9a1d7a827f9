// Views as Streamlit components. A view is a folder whose view.js exports (root, host) => View.
import { el } from "../dom.js";
import { decode } from "../payload.js";
import { quoteAs } from "../shared/words.js";
import { outbox, showPending } from "./connection.js";

/**
 * @typedef {{mount: {view: string, key: string, answered: number, resets: number, lead: boolean, lang: string, quotation: string}}} Data
 * @typedef {{root: HTMLElement, view: Promise<View>, data: Data, isHeld: boolean, hasActed: boolean, resets: number}} Mounted
 */

/** @type {Map<HTMLElement, Mounted>} */
const mounted = new Map();

/** @param {import("./index.js").Call} call */
export function update({ parentElement, data: bytes }) {
  /** @type {Data} */
  const data = decode(bytes);
  quoteAs(data.mount.quotation);
  // A view may write its words once, so another language gets a new one.
  if (mounted.get(parentElement)?.data.mount.lang !== data.mount.lang) unmount({ parentElement });
  const instance = mounted.get(parentElement) ?? create(parentElement, data);
  instance.data = data;
  instance.root.toggleAttribute("data-lead", data.mount.lead);
  showLatest(instance);
}

/** @param {{parentElement: HTMLElement}} call */
export async function unmount({ parentElement }) {
  const instance = mounted.get(parentElement);
  mounted.delete(parentElement);
  instance?.root.remove();
  (await instance?.view)?.destroy?.();
}

/** After Back, whatever a view had painted ahead of the server no longer holds. */
export function forgetPreviews() {
  for (const instance of mounted.values()) if (instance.hasActed) showLatest(instance);
}

/** @param {HTMLElement} parent @param {Data} data */
function create(parent, data) {
  const root = parent.appendChild(el("div", "al", { "data-ready": false }));
  const { key, view } = data.mount;
  /** @type {Host} */
  const host = {
    emit(event) {
      instance.hasActed = true;
      outbox.add(key, event, instance.resets);
    },
    commit: (values) => host.emit({ set: values }),
    commitSoon(values) {
      instance.hasActed = true;
      outbox.gather(key, values, instance.resets);
      showPending();
    },
    hold(isHeld) {
      instance.isHeld = isHeld;
      if (!isHeld) setTimeout(showLatest, 0, instance); // after the gesture's own commit, if it makes one
    },
  };
  const created = import(`../${view}/view.js`).then((module) => module.default(root, host));
  /** @type {Mounted} */
  const instance = { root, view: created, data, isHeld: false, hasActed: false, resets: data.mount.resets };
  mounted.set(parent, instance);
  return instance;
}

/** @param {Mounted} instance */
async function showLatest(instance) {
  const view = await instance.view;
  const { key, answered } = instance.data.mount;
  if (!instance.root.isConnected || instance.isHeld || outbox.isAhead(key, answered)) return;
  instance.hasActed = false;
  instance.resets = instance.data.mount.resets;
  view.update(instance.data);
}
