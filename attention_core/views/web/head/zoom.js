// Which cells of a large matrix are in view.
import { clamp } from "../dom.js";

/** @import { Cell, Head, Zoom } from "./types.js" */

const FEWEST_CELLS = 8;

/** @param {{n: number, m: number}} size @returns {Zoom} */
export const whole = ({ n, m }) => ({ top: 0, left: 0, rows: n, columns: m });

/** @param {Pick<Head, "zoom" | "n" | "m">} head */
export const isZoomed = ({ zoom, n, m }) => zoom.rows < n || zoom.columns < m;

/** @param {Zoom} zoom @param {{n: number, m: number}} size @returns {Zoom} */
export function inside({ top, left, rows, columns }, { n, m }) {
  return { top: clamp(top, 0, n - rows), left: clamp(left, 0, m - columns), rows, columns };
}

/** @param {number} count @param {number} factor @param {number} total */
function resized(count, factor, total) {
  return clamp((factor < 1 ? Math.floor : Math.ceil)(count * factor), Math.min(FEWEST_CELLS, total), total);
}

/** Zoom so that the cell under the pointer stays under it. @param {Head} head @param {number} factor @param {Cell | null} cell */
export function around({ zoom, n, m }, factor, cell) {
  const [rows, columns] = [resized(zoom.rows, factor, n), resized(zoom.columns, factor, m)];
  const [row, column] = [cell?.row ?? zoom.top + zoom.rows / 2, cell?.column ?? zoom.left + zoom.columns / 2];
  const top = Math.round(row - ((row - zoom.top) * rows) / zoom.rows);
  return { top, left: Math.round(column - ((column - zoom.left) * columns) / zoom.columns), rows, columns };
}

/** Zoom to a cell, or to a query and what it looks at most. @param {Head} head @param {number} factor @param {Cell | null} cell */
export function towards(head, factor, cell) {
  const { rows, columns, ...corner } = around(head, factor, null);
  if (!cell) return { ...corner, rows, columns };
  const column = cell.column ?? strongestKeys(head, cell.row)[0] ?? Math.min(cell.row, head.m - 1);
  return { top: cell.row - (rows >> 1), left: column - (columns >> 1), rows, columns };
}

/** The keys that a query gives anything to, the strongest first. @param {Head} head @param {number} query */
export function strongestKeys({ data, m }, query) {
  const row = data.weights.subarray(query * m, (query + 1) * m);
  return [...row.keys()].filter((key) => row[key]).sort((a, b) => Math.abs(row[b]) - Math.abs(row[a]));
}

/** As `Zoom.parse` reads it. The size is there so that a zoom never applies to another matrix. @param {Head} head */
export function asText(head) {
  const { top, left, rows, columns } = head.zoom;
  return isZoomed(head) ? [top, left, rows, columns, head.n, head.m].join("_") : null;
}
