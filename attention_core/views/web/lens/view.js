// The logit lens as a table: the likeliest answer after each layer, at each token. A cell chooses its layer and token.
import { ramp, themeOf } from "../colour.js";
import { ARROWS, el, isolated, markPainted } from "../dom.js";
import { fill } from "../shared/words.js";
import "./view.css";

/**
 * @typedef {object} Lens
 * @property {string} title
 * @property {string[]} tokens
 * @property {number[]} positions
 * @property {string[][]} labels (layers, positions)
 * @property {number[][]} probabilities
 * @property {boolean[][]} is_final whether that is already the last layer's answer
 * @property {[number, number]} selected layer and column
 * @property {Record<"layer" | "cell", string>} words
 * @property {string} shows
 */

/** @param {HTMLElement} root @param {Host} host @returns {View<Lens>} */
export default function (root, host) {
  const table = el("table", "", { role: "grid", "data-id": "lens" });
  const scroller = el("div", "al-lens", {}, table);
  root.append(scroller);
  root.dataset.view = "lens";
  /** @type {HTMLElement[][]} */
  let cells = [];
  let built = "";

  /** @param {number} layer @param {number} column */
  function select(layer, column) {
    for (const cell of cells.flat()) {
      const isChosen = cell === cells[layer][column];
      Object.assign(cell, { ariaSelected: String(isChosen), tabIndex: isChosen ? 0 : -1 });
    }
  }

  /** @param {Lens} lens @param {number} layer @param {number} column @param {import("../colour.js").Ramp} colours */
  function createCell(lens, layer, column, colours) {
    const [label, probability] = [lens.labels[layer][column], lens.probabilities[layer][column]];
    const [percent, level] = [Math.round(100 * probability), Math.round(255 * probability)];
    const title = fill(lens.words.cell, {
      layer,
      token: isolated(lens.tokens[column]),
      answer: isolated(label),
      percent,
    });
    const attributes = { role: "gridcell", title, "aria-label": title };
    const cell = el("td", lens.is_final[layer][column] ? "al-lens-final" : "", attributes, el("bdi", "", {}, label));
    Object.assign(cell.style, { background: colours.css[level], color: colours.text[level] });
    cell.onclick = () => {
      select(layer, column);
      cell.focus();
      host.commitSoon({ layer: String(layer), token: String(lens.positions[column]) });
    };
    cell.onkeydown = (event) => {
      if (!(event.key in ARROWS)) return;
      event.preventDefault();
      cells[layer + ARROWS[event.key][0]]?.[column + ARROWS[event.key][1]]?.click();
    };
    return cell;
  }

  /** @param {Lens} lens @param {import("../colour.js").Ramp} colours */
  function build(lens, colours) {
    cells = lens.labels.map((row, layer) => row.map((_, column) => createCell(lens, layer, column, colours)));
    const top = [lens.words.layer, ...lens.tokens].map((text) =>
      el("th", "", { scope: "col" }, el("bdi", "", {}, text)),
    );
    const rows = cells.map((row, layer) => el("tr", "", {}, el("th", "", { scope: "row" }, String(layer)), ...row));
    table.ariaLabel = lens.title;
    table.replaceChildren(el("thead", "", {}, el("tr", "", {}, ...top)), el("tbody", "", {}, ...rows));
    const { offsetLeft, offsetWidth } = cells[0][lens.selected[1]];
    scroller.scrollLeft = offsetLeft + 2 * offsetWidth - scroller.clientWidth;
  }

  return {
    update(lens) {
      const theme = themeOf(root);
      if (built !== lens.shows + theme.name) build(lens, ramp(theme, "weights"));
      built = lens.shows + theme.name;
      select(...lens.selected);
      markPainted(root, lens.shows);
    },
  };
}
