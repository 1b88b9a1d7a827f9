// A whole run with no server behind it: one head, the grid, and their switches. standalone.py writes its data.
import { themeOf } from "../colour.js";
import { el } from "../dom.js";
import createGrid from "../grid/view.js";
import createHead from "../head/view.js";
import { ARRAY_TYPES } from "../payload.js";
import { canShow, controls } from "./controls.js";
import { gridData, headData, trimmed } from "./figures.js";
import { mountLooks } from "./looks.js";

/** @import { Saved, State } from "./types.js" */

const PAUSE_MS = 150;

/** @param {HTMLElement} root */
export function mountRun(root) {
  const saved = read(root);
  const state = { ...saved.start };
  const link = `run ${Math.random()}`; // a notebook may hold several
  const [switches, headRoot, gridRoot] = ["al al-controls", "al", "al"].map((name) => el("div", name));
  const note = el("p", "al al-muted");
  if (saved.looks) mountLooks(root, saved.looks);
  root.append(switches, el("div", "al-run-views", {}, headRoot, gridRoot), note);
  themeOf(root);
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  let pause;

  /** Returns whether there is another head to draw. @param {Record<string, string | null>} values */
  function take({ layer, head, ...others }) {
    for (const zoom of Object.values(others)) {
      const [top, left, rows, columns, n, m] = (zoom ?? "").split("_").map(Number);
      state.zoom = zoom ? { top, left, rows, columns, n, m } : null;
    }
    if (layer) Object.assign(state, { layer: Number(layer), head: Number(head) });
    return Boolean(layer);
  }
  /** @type {Host} */
  const host = {
    commit: (values) => take(values) && draw(),
    commitSoon(values) {
      if (!take(values)) return;
      clearTimeout(pause);
      pause = setTimeout(draw, PAUSE_MS);
    },
    emit(event) {
      const { row, column } = /** @type {Record<string, number | null>} */ (event);
      const { rows, columns } = trimmed(saved, state);
      state.token = row === null ? null : rows[row][0];
      state.key = column === null ? null : columns[column][0];
      grid.update(gridData(saved, state, link));
    },
    hold() {},
  };
  const [head, grid] = [createHead(headRoot, host), createGrid(gridRoot, host)];

  /** @param {Partial<State>} values */
  function change(values) {
    if (values.kind) {
      const [words, hide] = [...Object.keys(saved.stacks[values.kind].trims).sort()[0]].map((flag) => flag === "1");
      Object.assign(state, { layer: 0, head: 0, token: null, key: null, sort: "none", tint: "none", words, hide });
    }
    const before = { ...state };
    Object.assign(state, values);
    if (!trimmed(saved, state)) Object.assign(state, before); // hiding would leave nothing
    draw();
    switches
      .querySelector(`[name=${Object.keys(values)[0]}]`)
      ?.closest("label")
      ?.control?.focus();
  }

  function draw() {
    if (!canShow(saved, state, state.measure)) state.measure = "weights";
    switches.replaceChildren(...controls(saved, state, change));
    head.update(headData(saved, state, link));
    grid.update(gridData(saved, state, link));
    note.textContent = [...saved.notes, saved.stacks[state.kind].measures[state.measure].note].join(" ");
  }
  draw();
}

/** @param {HTMLElement} root @returns {Saved} */
function read(root) {
  const texts = root.querySelectorAll('script[type="text/plain"]');
  /** @type {Map<number, Float32Array | Uint8Array>} */
  const decoded = new Map();
  /** @param {{array: number, type: keyof typeof ARRAY_TYPES}} reference */
  function decode({ array, type }) {
    if (!decoded.has(array)) {
      const text = atob(texts[array].textContent ?? "");
      const bytes = new Uint8Array(text.length);
      for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
      decoded.set(array, new ARRAY_TYPES[type](bytes.buffer));
    }
    return decoded.get(array);
  }
  const header = root.querySelector('script[type="application/json"]')?.textContent ?? "";
  return JSON.parse(header, (_, value) => (value?.array === undefined ? value : () => decode(value)));
}
