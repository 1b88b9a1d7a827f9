// A text and its repeat, one above the other, with the loss at each token as a column.
import "./view.css";
import { el, markPainted } from "../dom.js";

/**
 * What figures/repeat_losses.py sends. A column is a token and its loss in each series.
 * @typedef {[string, number[]]} Column
 * @typedef {{title: string, halves: {title: string, columns: Column[]}[], series: [string, string][], shows: string}} Data
 */

/** @param {HTMLElement} root @returns {View<Data>} */
export default function createRepeatLosses(root) {
  root.dataset.view = "repeat-losses";
  root.classList.add("al-losses");
  return {
    update({ title, halves, series, shows }) {
      const largest = Math.max(1, ...halves.flatMap(({ columns }) => columns.flatMap(([, losses]) => losses)));
      /** @param {Column} column */
      function standing([label, losses]) {
        const bars = losses.map((loss, i) => {
          const bar = el("i", "", { style: `background:${series[i][1]};--al-share:${loss / largest}` });
          return el("span", "", { title: series[i][0] }, loss.toFixed(1), bar);
        });
        return el("li", "", {}, el("div", "", {}, ...bars), el("bdi", "", {}, label));
      }
      const keys = series.map(([name, colour]) =>
        el("span", "al-legend", {}, el("i", "al-swatch", { style: `background:${colour}` }), name),
      );
      root.replaceChildren(
        el("div", "al-footer", {}, el("b", "", {}, title), ...keys),
        ...halves.flatMap((half) => [
          el("p", "", {}, half.title),
          el("ol", "", { "aria-label": half.title }, ...half.columns.map(standing)),
        ]),
      );
      markPainted(root, shows);
    },
  };
}
