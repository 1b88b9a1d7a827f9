// The parts that wrote a query and a key, as bars from zero. A head is a button that opens it, and a trail leads back.
import "./view.css";
import { el, markPainted } from "../dom.js";

/**
 * What figures/score_sources.py sends.
 * @typedef {Record<string, string | null> | null} Opens
 * @typedef {{name: string, effect: number, opens: Opens, hint: string}} Source
 * @typedef {{role: string, title: string, sources: Source[]}} Side
 * @typedef {{sides: Side[], trail: {name: string, opens: Opens}[], words: Record<string, string>, shows: string}} Data
 */

const signed = (/** @type {number} */ value) => (value < 0 ? "−" : "+") + Math.abs(value).toFixed(2);

/** @param {HTMLElement} root @param {Host} host @returns {View<Data>} */
export default function createScoreSources(root, host) {
  root.dataset.view = "score-sources";
  root.classList.add("al-sources");
  root.tabIndex = -1;

  /** @param {string} name @param {Opens} opens @param {string} hint */
  function named(name, opens, hint = "") {
    if (!opens) return el("bdi", "", {}, name);
    const button = el("button", "", { type: "button", ...(hint && { title: hint }) }, el("bdi", "", {}, name));
    button.addEventListener("click", () => {
      root.focus({ preventScroll: true }); // the button is about to go, and the keyboard's place must not go with it
      host.commit(opens);
    });
    return button;
  }

  /** @param {Side} side @param {(value: number) => number} at @param {string} totalName */
  function list({ role, title, sources }, at, totalName) {
    const rows = sources.map(({ name, effect, opens, hint }) => {
      const [from, to] = [at(Math.min(effect, 0)), at(Math.max(effect, 0))];
      const bar = el("i", effect < 0 ? "al-sources-down" : "al-sources-up", {
        style: `left:${from}%;width:${to - from}%`,
      });
      const track = el("span", "al-sources-track", {}, el("i", "al-sources-zero", { style: `left:${at(0)}%` }), bar);
      return el("li", "", {}, named(name, opens, hint), track, el("b", "", {}, signed(effect)));
    });
    const sum = sources.reduce((total, { effect }) => total + effect, 0);
    const total = el(
      "li",
      "al-sources-total",
      {},
      el("span", "", {}, totalName),
      el("span"),
      el("b", "", {}, signed(sum)),
    );
    const heading = el("p", `al-${role}`, {}, title);
    return el("section", "", { "data-side": role }, heading, el("ul", "", { "aria-label": title }, ...rows, total));
  }

  return {
    update({ sides, trail, words, shows }) {
      const effects = sides.flatMap(({ sources }) => sources.map(({ effect }) => effect));
      const [low, high] = [Math.min(0, ...effects), Math.max(1e-3, ...effects)];
      const at = (/** @type {number} */ value) => (100 * (value - low)) / (high - low);
      const crumbs = trail.map(({ name, opens }) =>
        el("li", "", opens ? {} : { "aria-current": "step" }, named(name, opens)),
      );
      root.replaceChildren(
        ...(crumbs.length ? [el("nav", "", { "aria-label": words.trail }, el("ol", "", {}, ...crumbs))] : []),
        ...sides.map((side) => list(side, at, words.total)),
      );
      markPainted(root, shows);
    },
  };
}
