// One sentence, once for each method. Pointing at a word marks it in every row.
import "./view.css";
import { leveller, ramp, themeOf } from "../colour.js";
import { ARROWS, el, isolated, markPainted, onWidthChange } from "../dom.js";

/**
 * @typedef {{title: string, note: string, scale: import("../colour.js").Scale, values: number[], texts: string[]}} Row
 * @typedef {object} Data
 * @property {string[]} labels
 * @property {number | null} boundary the first word of a second sentence
 * @property {Row[]} rows
 * @property {number | null} pinned
 * @property {Record<"title" | "hint" | "for" | "against" | "unsigned", string>} words
 * @property {string} shows
 */

/** @param {HTMLElement} root @param {Host} host @returns {View<Data>} */
export default function createWordEffects(root, host) {
  root.dataset.view = "word-effects";
  const rows = el("div", "al-effects", { role: "group", tabindex: 0 });
  const readout = el("p", "al-effects-readout", { "aria-live": "polite" });
  const key = el("div", "al-footer");
  root.append(rows, el("div", "al-effects-foot", {}, readout, key));
  /** @type {Data} */
  let data;
  /** @type {HTMLElement[][]} by row, then by word */
  let cells = [];
  let drawn = "";
  /** @type {number | null} */
  let marked = null;

  /** @param {number | null} index */
  function mark(index) {
    for (const row of cells) {
      row[marked ?? -1]?.classList.remove("al-effects-marked");
      row[index ?? -1]?.classList.add("al-effects-marked");
    }
    marked = index;
    if (index === null) return readout.replaceChildren(el("span", "al-muted", {}, data.words.hint));
    const values = data.rows.map((row) => ` · ${row.title} ${row.texts[index]}`);
    readout.replaceChildren(el("b", "", {}, isolated(data.labels[index])), ...values);
  }

  /** @param {number | null} index @param {Host["commit"]} commit */
  function pin(index, commit) {
    data.pinned = index;
    mark(index);
    commit({ word: index === null ? null : String(index) });
  }

  /** @param {Event} event */
  function wordUnder(event) {
    const cell = /** @type {HTMLElement} */ (event.target).closest("[data-word]");
    return cell ? Number(cell.getAttribute("data-word")) : null;
  }

  rows.onpointerover = (event) => mark(wordUnder(event) ?? data.pinned);
  rows.onpointerleave = () => mark(data.pinned);
  rows.onclick = (event) => pin(wordUnder(event) === data.pinned ? null : wordUnder(event), host.commit);
  rows.onkeydown = (event) => {
    if (event.key === "Escape" && data.pinned !== null) {
      event.preventDefault();
      return pin(null, host.commit);
    }
    const step = ARROWS[event.key]?.[1];
    if (!step) return;
    event.preventDefault();
    const next = Math.min(Math.max((data.pinned ?? -1) + step, 0), data.labels.length - 1);
    pin(next, host.commitSoon);
    cells[0][next].scrollIntoView({ block: "nearest" });
  };

  function draw() {
    const theme = themeOf(root);
    if (drawn !== `${data.shows} ${data.labels} ${theme.name}`) {
      drawn = `${data.shows} ${data.labels} ${theme.name}`;
      cells = data.rows.map((row) => wordsOf(data.labels, row, theme));
      rows.classList.toggle("al-effects-short", data.labels.join("  ").length < 70);
      rows.ariaLabel = data.words.title;
      rows.replaceChildren(...data.rows.map((row, i) => rowOf(row, cells[i], data.boundary)));
      const swatches = { for: theme.helps, against: theme.hinders, unsigned: ramp(theme, "weights").css[170] };
      key.replaceChildren(
        ...Object.entries(swatches).map(([name, colour]) => {
          const swatch = el("span", "al-swatch", { style: `background:${colour}` });
          return el("span", "al-legend", {}, swatch, data.words[/** @type {keyof typeof swatches} */ (name)]);
        }),
      );
    }
    mark(data.pinned);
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

/** @param {string[]} labels @param {Row} row @param {import("../colour.js").Theme} theme */
function wordsOf(labels, row, theme) {
  const [colours, level] = [ramp(theme, row.scale.scheme), leveller(row.scale)];
  return labels.map((label, index) => {
    const at = level(row.values[index]);
    const word = el("bdi", "", { style: `background:${colours.css[at]};color:${colours.text[at]}` }, label);
    const isSlight = Math.abs(row.values[index]) < row.scale.high / 10;
    const value = el("small", isSlight ? "al-effects-slight" : "", {}, row.texts[index]);
    return el("span", "al-effects-word", { "data-word": index }, word, value);
  });
}

/** @param {Row} row @param {HTMLElement[]} words @param {number | null} boundary */
function rowOf(row, words, boundary) {
  const name = el("div", "al-effects-name", {}, el("b", "", {}, row.title), el("small", "", {}, row.note));
  const sentence = el("div", "al-effects-sentence", {}, ...words);
  if (boundary) words[boundary]?.before(el("span", "al-effects-break"));
  return el("div", "al-effects-row", { role: "group", "aria-label": row.title }, name, sentence);
}
