// The empty frame of a table of queries by keys, for views that repaint its cells in place.
import { el } from "../dom.js";

/** @param {string} id @param {string} title @param {string[]} queries @param {string[]} keys */
export function wordTable(id, title, queries, keys) {
  /** @param {string} word @param {string} role @param {string} scope */
  const heading = (word, role, scope) => el("th", `al-${role}`, { scope, title: word }, el("bdi", "", {}, word));
  const cells = queries.map((_, i) => keys.map((_, j) => el("td", "", { "data-row": i, "data-column": j })));
  const rows = queries.map((word, i) => el("tr", "", {}, heading(word, "query", "row"), ...cells[i]));
  const head = el("thead", "", {}, el("tr", "", {}, el("td"), ...keys.map((word) => heading(word, "key", "col"))));
  const table = el("table", "", { "data-id": id, "aria-label": title }, head, el("tbody", "", {}, ...rows));
  return { table, rows, cells };
}

/** As many digits as a cell of this width can hold. @param {number} value @param {number} width in pixels */
export function fitted(value, width, digits = 3) {
  if (Math.abs(value) >= 1000) return value.toExponential(0).replace("+", "").replace("-", "−");
  const text = value.toFixed(width >= 48 ? digits : Math.abs(value) >= 0.995 ? 1 : 2).replace(/^-(?=[0.]*$)/, "");
  return (width >= 48 ? text : text.replace(/^(-?)0\./, "$1.")).replace("-", "−");
}
