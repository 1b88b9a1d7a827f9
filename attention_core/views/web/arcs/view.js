// Dependency arcs over a sentence. Where the words do not fit on a line, the sentence runs down the page.
import "./view.css";
import { el, markPainted, onWidthChange } from "../dom.js";
import { svg } from "../shared/svg.js";

/**
 * @typedef {object} Data
 * @property {string[]} labels
 * @property {{start: number, end: number, outcome: string, height: number}[]} bows
 * @property {Record<string, string>} outcomes
 * @property {string} description
 */

const TALLEST = 52;

/** @param {HTMLElement} root @returns {View<Data>} */
export default function createArcs(root) {
  root.dataset.view = "arcs";
  /** @type {Data} */
  let data;

  function draw() {
    const words = data.labels.map((label) => el("bdi", "", {}, label));
    const sheet = svg("svg");
    const stage = el("div", "al-arcs", { role: "img", "aria-label": data.description }, sheet, ...words);
    const keys = Object.entries(data.outcomes).map(([name, title]) => el("span", `al-arcs-${name}`, {}, `● ${title}`));
    root.replaceChildren(stage, el("div", "al-footer al-arcs-legend", {}, ...keys));
    const isDown = stage.scrollWidth > stage.clientWidth;
    stage.classList.toggle("al-arcs-down", isDown);

    /** Where a bow meets a word, moved `out` from it. @param {number} index @param {number} side @param {number} out */
    function point(index, side, out) {
      const { offsetLeft: x, offsetTop: y, offsetWidth: width, offsetHeight: height } = words[index];
      if (isDown) return [x + width / 2 - side * (width / 2 + out), y + height / 2];
      return [x + width / 2, y + height / 2 - side * (height / 2 + out)];
    }
    for (const { start, end, outcome, height } of data.bows) {
      const [side, out] = [Math.sign(height), Math.abs(height) * TALLEST];
      const [cx, cy] = point(end, side, 3);
      const d = `M${point(start, side, 0)}C${point(start, side, out)} ${point(end, side, out)} ${cx},${cy}`;
      sheet.append(svg("g", { class: `al-arcs-${outcome}` }, svg("path", { d }), svg("circle", { cx, cy, r: 4 })));
    }
    markPainted(root, data.description);
  }

  return {
    update(next) {
      data = next;
      draw();
    },
    destroy: onWidthChange(root, () => data && draw()),
  };
}
