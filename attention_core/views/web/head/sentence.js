// The text itself, with each key shaded by the weight that the focused query gives it.
import { ARROWS, el } from "../dom.js";
import { boxOf } from "../shared/magnified.js";

/** @import { Axis, Cell, Head } from "./types.js" */

/** @param {Head} head */
export function createSentence(head) {
  const node = el("div", "al-sentences");
  /** @type {Record<"queries" | "keys", HTMLElement[]>} */
  const tokens = { queries: [], keys: [] };
  /** What each key is painted with, so that only those that change are touched. @type {string[]} */
  let shades = [];
  let built = "";
  /** @type {number | null | undefined} */
  let shadedRow;
  /** @type {Cell | null} */
  let revealed = null;

  /** @param {Event} event */
  const rowOf = ({ target }) => tokens.queries.indexOf(/** @type {HTMLElement} */ (target));
  node.onpointerover = (event) => rowOf(event) >= 0 && head.hover({ row: rowOf(event), column: null });
  node.onpointerleave = () => head.hover(null);
  node.onclick = (event) => {
    if (rowOf(event) >= 0) head.pin({ row: rowOf(event), column: null });
  };
  node.onkeydown = (event) => {
    if (!(event.key in ARROWS) || rowOf(event) < 0) return;
    event.preventDefault();
    const row = rowOf(event) + ARROWS[event.key][0] + ARROWS[event.key][1];
    tokens.queries[row]?.focus();
    if (tokens.queries[row]) head.hover({ row, column: null });
  };

  /** @param {Axis} axis @param {"button" | "span"} tag @param {number} count @param {string} name */
  function strip(axis, tag, count, name) {
    const made = axis.labels.slice(0, count).map((label, i) => {
      const classes = `al-token ${axis.spaced[i] ? "al-spaced" : ""} ${i === axis.boundary ? "al-boundary" : ""}`;
      return el(tag, classes, tag === "button" ? { type: "button", tabindex: -1 } : {}, label);
    });
    const attributes = { role: "group", "aria-label": name, ...(tag === "span" && { tabindex: 0 }) };
    node.append(el("div", "al-sentence", attributes, ...made));
    return made;
  }

  /** @param {number | null} row */
  function shade(row) {
    tokens.keys.forEach((token, column) => {
      const value = row === null ? Number.NaN : head.data.weights[row * head.m + column];
      const level = head.level(value);
      const style = Number.isNaN(value)
        ? ""
        : `background:${head.colours.css[level]};color:${head.colours.text[level]}`;
      if (shades[column] !== style) token.style.cssText = shades[column] = style;
    });
  }

  return {
    node,
    draw() {
      const { rows, columns, is_self: isSelf, picture_grid: grid, first_key: firstKey, words } = head.data;
      shadedRow = undefined;
      const key = JSON.stringify([head.data.sentence, rows, columns, grid, words.queries]);
      if (key === built) return;
      [built, shades] = [key, []];
      node.replaceChildren();
      // Patches and frames are on the picture, so only the tokens before them are listed.
      const count = !head.data.sentence ? 0 : grid && isSelf ? firstKey : head.n;
      tokens.queries = count ? strip(rows, "button", count, words.queries) : [];
      tokens.keys = isSelf || !count ? tokens.queries : grid ? [] : strip(columns, "span", head.m, words.keys);
    },
    drawFocus() {
      const row = (head.hovered ?? head.pinned)?.row ?? null;
      if (row === shadedRow || !tokens.queries.length) return;
      shadedRow = row;
      if (!head.isSketch || row === null) shade(row);
      for (const token of node.querySelectorAll(".al-focused, button[tabindex='0']")) {
        token.classList.remove("al-focused");
        token.setAttribute("tabindex", "-1");
      }
      const focused = row === null ? undefined : tokens.queries[row];
      focused?.classList.add("al-focused");
      (focused ?? tokens.queries[0]).tabIndex = 0;
      if (focused && !head.hovered && head.pinned !== revealed) requestAnimationFrame(() => reveal(focused));
      revealed = head.pinned;
    },
  };
}

/** Scroll a long sentence to this token. scrollIntoView would move the page as well. @param {HTMLElement} token */
function reveal(token) {
  const strip = /** @type {HTMLElement} */ (token.parentElement);
  const [own, frame] = [boxOf(token), boxOf(strip)];
  if (own.top < frame.top || own.bottom > frame.bottom) strip.scrollTop += own.top - frame.top - 33;
}
