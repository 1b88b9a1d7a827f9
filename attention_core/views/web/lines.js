// The same weights as lines from queries on the left to keys on the right. It follows the heatmap's zoom.
import { context, el, pointer, shortened } from "./dom.js";
import { labelled } from "./heatmap.js";

const MOST_LINES = 300;
const LINES_TOP = 22;

export function createLines(head) {
  const [base, focus] = [el("canvas", "", { "aria-hidden": true }), el("canvas", "al-over", { "aria-hidden": true })];
  const node = el("div", "al-stage", {}, base, focus);
  let width, height, margin;

  const yOf = (index, start, count) => LINES_TOP + ((index - start + 0.5) / count) * (height - LINES_TOP);
  function queryAt(event) {
    const { top, rows } = head.window;
    const row = Math.floor(((pointer(event, focus)[1] - LINES_TOP) / (height - LINES_TOP)) * rows);
    return row >= 0 && row < rows ? { row: top + row, column: null } : null;
  }
  focus.onpointermove = (event) => head.hover(queryAt(event));
  focus.onpointerleave = () => head.hover(null);
  focus.onclick = (event) => queryAt(event) && head.pin(queryAt(event));

  // The strongest cells of these rows, weakest first so that the strong are drawn on top.
  function strongest(firstRow, rowCount) {
    const { left, columns } = head.window;
    const { weights, scale } = head.data;
    let floor = scale.log ? scale.low : scale.high / 100;
    let cells = [];
    const prune = () => (cells = cells.sort((a, b) => weights[a] - weights[b]).slice(-MOST_LINES));
    for (let row = firstRow; row < firstRow + rowCount; row++) {
      for (let at = row * head.m + left, end = at + columns; at < end; at++) if (weights[at] > floor) cells.push(at);
      if (cells.length > 4 * MOST_LINES) floor = weights[prune()[0]];
    }
    return prune();
  }

  function paintLines(ctx, cells, opacity) {
    const { top, left, rows, columns } = head.window;
    ctx.strokeStyle = head.colours.css[200];
    for (const at of cells) {
      const strength = head.level(head.data.weights[at]) / 255;
      Object.assign(ctx, { globalAlpha: opacity * (0.08 + 0.92 * strength), lineWidth: rows > 60 ? 1 : 1 + 2.5 * strength });
      ctx.beginPath();
      ctx.moveTo(margin, yOf(Math.floor(at / head.m), top, rows));
      ctx.lineTo(width - margin, yOf(at % head.m, left, columns));
      ctx.stroke();
    }
    ctx.globalAlpha = 1;
  }

  function paintLabels(ctx, axis, start, count, x, align) {
    Object.assign(ctx, { font: head.theme.font(12), fillStyle: head.theme.ink(0.85), textAlign: align });
    for (const i of labelled(start, count, (height - LINES_TOP) / count / 13)) {
      ctx.fillText(shortened(ctx, axis.labels[i], margin - 8), x, yOf(i, start, count));
    }
  }

  return {
    node,
    draw(...size) {
      [width, height] = size;
      margin = Math.min(72, width * 0.29);
      const { data, theme, window: { top, left, rows, columns } } = head;
      const ctx = context(base, width, height);
      paintLines(ctx, strongest(top, rows), head.pinned ? 0.22 : 0.6);
      paintLabels(ctx, data.rows, top, rows, margin - 6, "right");
      paintLabels(ctx, data.columns, left, columns, width - margin + 6, "left");
      Object.assign(ctx, { font: theme.font(12, 600), fillStyle: theme.key });
      ctx.fillText("key", width - margin + 6, 7);
      Object.assign(ctx, { fillStyle: theme.query, textAlign: "right" });
      ctx.fillText("query", margin - 6, 7);
    },
    drawFocus() {
      const ctx = context(focus, width, height);
      const { top, rows } = head.window;
      const row = head.focusedRow();
      if (row == null || row < top || row >= top + rows) return;
      paintLines(ctx, strongest(row, 1), 1);
      ctx.fillStyle = head.theme.query;
      ctx.beginPath();
      ctx.arc(margin, yOf(row, top, rows), 3.5, 0, 2 * Math.PI);
      ctx.fill();
    },
  };
}
