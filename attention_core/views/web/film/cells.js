// A table of numbers whose cells change in place, with an outline that slides to the part being worked on.
import { leveller, ramp } from "../colour.js";
import { el, place } from "../dom.js";
import { boxOf } from "../shared/magnified.js";

/**
 * @typedef {Record<"id" | "title" | "note" | "role" | "row_role" | "column_role" | "masked_text", string>} Words
 * @typedef {object} Numbers
 * @property {string[]} rows
 * @property {string[]} [row_roles]
 * @property {string[]} columns
 * @property {[number, number]} room
 * @property {number} values
 * @property {number | null} faint
 * @property {number | null} digits
 * @property {boolean} compact
 * @property {import("../colour.js").Scale} scale
 * @property {[[number, number], [number, number]] | null} box rows and columns, each from and up to
 */

/** @param {number} value @param {number} digits */
export function rounded(value, digits) {
  const text = value.toFixed(digits);
  return Number(text) === 0 ? text.replace("-", "") : text.replace("-", "−");
}

export function createCells() {
  const caption = el("figcaption");
  const table = el("table");
  const outline = el("div", "al-film-box", { hidden: true });
  const frame = el("div", "al-film-grid", {}, table, outline);
  const node = el("figure", "al-film-cells", { "data-view": "matrices", "data-ready": true }, caption, frame);
  let size = "";

  /** @param {[number, number]} room */
  function build([height, width]) {
    /** @param {"th" | "td"} tag @param {Record<string, string>} attributes */
    const across = (tag, attributes) => Array.from({ length: width }, () => el(tag, "", attributes));
    const rows = Array.from({ length: height }, () =>
      el("tr", "", {}, el("th", "", { scope: "row" }), ...across("td", {})),
    );
    const head = el("tr", "", {}, el("td"), ...across("th", { scope: "col" }));
    table.replaceChildren(el("thead", "", {}, head), el("tbody", "", {}, ...rows));
    node.style.setProperty("--al-columns", String(width));
  }

  /** @param {Words & Numbers} part @param {import("./view.js").Scene} scene */
  function show(part, { numbers, theme }) {
    const { rows, columns, room, box } = part;
    if (size !== room.join()) build(room);
    size = room.join();
    const [colours, level] = [ramp(theme, part.scale.scheme), leveller(part.scale)];
    if (caption.textContent !== `${part.title} ${part.note}`) {
      caption.replaceChildren(el("b", `al-${part.role}`, {}, part.title), " ", el("span", "al-muted", {}, part.note));
    }
    table.dataset.id = part.id;
    table.setAttribute("aria-label", part.title);
    table.classList.toggle("al-film-compact", part.compact);
    const [head, ...body] = [...table.rows].map((row) => [...row.cells]);
    for (const [j, cell] of head.slice(1).entries()) write(cell, columns[j] ?? "", `al-${part.column_role}`);
    for (const [i, [name, ...cells]] of body.entries()) {
      write(name, rows[i] ?? "", `al-${part.row_roles?.[i] ?? part.row_role}`);
      for (const [j, cell] of cells.entries()) {
        const at = i * columns.length + j;
        const value = numbers[part.values + at];
        const isEmpty = i >= rows.length || j >= columns.length;
        const isFaint = part.faint !== null && numbers[part.faint + at] === 1;
        const isColoured = !isEmpty && !isFaint && Number.isFinite(value);
        if (isEmpty) write(cell, "", "al-film-faint");
        else if (!Number.isFinite(value)) write(cell, part.masked_text, "al-masked");
        else write(cell, rounded(value, part.digits ?? 2), isFaint ? "al-film-faint" : "");
        cell.style.background = isColoured ? colours.css[level(value)] : "";
        cell.style.color = isColoured ? colours.text[level(value)] : "";
        if (part.compact) cell.title = cell.textContent ?? "";
      }
    }
    if (!box) {
      outline.hidden = true;
      return;
    }
    const [[top, bottom], [left, right]] = box;
    const [origin, first, last] = [frame, body[top][left + 1], body[bottom - 1][right]].map(boxOf);
    place(outline, first.x - origin.x, first.y - origin.y, last.right - first.x, last.bottom - first.y);
    outline.hidden = false; // only now, or it would first slide in from the corner
  }

  return { node, show };
}

/** Text that has not changed is left alone, which spares the browser a layout.
 * @param {HTMLElement} cell @param {string} text @param {string} className */
function write(cell, text, className) {
  if (cell.textContent !== text) cell.textContent = text;
  if (cell.className !== className) cell.className = className;
}
