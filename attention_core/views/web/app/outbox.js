// A visitor's acts, on their way to the server. Every message carries all that the server has not yet
// acknowledged, so none is lost or reordered when Streamlit merges reruns, cuts one short or reconnects.

/**
 * `resets` dates the picture that the act was made on: see `PageState.resets` in ui/visit/session.py.
 * @typedef {{number: number, view: string, event: object, resets?: number}} Act
 */

export const PAUSE_MS = 300;

/** @param {(acts: Act[]) => void} send */
export function createOutbox(send) {
  /** @type {Act[]} */
  let acts = [];
  /** @type {{view: string, values: object, resets?: number, timer: ReturnType<typeof setTimeout>} | null} */
  let gathering = null;
  let latest = 0;

  /** @param {string} view @param {object} event @param {number} [resets] */
  function append(view, event, resets) {
    latest = Math.max(latest + 1, Date.now()); // rising across reloads too, in case the session outlives the page
    acts.push({ number: latest, view, event, resets });
    send([...acts]);
  }

  /** End the run of key presses that is being gathered, if there is one. */
  function flush() {
    if (!gathering) return;
    const { view, values, resets, timer } = gathering;
    clearTimeout(timer);
    gathering = null;
    append(view, { set: values }, resets);
  }

  return {
    flush,
    /** @param {string} view @param {object} event @param {number} [resets] */
    add(view, event, resets) {
      flush();
      append(view, event, resets);
      return latest;
    },
    /**
     * Values that keep coming from one view become one act.
     * @param {string} view @param {object} values @param {number} [resets]
     */
    gather(view, values, resets) {
      if (gathering?.view !== view) flush();
      clearTimeout(gathering?.timer);
      gathering = { view, values: { ...gathering?.values, ...values }, resets, timer: setTimeout(flush, PAUSE_MS) };
    },
    /** @param {number} number the server has done every act up to this one */
    acknowledge(number) {
      acts = acts.filter((act) => act.number > number);
    },
    /** Whether data that reflects acts up to `number` is older than this view. @param {string} view @param {number} number */
    isAhead: (view, number) => gathering?.view === view || acts.some((act) => act.view === view && act.number > number),
    /** @param {number} number */
    holds: (number) => acts.some((act) => act.number === number),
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
