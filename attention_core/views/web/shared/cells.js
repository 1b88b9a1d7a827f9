// A matrix with its numbers written in, repainted in place so that it can follow a drag.
import { leveller, ramp } from "../colour.js";
import { ARROWS, el } from "../dom.js";
import { boxOf } from "./magnified.js";
import { number } from "./numbers.js";
import "./cells.css";

/**
 * @typedef {{table: string, row: number, column: number}} Place
 * @typedef {{table: string, row?: number, column?: number}} Region a cell, a whole row or a whole column
 * @typedef {object} Content
 * @property {string[]} caption the title, and how the matrix is made
 * @property {number[][]} values -Infinity is masked
 * @property {string[] | null} rows null: numbered dimensions
 * @property {string[] | null} columns
 * @property {{title?: string, rows?: string, columns?: string}} roles
 * @property {import("../colour.js").Scale} [scale] left out: signed, and pale enough that the numbers come first
 * @property {string} [maskedText]
 * @property {boolean} [isCompact] colour only; pointing gives the number
 */

/** @param {number[][]} values @returns {import("../colour.js").Scale} */
export function signedScale(values, paleness = 1.8) {
  const largest = values.flat().reduce((most, x) => (Number.isFinite(x) ? Math.max(most, Math.abs(x)) : most), 0);
  return { scheme: "signed", low: -paleness * (largest || 1), high: paleness * (largest || 1) };
}

/** @type {import("../colour.js").Scale} */
export const UNIT = { scheme: "weights", low: 0, high: 1 };

/** @param {string} id @param {{onPoint(place: Place | null): void, onChoose(place: Place): void} | null} handlers */
export function createCells(id, handlers = null) {
  const table = el("table", "", { "data-id": id, ...(handlers && { role: "grid" }) });
  const caption = el("figcaption");
  const scroller = el("div", "al-scroll", handlers ? {} : { tabindex: 0 }, table);
  const node = el("figure", "al-cells", { "data-table": id }, caption, scroller);
  /** @type {HTMLTableCellElement[][]} */
  let cells = [];
  /** @type {string[][]} what each cell was last painted as */
  let painted = [];
  /** @type {Record<string, HTMLElement[]>} */
  let marked = {};
  /** @type {HTMLElement} the one cell that Tab reaches */
  let anchor;
  let built = "";

  if (handlers) {
    /** @param {Event} event */
    const placeOf = ({ target }) => {
      const { row, column } = /** @type {HTMLElement} */ (target).closest("td")?.dataset ?? {};
      return row && column ? { table: id, row: +row, column: +column } : null;
    };
    table.onpointerover = (event) => handlers.onPoint(placeOf(event));
    table.onpointerleave = () => handlers.onPoint(null);
    table.onclick = (event) => {
      const place = placeOf(event);
      if (place) handlers.onChoose(place);
    };
    table.onkeydown = (event) => {
      const place = placeOf(event);
      const [down, right] = ["Enter", " "].includes(event.key) ? [0, 0] : (ARROWS[event.key] ?? []);
      if (!place || down === undefined) return;
      event.preventDefault();
      const next = cells[place.row + down]?.[place.column + right];
      next?.focus();
      next?.click();
    };
  }

  /** @param {Content} content */
  function build({ values, rows, columns, roles, caption: [title, note], isCompact }) {
    /** @param {string[] | null} labels @param {number} i @param {string | undefined} role @param {string} scope */
    function heading(labels, i, role, scope) {
      const label = labels?.[i] ?? String(i + 1);
      return el("th", `al-${labels ? role : "muted"}`, { scope, title: label }, el("bdi", "", {}, label));
    }
    const selectable = handlers ? { role: "gridcell", tabindex: -1 } : null;
    cells = values.map((each, i) =>
      each.map((_, j) => el("td", "", { "data-row": i, "data-column": j, ...selectable })),
    );
    [painted, marked, anchor] = [values.map(() => []), {}, cells[0][0]];
    if (handlers) anchor.tabIndex = 0;
    const head = el("tr", "", {}, el("td"), ...values[0].map((_, j) => heading(columns, j, roles.columns, "col")));
    const body = cells.map((each, i) => el("tr", "", {}, heading(rows, i, roles.rows, "row"), ...each));
    table.replaceChildren(el("thead", "", {}, head), el("tbody", "", {}, ...body));
    Object.assign(table, { ariaLabel: title, className: isCompact ? "al-compact" : "" });
    caption.replaceChildren(el("b", `al-${roles.title}`, {}, title), " ", el("span", "al-muted", {}, note));
  }

  /** @param {Content} content @param {import("../colour.js").Theme} theme */
  function show(content, theme) {
    const { values, scale = signedScale(values, content.isCompact ? 1 : 3), maskedText = "−∞" } = content;
    const shape = JSON.stringify([values.length, values[0].length, content.rows, content.columns, content.caption]);
    if (shape !== built) build(content);
    built = shape;
    const [colours, level] = [ramp(theme, scale.scheme), leveller(scale)];
    for (const [i, row] of values.entries()) {
      for (const [j, value] of row.entries()) {
        const [cell, isMasked, shade] = [cells[i][j], value === -Infinity, level(value)];
        const look = `${value} ${colours.css[shade]}`;
        if (painted[i][j] === look) continue;
        painted[i][j] = look;
        cell.textContent = cell.title = isMasked ? maskedText : number(value);
        cell.style.cssText = isMasked ? "" : `background:${colours.css[shade]};color:${colours.text[shade]}`;
        cell.classList.toggle("al-masked", isMasked);
      }
    }
  }

  /** Give a class to the cells of these regions that lie in this matrix, and to no other. @param {string} name @param {Region[]} regions */
  function mark(name, regions) {
    for (const cell of marked[name] ?? []) cell.classList.remove(name);
    marked[name] = regions
      .filter((region) => region.table === id)
      .flatMap(({ row, column }) =>
        (row === undefined ? cells : [cells[row] ?? []]).flatMap((each) =>
          column === undefined ? each : (each[column] ?? []),
        ),
      );
    for (const cell of marked[name]) cell.classList.add(name);
  }

  /** @param {Place | null} place */
  function select(place) {
    const cell = place?.table === id ? cells[place.row]?.[place.column] : null;
    if (built) anchor.ariaSelected = null;
    if (!cell) return;
    anchor.tabIndex = -1;
    anchor = Object.assign(cell, { tabIndex: 0, ariaSelected: "true" });
  }

  /** Scroll a large matrix, but never the page, to a region. @param {Region[]} regions */
  function reveal(regions) {
    const region = regions.find((each) => each.table === id);
    const cell = region && cells[region.row ?? 0]?.[region.column ?? 0];
    if (!cell || cells.length * cells[0].length <= 16) return;
    const [box, frame] = [boxOf(cell), boxOf(scroller)];
    if (box.top < frame.top + 24 || box.bottom > frame.bottom) scroller.scrollTop += box.top - frame.top - 60;
    if (box.left < frame.left + 48 || box.right > frame.right) scroller.scrollLeft += box.left - frame.left - 70;
  }
  return { node, show, mark, select, reveal };
}
