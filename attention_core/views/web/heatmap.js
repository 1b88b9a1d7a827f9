// One matrix as a heatmap that zooms and pans. Only the cells in view are drawn.
import { stripes } from "./colour.js";
import { ARROWS, clamp, context, el, imageCanvas, place, pointer, shortened } from "./dom.js";

const LABEL_PITCH = 12;
const FEWEST_CELLS = 8;

// `head` is the state shared by the panes of one head view: see head.js.
export function createHeatmap(head) {
  const canvas = el("canvas", "", { tabindex: 0, role: "application" });
  const marks = ["al-pinned-row", "al-selection", "al-band", "al-band"].map((name) => el("div", name));
  const node = el("div", "al-stage", {}, canvas, ...marks);
  let plot, drag;

  function cellAt(event) {
    const [x, y] = pointer(event, canvas);
    const { top, left, rows, columns } = head.window;
    const row = Math.floor(((y - plot.y) / plot.height) * rows);
    const column = Math.floor(((x - plot.x) / plot.width) * columns);
    if (row < 0 || row >= rows || column >= columns) return null;
    return { row: top + row, column: column < 0 ? null : left + column };
  }

  function zoom(factor, around) {
    const { top, left, rows, columns } = head.window;
    const resized = (start, size, total, centre) => {
      const round = factor < 1 ? Math.floor : Math.ceil;
      const next = clamp(round(size * factor), Math.min(FEWEST_CELLS, total), total);
      const anchor = centre ?? start + size / 2;
      return [Math.round(anchor - ((anchor - start) * next) / size), next];
    };
    const [nextTop, nextRows] = resized(top, rows, head.n, around?.row);
    const [nextLeft, nextColumns] = resized(left, columns, head.m, around?.column);
    head.look({ top: nextTop, left: nextLeft, rows: nextRows, columns: nextColumns });
  }

  canvas.onpointerdown = (event) => {
    drag = { x: event.clientX, y: event.clientY, from: head.window, moved: false };
    if (head.isZoomed()) canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = (event) => {
    const [dx, dy] = drag && event.buttons ? [event.clientX - drag.x, event.clientY - drag.y] : [0, 0];
    if (!head.isZoomed() || Math.hypot(dx, dy) < 4) return head.hover(cellAt(event));
    const { top, left, rows, columns } = drag.from;
    drag.moved = true;
    const shift = { top: top - Math.round((dy / plot.height) * rows), left: left - Math.round((dx / plot.width) * columns) };
    head.look({ ...shift, rows, columns });
  };
  canvas.onpointerleave = canvas.onblur = () => head.hover(null);
  canvas.onclick = (event) => !drag?.moved && cellAt(event) && head.pin(cellAt(event));
  canvas.addEventListener("wheel", (event) => {
    if (!head.canZoom() || (event.deltaY > 0 && !head.isZoomed())) return; // let the page scroll
    event.preventDefault();
    zoom(Math.exp(clamp(event.deltaY, -100, 100) / 500), cellAt(event));
  }, { passive: false });
  canvas.onkeydown = (event) => {
    const at = head.hovered ?? head.pinned ?? { row: 0, column: 0 };
    if (event.key in ARROWS) {
      const [down, right] = ARROWS[event.key];
      const row = clamp(at.row + down, 0, head.n - 1);
      const column = clamp((at.column ?? 0) + right, 0, head.m - 1);
      const { top, left, rows, columns } = head.window;
      head.look({ top: clamp(top, row - rows + 1, row), left: clamp(left, column - columns + 1, column), rows, columns });
      head.hover({ row, column });
    } else if (event.key === "Enter" || event.key === " ") head.pin(at);
    else if (event.key === "+" || event.key === "=") zoom(0.7, at);
    else if (event.key === "-") zoom(1 / 0.7, at);
    else return;
    event.preventDefault();
  };

  return {
    node,
    zoom,
    plot: () => plot,
    draw(width, tallest) {
      const { data, theme, n, m } = head;
      const ctx = canvas.getContext("2d");
      ctx.font = theme.font(12);
      const widest = (labels) => Math.max(...labels.slice(0, 200).map((label) => ctx.measureText(label).width));
      plot = { x: clamp(widest(data.rows.labels), 20, 84) + 24, y: 0.8 * clamp(widest(data.columns.labels), 16, 72) + 30 };
      const room = width - plot.x - 26;
      plot.height = Math.min(tallest - plot.y, n * 56, n === m ? room : Math.max((room * n) / m, n * 15));
      plot.width = n === m ? plot.height : Math.min(room, m * 56);
      canvas.ariaLabel = `${data.title}, ${n} queries by ${m} keys. Arrow keys move, Enter pins, plus and minus zoom.`;
      canvas.style.touchAction = head.isZoomed() ? "none" : "auto";
      const size = [Math.max(plot.x + plot.width + 26, 120), Math.max(plot.y + plot.height + 2, 120)];
      const paper = context(canvas, ...size);
      paintCells(paper, head, plot);
      paintAxes(paper, head, plot);
      return size;
    },
    drawFocus() {
      const { top, left, rows, columns } = head.window;
      const [w, h] = [plot.width / columns, plot.height / rows];
      const mark = (element, row, column, isShown) => {
        const isOutside = (at, start, size) => at != null && (at < start || at >= start + size);
        element.hidden = !isShown || isOutside(row, top, rows) || isOutside(column, left, columns);
        if (element.hidden) return;
        const [x, width] = column == null ? [0, plot.width] : [(column - left) * w, w];
        const [y, height] = row == null ? [0, plot.height] : [(row - top) * h, h];
        place(element, plot.x + x, plot.y + y, width, height);
      };
      const { pinned, hovered } = head;
      mark(marks[0], pinned?.row, null, pinned);
      mark(marks[1], pinned?.row, pinned?.column, pinned?.column != null);
      mark(marks[2], hovered?.row, null, hovered);
      mark(marks[3], null, hovered?.column, hovered?.column != null);
    },
  };
}

function paintCells(ctx, { data, theme, colours, level, m, window: { top, left, rows, columns } }, plot) {
  // With more cells than pixels, each pixel shows its strongest cell, so that thin lines survive.
  const width = Math.min(columns, Math.floor(plot.width * devicePixelRatio));
  const height = Math.min(rows, Math.floor(plot.height * devicePixelRatio));
  const strongest = new Float32Array(width * height).fill(NaN);
  const pixelOfColumn = Int32Array.from({ length: columns }, (_, j) => (j * width) / columns);
  const { weights } = data;
  for (let i = 0; i < rows; i++) {
    const [line, from] = [Math.floor((i * height) / rows) * width, (top + i) * m + left];
    for (let j = 0; j < columns; j++) {
      const value = weights[from + j];
      const at = line + pixelOfColumn[j];
      if (value === value && !(Math.abs(strongest[at]) >= Math.abs(value))) strongest[at] = value;
    }
  }
  const image = imageCanvas(width, height, (pixels) => {
    for (let at = 0; at < pixels.length; at++) {
      if (strongest[at] === strongest[at]) pixels[at] = colours.pixel[level(strongest[at])];
    }
  });
  if (data.has_gaps) {
    ctx.fillStyle = stripes(ctx, theme);
    ctx.fillRect(plot.x, plot.y, plot.width, plot.height);
  }
  ctx.imageSmoothingEnabled = false;
  ctx.drawImage(image, plot.x, plot.y, plot.width, plot.height);

  const [w, h] = [plot.width / columns, plot.height / rows];
  if (w < 24 || h < 14) return;
  Object.assign(ctx, { font: theme.font(w < 34 ? 10 : 12), textAlign: "center" });
  strongest.forEach((value, at) => {
    if (!(Math.abs(value) >= 0.05)) return;
    ctx.fillStyle = colours.text[level(value)];
    const text = value.toFixed(2).replace("0.", ".").replace("-", "−");
    ctx.fillText(text, plot.x + ((at % width) + 0.5) * w, plot.y + (Math.floor(at / width) + 0.5) * h);
  });
}

function paintAxes(ctx, { data, theme, window: { top, left, rows, columns } }, plot) {
  const [w, h] = [plot.width / columns, plot.height / rows];
  const rotated = (text, x, y, angle) => {
    ctx.save();
    ctx.translate(x, y);
    ctx.rotate(angle);
    ctx.fillText(text, 0, 0);
    ctx.restore();
  };
  Object.assign(ctx, { font: theme.font(12), fillStyle: theme.ink(0.85), textAlign: "right" });
  for (const i of labelled(top, rows, h / LABEL_PITCH)) {
    ctx.fillText(shortened(ctx, data.rows.labels[i], plot.x - 22), plot.x - 5, plot.y + (i - top + 0.5) * h);
  }
  ctx.textAlign = "left";
  for (const j of labelled(left, columns, w / (1.4 * LABEL_PITCH))) {
    const x = plot.x + (j - left + 0.5) * w;
    const room = Math.min(72, (plot.x + plot.width + 26 - x) / Math.cos(1));
    rotated(shortened(ctx, data.columns.labels[j], room), x - 1, plot.y - 6, -1);
  }
  const isRoomy = Math.min(plot.width, plot.height) > 110;
  const [rowTitle, columnTitle] = data.axis_titles ?? (isRoomy ? ["query: looks", "key: looked at"] : ["query", "key"]);
  Object.assign(ctx, { font: theme.font(12, 600), textAlign: "center" });
  if (!data.axis_titles) ctx.fillStyle = theme.key;
  ctx.fillText(columnTitle, plot.x + plot.width / 2, 7);
  if (!data.axis_titles) ctx.fillStyle = theme.query;
  rotated(rowTitle, 7, plot.y + plot.height / 2, -Math.PI / 2);

  Object.assign(ctx, { strokeStyle: theme.ink(0.15), lineWidth: 1 });
  ctx.strokeRect(plot.x, plot.y, plot.width, plot.height);
  ctx.strokeStyle = theme.ink(0.8);
  ctx.setLineDash([4, 3]);
  const [row, column] = [(data.rows.boundary ?? 0) - top, (data.columns.boundary ?? 0) - left];
  if (row > 0 && row < rows) ctx.stroke(new Path2D(`M${plot.x} ${plot.y + row * h}h${plot.width}`));
  if (column > 0 && column < columns) ctx.stroke(new Path2D(`M${plot.x + column * w} ${plot.y}v${plot.height}`));
  ctx.setLineDash([]);
}

// The positions that get a label, when `density` labels fit in the space of one position.
export function labelled(start, count, density) {
  const every = Math.max(1, Math.ceil(1 / density));
  const first = Math.ceil(start / every) * every;
  return Array.from({ length: Math.ceil((start + count - first) / every) }, (_, i) => first + i * every);
}
