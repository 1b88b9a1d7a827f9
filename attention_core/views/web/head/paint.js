// The cells and the axes of a heatmap. Only the cells in view are drawn.
import { stripes } from "../colour.js";
import { imageCanvas, shortened } from "../dom.js";
import { labelled, pinnedWords } from "./labels.js";

/** @import { Head } from "./types.js" */
/** @typedef {{x: number, y: number, width: number, height: number, margin: number, fontSize: number}} Plot */

/** With more cells than pixels, each pixel takes its strongest cell, so that thin lines survive. @param {Head} head @param {number} width @param {number} height */
function pooled({ data: { weights }, m, zoom: { top, left, rows, columns } }, width, height) {
  const strongest = new Float32Array(width * height).fill(Number.NaN);
  const pixelOfColumn = Int32Array.from({ length: columns }, (_, j) => (j * width) / columns);
  for (let i = 0; i < rows; i++) {
    const [line, from] = [Math.floor((i * height) / rows) * width, (top + i) * m + left];
    for (let j = 0; j < columns; j++) {
      const value = weights[from + j];
      const at = line + pixelOfColumn[j];
      if (!Number.isNaN(value) && !(Math.abs(strongest[at]) >= Math.abs(value))) strongest[at] = value;
    }
  }
  return strongest;
}

/** @param {CanvasRenderingContext2D} ctx @param {Head} head @param {Plot} plot */
export function paintCells(ctx, head, plot) {
  const { data, theme, colours, level, zoom } = head;
  const width = Math.max(1, Math.min(zoom.columns, Math.floor(plot.width * devicePixelRatio)));
  const height = Math.max(1, Math.min(zoom.rows, Math.floor(plot.height * devicePixelRatio)));
  const values = pooled(head, width, height);
  const image = imageCanvas(width, height, (pixels) => {
    for (let at = 0; at < pixels.length; at++) {
      if (!Number.isNaN(values[at])) pixels[at] = colours.pixel[level(values[at])];
    }
  });
  if (data.has_gaps) {
    ctx.fillStyle = stripes(ctx, theme);
    ctx.fillRect(plot.x, plot.y, plot.width, plot.height);
  }
  ctx.imageSmoothingEnabled = false;
  ctx.drawImage(image, plot.x, plot.y, plot.width, plot.height);

  const [w, h] = [plot.width / zoom.columns, plot.height / zoom.rows];
  if (w < 20 || h < 14 || head.isSketch) return;
  Object.assign(ctx, { font: theme.font(w >= 26 && h >= 18 ? 15 : 12), textAlign: "center" });
  values.forEach((value, at) => {
    if (!(Math.abs(value) >= data.least_written)) return;
    ctx.fillStyle = colours.text[level(value)];
    const text = value.toFixed(Math.abs(value) < 0.995 ? 2 : 1).replace(/^(-?)0\./, "$1.");
    const [x, y] = [plot.x + ((at % width) + 0.5) * w, plot.y + (Math.floor(at / width) + 0.5) * h];
    ctx.fillText(text.replace("-", "−"), x, y, w - 1);
  });
}

/** @param {CanvasRenderingContext2D} ctx @param {Head} head @param {Plot} plot */
export function paintAxes(ctx, head, plot) {
  const { data, theme } = head;
  const { top, left, rows, columns } = head.zoom;
  const [w, h] = [plot.width / columns, plot.height / rows];
  /** @param {string} text @param {number} x @param {number} y @param {number} angle */
  const rotated = (text, x, y, angle) => {
    ctx.save();
    ctx.translate(x, y);
    ctx.rotate(angle);
    ctx.fillText(text, 0, 0);
    ctx.restore();
  };
  const { query, key } = pinnedWords(head);
  const beside = labelled({ start: top, count: rows, pitch: h }, plot.fontSize, query);
  Object.assign(ctx, { font: theme.font(beside.fontSize), fillStyle: theme.ink(0.85), textAlign: "right" });
  for (const i of beside.positions) {
    ctx.fillText(shortened(ctx, data.rows.labels[i], plot.x - 22), plot.x - 5, plot.y + (i - top + 0.5) * h);
  }
  const above = labelled({ start: left, count: columns, pitch: w }, plot.fontSize, key);
  const angle = w < 1.3 * above.fontSize ? Math.PI / 2 : 1; // upright labels stand closer than slanted ones
  Object.assign(ctx, { font: theme.font(above.fontSize), textAlign: "left" });
  for (const j of above.positions) {
    const x = plot.x + (j - left + 0.5) * w;
    const room = Math.min((plot.y - 18) / Math.sin(angle), (plot.x + plot.width + plot.margin - x) / Math.cos(angle));
    rotated(shortened(ctx, data.columns.labels[j], room), x - 2 * Math.cos(angle), plot.y - 6, -angle);
  }
  const [rowTitle, columnTitle] = data.axis_titles;
  Object.assign(ctx, { font: theme.font(12, 600), textAlign: "center" });
  if (data.is_attention) ctx.fillStyle = theme.key;
  ctx.fillText(columnTitle, plot.x + plot.width / 2, 7);
  if (data.is_attention) ctx.fillStyle = theme.query;
  const overhang = Math.max(0, ctx.measureText(rowTitle).width - plot.height); // beside a few rows, it rises
  rotated(rowTitle, 7, plot.y + (plot.height - overhang) / 2, -Math.PI / 2);

  Object.assign(ctx, { strokeStyle: theme.ink(0.15), lineWidth: 1 });
  ctx.strokeRect(plot.x, plot.y, plot.width, plot.height);
  ctx.strokeStyle = theme.ink(0.8);
  ctx.setLineDash([4, 3]);
  const [row, column] = [(data.rows.boundary ?? 0) - top, (data.columns.boundary ?? 0) - left];
  if (row > 0 && row < rows) ctx.stroke(new Path2D(`M${plot.x} ${plot.y + row * h}h${plot.width}`));
  if (column > 0 && column < columns) ctx.stroke(new Path2D(`M${plot.x + column * w} ${plot.y}v${plot.height}`));
  ctx.setLineDash([]);
}
