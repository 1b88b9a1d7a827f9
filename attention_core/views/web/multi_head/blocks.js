// The picture's parts. Whatever lies on the path of a word or a head names it in `data-paths`.
import { leveller, ramp } from "../colour.js";
import { el } from "../dom.js";
import { fitted, wordTable } from "../shared/word_table.js";

/**
 * @typedef {import("../colour.js").Theme} Theme
 * @typedef {{title: string, note: string, shape: string, rows: number[][], slices: number}} Block
 * @typedef {{title: string, note: string, weights: (number | null)[][], mixed: Block, about: string}} Head
 * @typedef {{node: HTMLElement, body: HTMLElement, rows: HTMLElement[]}} Part
 */

const signedLevel = leveller({ scheme: "signed", low: -2.5, high: 2.5 });

/** @param {string} label @param {string} path */
export const pathButton = (label, path) => el("button", "", { type: "button", "data-path": path }, label);

/**
 * A matrix as coloured strips, one for each word, cut into the heads' slices.
 * @param {Theme} theme @param {Block} block
 * @param {(row: number, slice: number) => string[]} pathsOf
 */
export function strips(theme, block, pathsOf) {
  const colours = ramp(theme, "signed").css;
  const size = block.rows[0].length / block.slices;
  const rows = block.rows.map((values, row) => {
    const slices = Array.from({ length: block.slices }, (_, slice) => {
      const stops = values
        .slice(slice * size, (slice + 1) * size)
        .map((value, i) => `${colours[signedLevel(value)]} ${(100 * i) / size}% ${(100 * (i + 1)) / size}%`);
      const style = `background:linear-gradient(90deg,${stops})`;
      return el("span", "", { "data-paths": pathsOf(row, slice).join(" "), style });
    });
    return el("div", "al-strip", {}, ...slices);
  });
  const label = `${block.title} ${block.shape}`;
  return { body: el("div", "al-strips", { role: "img", "aria-label": label }, ...rows), rows };
}

/**
 * The strips under their title and shape.
 * @param {Theme} theme @param {Block} block @param {string} role
 * @param {(row: number, slice: number) => string[]} pathsOf
 * @param {HTMLElement[]} [labels] one for each row
 * @returns {Part}
 */
export function blockPart(theme, block, role, pathsOf, labels) {
  const { body, rows } = strips(theme, block, pathsOf);
  const title = el("span", "", {}, el("b", `al-${role}`, {}, block.title), ` ${block.note}`);
  const caption = el("div", "al-block-title", {}, title, el("span", "al-shape", {}, block.shape));
  const beside = labels ? [el("div", "al-block-words", {}, ...labels)] : [];
  const card = el("div", "al-block", {}, caption, el("div", "al-block-body", {}, ...beside, body));
  return { node: card, body, rows };
}

/**
 * One head: its weights, and the values that they mix.
 * @param {Theme} theme @param {Head} head @param {number} index
 * @param {{queries: string[], keys: string[]}} words @param {number} cellWidth
 * @returns {Part}
 */
export function headPart(theme, head, index, { queries, keys }, cellWidth) {
  const colours = ramp(theme, "weights");
  const { table, rows, cells } = wordTable(`head${index}`, head.title, queries, keys);
  const mixed = strips(theme, head.mixed, () => []);
  table.rows[0].append(el("th", "al-value al-mixed", { scope: "col" }, head.mixed.title));
  head.weights.forEach((weights, i) => {
    rows[i].dataset.paths = `word-${i} head-${index}`;
    weights.forEach((weight, j) => {
      cells[i][j].textContent = weight === null ? "0" : fitted(weight, cellWidth);
      const level = Math.round(255 * (weight ?? 0));
      cells[i][j].className = weight === null ? "al-masked" : "al-weight";
      cells[i][j].style.cssText = `--al-own-shade:${colours.css[level]};--al-own-ink:${colours.text[level]}`;
    });
    for (const slice of mixed.rows[i].children) slice.removeAttribute("data-paths");
    Object.assign(mixed.rows[i], { role: "img", ariaLabel: head.mixed.rows[i].join(", ") });
    rows[i].append(el("td", "al-mixed", {}, mixed.rows[i]));
  });
  const note = el("span", "al-shape", {}, head.note);
  const caption = el("div", "al-block-title", {}, pathButton(head.title, `head-${index}`), note);
  const node = el("div", "al-block al-head", { "data-path": `head-${index}` }, caption, table);
  return { node, body: node, rows };
}
