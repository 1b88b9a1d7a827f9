// The same weights as lines from queries on the left to keys on the right. It follows the heatmap's zoom.
import { el, shortened } from "../dom.js";
import { context, largeLabel, pointer } from "../shared/magnified.js";
import { labelled, pinnedWords } from "./labels.js";

/** @import { Axis, Head } from "./types.js" */

const TOP = 22;

/** The cells of these rows that get a line, weakest first. `HeadFigure.line_cells` is the same rule.
 * @param {Pick<Head, "data" | "m" | "zoom">} head @param {number} firstRow @param {number} rowCount */
export function lineCells({ data, m, zoom: { left, columns } }, firstRow, rowCount) {
  const { weights, most_lines: most } = data;
  let floor = data.scale.high * data.faintest_line;
  /** @type {number[]} */
  let cells = [];
  const strongest = () => cells.sort((a, b) => weights[a] - weights[b]).slice(-most);
  for (let row = firstRow; row < firstRow + rowCount; row++) {
    for (let at = row * m + left, end = at + columns; at < end; at++) if (weights[at] > floor) cells.push(at);
    if (cells.length > 4 * most) {
      cells = strongest();
      floor = weights[cells[0]];
    }
  }
  return strongest();
}

/** @param {Head} head */
export function createLines(head) {
  const [base, focus] = ["", "al-over"].map((name) => el("canvas", name, { "aria-hidden": true }));
  const node = el("div", "al-stage", {}, base, focus);
  let [width, height, margin] = [0, 0, 0];

  /** @param {number} index @param {number} start @param {number} count */
  const yOf = (index, start, count) => TOP + ((index - start + 0.5) / count) * (height - TOP);
  /** @param {MouseEvent} event */
  function queryAt(event) {
    const { top, rows } = head.zoom;
    const row = Math.floor(((pointer(event, focus)[1] - TOP) / (height - TOP)) * rows);
    return row >= 0 && row < rows ? { row: top + row, column: null } : null;
  }
  focus.onpointermove = (event) => head.hover(queryAt(event));
  focus.onpointerleave = () => head.hover(null);
  focus.onclick = (event) => {
    const query = queryAt(event);
    if (query) head.pin(query);
  };

  /** @param {CanvasRenderingContext2D} ctx @param {number} firstRow @param {number} rowCount @param {number} opacity */
  function paintLines(ctx, firstRow, rowCount, opacity) {
    if (head.isSketch) return;
    const { top, left, rows, columns } = head.zoom;
    ctx.strokeStyle = head.colours.css[200];
    for (const at of lineCells(head, firstRow, rowCount)) {
      const strength = head.level(head.data.weights[at]) / 255;
      ctx.globalAlpha = opacity * (0.08 + 0.92 * strength);
      ctx.lineWidth = rows > 60 ? 1 : 1 + 3 * strength;
      ctx.beginPath();
      ctx.moveTo(margin, yOf(Math.floor(at / head.m), top, rows));
      ctx.lineTo(width - margin, yOf(at % head.m, left, columns));
      ctx.stroke();
    }
    ctx.globalAlpha = 1;
  }

  /** @param {CanvasRenderingContext2D} ctx @param {Axis} axis @param {number} start @param {number} count @param {"query" | "key"} role */
  function paintSide(ctx, axis, start, count, role) {
    const [x, textAlign] = role === "query" ? [margin - 6, "right"] : [width - margin + 6, "left"];
    const pitch = (height - TOP) / count;
    const { positions, fontSize } = labelled(
      { start, count, pitch },
      pitch >= 18 ? largeLabel(base) : 12,
      pinnedWords(head)[role],
    );
    Object.assign(ctx, { font: head.theme.font(fontSize), fillStyle: head.theme.ink(0.85), textAlign });
    for (const i of positions) {
      ctx.fillText(shortened(ctx, axis.labels[i], margin - 8), x, yOf(i, start, count));
    }
    if (axis.boundary !== null && axis.boundary > start && axis.boundary < start + count) {
      const y = yOf(axis.boundary - 0.5, start, count);
      for (let dash = 0; dash < margin - 6; dash += 7) ctx.fillRect(role === "query" ? dash : x + dash, y, 4, 1);
    }
    Object.assign(ctx, { font: head.theme.font(12, 600), fillStyle: head.theme[role] });
    ctx.fillText(head.data.words[role], x, 7);
  }

  return {
    node,
    /** @param {number} across @param {number} down */
    draw(across, down) {
      [width, height, margin] = [across, down, Math.min(76, across * 0.29)];
      const { top, left, rows, columns } = head.zoom;
      const ctx = context(base, width, height);
      paintLines(ctx, top, rows, head.pinned ? 0.22 : 0.6);
      paintSide(ctx, head.data.rows, top, rows, "query");
      paintSide(ctx, head.data.columns, left, columns, "key");
    },
    drawFocus() {
      const ctx = context(focus, width, height);
      const { top, rows } = head.zoom;
      const row = (head.hovered ?? head.pinned)?.row ?? -1;
      if (row < top || row >= top + rows) return;
      paintLines(ctx, row, 1, 1);
      ctx.fillStyle = head.theme.query;
      ctx.beginPath();
      ctx.arc(margin, yOf(row, top, rows), 3.5, 0, 2 * Math.PI);
      ctx.fill();
    },
  };
}
