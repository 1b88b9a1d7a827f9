// Scores as bars from zero, with rings for what each is compared with.
import "./view.css";
import { el, markPainted } from "../dom.js";

/**
 * @typedef {object} Bar
 * @property {string} label
 * @property {string} ending
 * @property {string} versus
 * @property {number} value
 * @property {string} text
 * @property {number[]} marks
 * @property {string[]} mark_texts
 * @property {boolean} is_muted
 * @typedef {{title: string, bars: Bar[], ends: number[], bar_title: string, mark_title: string, shows: string}} Data
 */

/** @param {HTMLElement} root @returns {View<Data>} */
export default function createBars(root) {
  root.dataset.view = "bars";
  root.classList.add("al-bars");
  return {
    update(data) {
      const [low, high] = data.ends;
      const at = (/** @type {number} */ value) => (100 * (value - low)) / (high - low);
      const rows = data.bars.map((bar) => {
        const [from, to] = [at(Math.min(bar.value, 0)), at(Math.max(bar.value, 0))];
        const look = bar.is_muted ? "al-bars-muted" : bar.value < 0 ? "al-bars-negative" : "";
        const track = el(
          "span",
          "al-bars-track",
          bar.marks.length ? { role: "img", title: `${data.mark_title}: ${bar.mark_texts.join(", ")}` } : {},
          el("i", "al-bars-zero", { style: `left:${at(0)}%` }),
          el("i", `al-bars-bar ${look}`, { style: `left:${from}%;width:${to - from}%` }),
          ...bar.marks.map((mark) => el("i", "al-bars-mark", { style: `left:${at(mark)}%` })),
        );
        const label = el(
          "span",
          "al-bars-label",
          {},
          el("bdi", "", {}, bar.label),
          " ",
          el("span", "al-bars-tags", {}, el("bdi", "al-accent", {}, bar.ending), el("bdi", "al-muted", {}, bar.versus)),
        );
        return el("li", "", {}, label, track, el("b", "", {}, bar.text));
      });
      const keys = [el("span", "al-accent", {}, `■ ${data.bar_title}`), data.mark_title && `○ ${data.mark_title}`];
      root.replaceChildren(
        el("ul", "", { "aria-label": data.title, tabindex: 0 }, ...rows),
        el("div", "al-footer", {}, ...keys),
      );
      markPainted(root, data.shows);
    },
  };
}
