// A visitor's acts, on their way to the server. Every message carries all that the server has not yet
// acknowledged, so none is lost or reordered when Streamlit merges reruns, cuts one short or reconnects.

/** @typedef {{number: number, view: string, event: object}} Act */

export const PAUSE_MS = 300;

/** @param {(acts: Act[]) => void} send */
export function createOutbox(send) {
  /** @type {Act[]} */
  let acts = [];
  /** @type {{view: string, values: object, timer: ReturnType<typeof setTimeout>} | null} */
  let gathering = null;
  let latest = 0;

  /** @param {string} view @param {object} event */
  function append(view, event) {
    latest = Math.max(latest + 1, Date.now()); // rising across reloads too, in case the session outlives the page
    acts.push({ number: latest, view, event });
    send([...acts]);
  }

  /** End the run of key presses that is being gathered, if there is one. */
  function flush() {
    if (!gathering) return;
    const { view, values, timer } = gathering;
    clearTimeout(timer);
    gathering = null;
    append(view, { set: values });
  }

  return {
    flush,
    /** @param {string} view @param {object} event */
    add(view, event) {
      flush();
      append(view, event);
      return latest;
    },
    /** Values that keep coming from one view become one act. @param {string} view @param {object} values */
    gather(view, values) {
      if (gathering?.view !== view) flush();
      clearTimeout(gathering?.timer);
      gathering = { view, values: { ...gathering?.values, ...values }, timer: setTimeout(flush, PAUSE_MS) };
    },
    /** @param {number} number the server has done every act up to this one */
    acknowledge(number) {
      acts = acts.filter((act) => act.number > number);
    },
    /** Whether data that reflects acts up to `number` is older than this view. @param {string} view @param {number} number */
    isAhead: (view, number) => gathering?.view === view || acts.some((act) => act.view === view && act.number > number),
    isEmpty: () => !gathering && acts.length === 0,
    resend() {
      if (acts.length) send([...acts]);
    },
    clear() {
      clearTimeout(gathering?.timer);
      gathering = null;
      acts = [];
    },
  };
}
