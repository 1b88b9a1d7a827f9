// A classifier's surest errors. Each is a button that puts its text under the microscope above.
import "./view.css";
import { PARTS } from "../app/internals.js";
import { el, markPainted } from "../dom.js";

/**
 * @typedef {{text: string, verdict: string, state: Record<string, string | null>, is_open: boolean}} Mistake
 * @typedef {{title: string, mistakes: Mistake[], shows: string}} Data
 */

/** @param {HTMLElement} root @param {Host} host @returns {View<Data>} */
export default function createErrors(root, host) {
  root.dataset.view = "errors";
  const list = root.appendChild(el("ol", "al-errors"));

  /** @param {Mistake} mistake */
  function item({ text, verdict, state }) {
    const button = el("button", "", { type: "button" }, el("bdi", "", {}, text), el("small", "", {}, verdict));
    button.onclick = () => {
      host.commit(state);
      document.querySelector(PARTS.main)?.scrollTo({ top: 0 });
    };
    return el("li", "", {}, button);
  }

  return {
    update({ title, mistakes, shows }) {
      list.ariaLabel = title;
      if (root.dataset.shows !== shows) list.replaceChildren(...mistakes.map(item));
      list.querySelectorAll("button").forEach((button, i) => {
        button.ariaCurrent = String(mistakes[i].is_open);
      });
      markPainted(root, shows);
    },
  };
}
