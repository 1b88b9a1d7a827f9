// Sentences with a query, and the key that it looks at, lit in their colours.
import "./view.css";
import { el, markPainted } from "../dom.js";

/**
 * @typedef {{pieces: [string, string][], weight: string, reading: string}} Pair
 * @typedef {{title: string, pairs: Pair[], roles: Record<string, string>, shows: string}} Data
 */

/** @param {string} text @param {string} role "query", "key", both or neither */
const lit = (text, role) => (role ? el("mark", "", { "data-role": role }, text) : text);

/** @param {HTMLElement} root @returns {View<Data>} */
export default function createLitPairs(root) {
  root.dataset.view = "lit-pairs";
  root.classList.add("al-lit");
  return {
    update({ title, pairs, roles, shows }) {
      const rows = pairs.map(({ pieces, weight, reading }) => {
        const sentence = el("bdi", "", {}, ...pieces.map(([text, role]) => lit(text, role)));
        return el("li", "", {}, el("b", "", {}, weight), sentence, el("small", "", {}, reading));
      });
      const keys = Object.entries(roles).map(([role, name]) => lit(name, role));
      root.replaceChildren(el("ol", "", { "aria-label": title }, ...rows), el("div", "al-footer", {}, ...keys));
      markPainted(root, shows);
    },
  };
}
