// The home page's list of pages: a row of cards for each question.
import { el } from "../dom.js";
import { svg } from "../shared/svg.js";
import { SKETCHES } from "./sketches.js";
import "./view.css";

/**
 * @typedef {{address: string, title: string, summary: string, sketch?: string, note?: string}} Card
 * @typedef {{title: string, hint: string, cards: Card[]}} Row
 */

/** @param {Card} card */
function cardOf({ address, title, summary, sketch, note }) {
  const picture = sketch ? [svg("svg", { viewBox: "0 0 160 80", "aria-hidden": "true" }, ...SKETCHES[sketch]())] : [];
  const words = el(
    "div",
    "",
    {},
    el("b", "", {}, title),
    note ? el("small", "", {}, note) : "",
    el("p", "", {}, summary),
  );
  return el("a", "", { href: address }, ...picture, words);
}

/** @param {Row} row */
function rowOf({ title, hint, cards }) {
  const heading = el("header", "", {}, el("h2", "", {}, title), el("p", "", {}, hint));
  return el("section", "", {}, heading, el("div", "al-cards", {}, ...cards.map(cardOf)));
}

/** @type {(root: HTMLElement) => View<{rows: Row[], is_teacher: boolean}>} */
export default (root) => {
  root.classList.add("al-directory");
  return {
    update({ rows, is_teacher }) {
      document.documentElement.toggleAttribute("data-newcomer", !is_teacher);
      if (!root.firstChild) root.append(...rows.map(rowOf));
      root.dataset.ready = "true";
    },
    // A change of language makes a new view before this one has gone.
    destroy: () => document.querySelector(".al-directory") || document.documentElement.removeAttribute("data-newcomer"),
  };
};
