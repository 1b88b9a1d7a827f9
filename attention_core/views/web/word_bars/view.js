// Lists of words side by side, each with a bar for its signed effect, on one scale.
import { el, format, markPainted } from "../dom.js";
import "./view.css";

/** @typedef {{lists: {title: string, rows: [string, number][]}[], shows: string}} WordBars */

/** @param {HTMLElement} root @returns {View<WordBars>} */
export default function (root) {
  root.classList.add("al-word-bars");
  root.dataset.view = "word-bars";
  return {
    update({ lists, shows }) {
      const largest = Math.max(1e-9, ...lists.flatMap(({ rows }) => rows.map(([, effect]) => Math.abs(effect))));
      /** @param {[string, number]} row */
      function line([label, effect]) {
        const cell = el(
          "td",
          effect < 0 ? "al-word-down" : "",
          {},
          (effect > 0 ? "+" : "") + format(effect, largest < 0.1 ? 3 : 2),
        );
        cell.style.setProperty("--al-share", `${(100 * Math.abs(effect)) / largest}%`);
        return el("tr", "", {}, el("th", "", { scope: "row", title: label }, el("bdi", "", {}, label)), cell);
      }
      root.replaceChildren(
        ...lists.map(({ title, rows }) =>
          el("table", "", {}, el("caption", "", {}, title), el("tbody", "", {}, ...rows.map(line))),
        ),
      );
      markPainted(root, shows);
    },
  };
}
