// One matrix as a heatmap that zooms and pans.
import { ARROWS, clamp, el, place } from "../dom.js";
import { context, largeLabel, magnification, pointer } from "../shared/magnified.js";
import { fill } from "../shared/words.js";
import { paintAxes, paintCells } from "./paint.js";
import { around, isZoomed, towards } from "./zoom.js";

/** @import { Cell, Head, Zoom } from "./types.js" */

const LARGEST_CELL = 56;

/** @param {Head} head */
export function createHeatmap(head) {
  const canvas = el("canvas", "", { tabindex: 0, role: "application" });
  const marks = ["al-pinned-row", "al-selection", "al-band", "al-band"].map((name) => el("div", name));
  const node = el("div", "al-stage", {}, canvas, ...marks);
  const plot = { x: 0, y: 0, width: 0, height: 0, margin: 0, fontSize: 12 };
  /** @type {{x: number, y: number, from: Zoom, hasMoved: boolean} | undefined} */
  let drag;

  /** @param {MouseEvent} event @returns {Cell | null} */
  function cellAt(event) {
    const [x, y] = pointer(event, canvas);
    const { top, left, rows, columns } = head.zoom;
    const row = Math.floor(((y - plot.y) / plot.height) * rows);
    const column = Math.floor(((x - plot.x) / plot.width) * columns);
    if (row < 0 || row >= rows || column >= columns) return null;
    return { row: top + row, column: column < 0 ? null : left + column };
  }

  canvas.onpointerdown = (event) => {
    drag = { x: event.clientX, y: event.clientY, from: head.zoom, hasMoved: false };
    if (isZoomed(head)) canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = (event) => {
    const [dx, dy] = drag && event.buttons ? [event.clientX - drag.x, event.clientY - drag.y] : [0, 0];
    if (!drag || !isZoomed(head) || Math.hypot(dx, dy) < 4) return head.hover(cellAt(event));
    const { top, left, rows, columns } = drag.from;
    const [height, width] = [plot.height, plot.width].map((length) => length * magnification(canvas));
    const [down, across] = [Math.round((dy / height) * rows), Math.round((dx / width) * columns)];
    drag.hasMoved = true;
    head.look({ top: top - down, left: left - across, rows, columns });
  };
  canvas.onpointerleave = canvas.onblur = () => head.hover(null);
  canvas.onclick = (event) => {
    const cell = cellAt(event);
    if (cell && !drag?.hasMoved) head.pin(cell);
  };
  canvas.onwheel = (event) => {
    if (!head.data.zoom_name || (event.deltaY > 0 && !isZoomed(head))) return; // let the page scroll
    event.preventDefault();
    head.look(around(head, Math.exp(clamp(event.deltaY, -100, 100) / 500), cellAt(event)));
  };
  canvas.onkeydown = (event) => {
    const at = head.hovered ?? head.pinned ?? { row: 0, column: 0 };
    if (event.key in ARROWS) {
      const [down, right] = ARROWS[event.key];
      const [row, column] = [clamp(at.row + down, 0, head.n - 1), clamp((at.column ?? 0) + right, 0, head.m - 1)];
      const { rows, columns } = head.zoom;
      const top = clamp(head.zoom.top, row - rows + 1, row);
      head.look({ top, left: clamp(head.zoom.left, column - columns + 1, column), rows, columns });
      head.hover({ row, column });
    } else if (event.key === "Enter" || event.key === " ") head.pin(at);
    else if (head.data.zoom_name && "+=-".includes(event.key) && !event.ctrlKey && !event.metaKey) {
      head.look(towards(head, event.key === "-" ? 1 / 0.7 : 0.7, at));
    } else return;
    event.preventDefault();
  };

  /** Outline a cell; or, with no column or no row, a whole line. @param {HTMLElement} element @param {number | null} row @param {number | null} column */
  function mark(element, row, column) {
    const { top, left, rows, columns } = head.zoom;
    const [w, h] = [plot.width / columns, plot.height / rows];
    const [i, j] = [(row ?? top) - top, (column ?? left) - left];
    element.hidden = (row ?? column) === null || i < 0 || i >= rows || j < 0 || j >= columns;
    place(element, plot.x + j * w, plot.y + i * h, column === null ? plot.width : w, row === null ? plot.height : h);
  }

  return {
    node,
    plot: () => plot,
    /** Returns the size that it took. @param {number} width @param {number} tallest */
    draw(width, tallest) {
      const { data, theme, n, m } = head;
      const ruler = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
      const isLarge = width >= 400;
      Object.assign(plot, { fontSize: isLarge && n <= 20 ? largeLabel(canvas) : 12, margin: isLarge ? 26 : 14 });
      ruler.font = theme.font(plot.fontSize);
      /** @param {string[]} labels */
      const widest = (labels) => Math.max(...[...new Set(labels.slice(0, 200))].map((l) => ruler.measureText(l).width));
      plot.x = clamp(widest(data.room_for ?? data.rows.labels), 20, 84) + 24;
      plot.y = 0.8 * clamp(widest(data.room_for ?? data.columns.labels), 16, 72) + 30;
      const room = width - plot.x - plot.margin;
      plot.height = Math.min(tallest - plot.y, n * LARGEST_CELL, n === m ? room : Math.max((room * n) / m, n * 17));
      plot.width = n === m && data.companion !== "spectrogram" ? plot.height : Math.min(room, m * LARGEST_CELL);
      canvas.ariaLabel = fill(data.words.heatmap, { title: data.title, queries: n, keys: m });
      canvas.style.touchAction = isZoomed(head) ? "none" : "auto";
      const size = [Math.max(plot.x + plot.width + plot.margin, 120), Math.max(plot.y + plot.height + 2, 120)];
      const paper = context(canvas, size[0], size[1]);
      paintCells(paper, head, plot);
      paintAxes(paper, head, plot);
      return size;
    },
    drawFocus() {
      const { pinned, hovered } = head;
      mark(marks[0], pinned?.row ?? null, null);
      mark(marks[1], pinned?.column == null ? null : pinned.row, pinned?.column ?? null);
      mark(marks[2], hovered?.row ?? null, null);
      mark(marks[3], null, hovered?.column ?? null);
    },
  };
}
