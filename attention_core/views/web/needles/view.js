// The needle in its text, and beneath it a grid of trials: a row for each length, a column for each depth.
import "./view.css";
import { legend, leveller, ramp, themeOf } from "../colour.js";
import { el, markPainted, onWidthChange } from "../dom.js";

/**
 * @typedef {object} Data
 * @property {string} title
 * @property {[string, string, string, string]} story before the needle, the needle, after it, and the question
 * @property {string[]} rows
 * @property {string[]} columns
 * @property {number[]} depths
 * @property {{value: number | null, mark: string, text: string}[][]} cells
 * @property {import("../colour.js").Scale} scale
 * @property {Record<"length" | "depth" | "key" | "chance", string>} words
 * @property {string} shows
 */

/** @param {HTMLElement} root @returns {View<Data>} */
export default function createNeedles(root) {
  root.dataset.view = "needles";
  /** @type {Data} */
  let data;

  function draw() {
    const [theme, [before, needle, after, question]] = [themeOf(root), data.story];
    const [colours, level] = [ramp(theme, data.scale.scheme), leveller(data.scale)];
    const depths = data.columns.map((label, at) => {
      const strip = el("span", "al-needles-strip", {}, el("i", "", { style: `left:${100 * data.depths[at]}%` }));
      return el("th", "", { scope: "col" }, label, strip);
    });
    const rows = data.cells.map((cells, at) => {
      const trials = cells.map(({ value, mark, text }) => {
        const style =
          value === null ? "" : `background:${colours.css[level(value)]};color:${colours.text[level(value)]}`;
        return el("td", "", { style }, el("b", "", {}, mark), text);
      });
      return el("tr", "", {}, el("th", "", { scope: "row" }, data.rows[at]), ...trials);
    });
    const heading = el(
      "thead",
      "",
      {},
      el(
        "tr",
        "",
        {},
        el("th", "al-needles-corner", { rowspan: 2 }, data.words.length),
        el("th", "", { colspan: depths.length }, data.words.depth),
      ),
      el("tr", "", {}, ...depths),
    );
    root.replaceChildren(
      el(
        "p",
        "al-needles-story",
        { dir: "auto" },
        before,
        el("mark", "", {}, needle),
        after,
        el("b", "", {}, question),
      ),
      el("table", "al-needles", { "aria-label": data.title }, heading, el("tbody", "", {}, ...rows)),
      el("div", "al-footer", {}, data.words.key, legend(theme, data.scale, data.words.chance)),
    );
    markPainted(root, data.shows);
  }

  return {
    update(next) {
      data = next;
      draw();
    },
    destroy: onWidthChange(root, () => data && draw()),
  };
}
