// Painting a grid by pointer or keyboard. A stroke gives every cell it crosses the opposite of its first cell.
import { ARROWS, clamp } from "../dom.js";

/**
 * @typedef {[number, number]} Cell
 * @typedef {object} Canvas
 * @property {(cell: Cell) => boolean} begin returns what the cell holds
 * @property {(cells: Cell[], value: boolean) => void} paint
 * @property {() => void} end
 */

/** The cells on a straight line, so that a fast stroke leaves no gaps. @param {Cell} from @param {Cell} to */
export function cellsBetween(from, to) {
  const steps = Math.max(Math.abs(to[0] - from[0]), Math.abs(to[1] - from[1]), 1);
  /** @param {number} axis @param {number} step */
  const at = (axis, step) => Math.round(from[axis] + ((to[axis] - from[axis]) * step) / steps);
  return Array.from({ length: steps + 1 }, (_, step) => /** @type {Cell} */ ([at(0, step), at(1, step)]));
}

/** @param {EventTarget | null} node @returns {Cell | null} */
export function cellOf(node) {
  if (!(node instanceof HTMLElement && node.dataset.row)) return null;
  return [Number(node.dataset.row), Number(node.dataset.column)];
}

/** @param {HTMLTableElement} table @param {HTMLElement[][]} cells @param {Canvas} canvas */
export function listenForStrokes(table, cells, canvas) {
  /** @type {{last: Cell, value: boolean, isByKeys: boolean} | null} */
  let stroke = null;

  /** @param {Cell} cell @param {boolean} isByKeys */
  function begin(cell, isByKeys) {
    stroke = { last: cell, value: !canvas.begin(cell), isByKeys };
    extend(cell);
  }
  /** @param {Cell} cell */
  function extend(cell) {
    if (!stroke) return;
    canvas.paint(cellsBetween(stroke.last, cell), stroke.value);
    stroke.last = cell;
  }
  function end() {
    if (stroke) canvas.end();
    stroke = null;
  }
  /** @param {Cell} cell */
  function focus([row, column]) {
    for (const other of table.querySelectorAll("[tabindex='0']")) other.setAttribute("tabindex", "-1");
    cells[row][column].tabIndex = 0;
    cells[row][column].focus();
  }

  table.onpointerdown = (event) => {
    const cell = cellOf(event.target);
    if (!cell || event.button !== 0 || stroke) return;
    table.setPointerCapture(event.pointerId);
    focus(cell);
    begin(cell, false);
  };
  table.onpointermove = (event) => {
    if (!stroke || stroke.isByKeys || !event.isPrimary) return;
    const under = document.elementFromPoint(event.clientX, event.clientY);
    const cell = table.contains(under) ? cellOf(under) : null;
    if (cell) extend(cell);
  };
  table.onpointerup = table.onpointercancel = end;

  table.onkeydown = (event) => {
    const cell = cellOf(event.target);
    if (!cell) return;
    if (event.key in ARROWS) {
      const [down, right] = ARROWS[event.key];
      /** @type {Cell} */
      const next = [clamp(cell[0] + down, 0, cells.length - 1), clamp(cell[1] + right, 0, cells.length - 1)];
      if (event.shiftKey && !stroke) begin(cell, true);
      extend(next);
      focus(next);
    } else if (event.key === "Enter" || event.key === " ") {
      if (!stroke) begin(cell, true);
      end();
    } else return;
    event.preventDefault();
  };
  table.onkeyup = (event) => event.key === "Shift" && stroke?.isByKeys && end();
  table.addEventListener("focusout", ({ relatedTarget }) => {
    if (stroke?.isByKeys && !table.contains(/** @type {Node | null} */ (relatedTarget))) end();
  });
}
