// A labelled slider that paints as it moves, and commits once when it is let go.
import { el } from "../dom.js";

/** @param {Host} host @param {string} name in the page's state @param {(value: number) => void} onMove */
export function createSlider(host, name, onMove) {
  const [title, shown] = [el("span"), el("b", "", { "aria-hidden": true })];
  const input = el("input", "", { type: "range", "data-name": name });
  /** @type {string | null} */
  let grabbedAt = null;
  input.onpointerdown = () => {
    grabbedAt = input.value;
    host.hold(true);
  };
  input.oninput = () => {
    onMove(input.valueAsNumber);
    if (grabbedAt === null) host.commitSoon({ [name]: input.value });
  };
  input.onpointerup = input.onpointercancel = () => {
    if (grabbedAt !== null && grabbedAt !== input.value) host.commit({ [name]: input.value });
    grabbedAt = null;
    host.hold(false);
  };
  return {
    node: el("label", "al-journey-slider", {}, title, input, shown),
    /** @param {string} label @param {number[]} range low, high and step @param {number} value @param {string} text */
    show(label, [min, max, step], value, text = String(value)) {
      Object.assign(input, { min, max, step, value, ariaValueText: text });
      [title.textContent, shown.textContent] = [label, text];
    },
  };
}
