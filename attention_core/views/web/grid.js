// Every head at once, on one canvas: thumbnails, a value for each head, or both.
import { legend, leveller, ramp, themeOf } from "./colour.js";
import { ARROWS, clamp, context, el, format, imageCanvas, markPainted, onWidthChange } from "./dom.js";
import { PREVIEW_EVENT, place, pointer, rgbCanvas } from "./dom.js";

const GRID_TOP = 18;
const MAX_GRID_ROWS = 16; // a deeper model continues in a second block to the right

export function createGrid(root, emit) {
  const canvas = el("canvas", "", { tabindex: 0, role: "application" });
  const [cursor, selection] = [el("div", "al-cursor"), el("div", "al-selection")];
  const readout = el("div", "al-readout", { "aria-live": "polite" });
  const footer = el("div", "al-footer");
  root.append(el("div", "al-stage", {}, canvas, selection, cursor), readout, footer);
  let data, boxes, sheet, drawn, hovered;

  const outline = (node, index) => {
    node.hidden = index == null;
    if (index != null) place(node, boxes[index].x, boxes[index].y, boxes.width, boxes.height);
  };
  function hover(index) {
    hovered = index;
    outline(cursor, index);
    const shown = index ?? data.selected;
    const value = data.values && shown != null ? ` · ${data.value_title} ${describe(data.values[shown])}` : "";
    const off = data.off.includes(shown) ? ` · ${data.off_name}` : "";
    readout.textContent = shown == null ? data.hint : data.names[shown] + value + off;
  }
  const describe = (value) => (value === null ? "not measured" : format(value, 3));
  function choose(index) {
    if (index == null || !data.selectable) return;
    if (data.selected != null) outline(selection, index);
    if (data.feeds) {
      const size = data.weights.length / data.names.length;
      const weights = data.weights.subarray(index * size, (index + 1) * size);
      dispatchEvent(new CustomEvent(PREVIEW_EVENT, { detail: { link: data.feeds, title: data.names[index], weights } }));
    }
    emit({ index });
  }
  function indexAt(event) {
    const [x, y] = pointer(event, canvas);
    const isInside = (box) =>
      x >= box.x && x < box.x + boxes.width + boxes.gap && y >= box.y && y < box.y + boxes.height + boxes.gap;
    const index = boxes.findIndex(isInside);
    return index < 0 ? null : index;
  }
  canvas.onpointermove = (event) => hover(indexAt(event));
  canvas.onpointerleave = canvas.onblur = () => hover(null);
  canvas.onclick = (event) => choose(indexAt(event));
  canvas.onkeydown = (event) => {
    const current = hovered ?? data.selected ?? data.order[0];
    if (event.key in ARROWS) {
      const [down, right] = ARROWS[event.key];
      const slot = data.order.indexOf(current) + down * boxes.perRow + right;
      hover(data.order[clamp(slot, 0, data.order.length - 1)]);
    } else if (event.key === "Enter" || event.key === " ") choose(current);
    else return;
    event.preventDefault();
  };

  function draw() {
    if (!root.clientWidth) return;
    const theme = themeOf(root);
    const { selected, shows, ...picture } = data;
    // Choosing another head changes only the outline, so the canvas is left as it is.
    const key = [theme.name, root.clientWidth, picture.digest].join();
    if (key !== drawn) {
      boxes = gridLayout(data, root.clientWidth);
      sheet = data.thumbnails && thumbnailSheet(data, theme);
      paintGrid(context(canvas, root.clientWidth, boxes.bottom), data, boxes, sheet, theme);
      const legends = [
        data.shared_scale && legend(theme, { scheme: "weights", low: 0, high: 1 }, "weight"),
        data.values && (data.tinted || !sheet) && legend(theme, data.scale, data.value_title),
        data.note,
      ];
      footer.replaceChildren(...legends.filter(Boolean));
      drawn = key;
    }
    outline(selection, selected);
    hover(hovered < data.names.length ? hovered : null);
    markPainted(root, shows);
  }

  return {
    update(next) {
      data = next;
      root.dataset.view = data.view;
      canvas.ariaLabel = `${data.title}. Arrow keys move, and Enter selects.`;
      canvas.style.cursor = data.selectable ? "pointer" : "default";
      draw();
    },
    destroy: onWidthChange(root, () => draw()),
  };
}

function gridLayout(data, width) {
  const rows = Math.ceil(data.names.length / data.per_row);
  const blocks = data.row_labels.length && width > 360 ? Math.ceil(rows / MAX_GRID_ROWS) : 1;
  const rowsInBlock = Math.ceil(rows / blocks);
  const left = data.row_labels.length ? 8 + 6.6 * Math.max(...data.row_labels.map((label) => label.length)) : 0;
  const top = data.column_labels.length ? GRID_TOP : 2;
  const pitch = Math.min(data.largest, Math.floor((width / blocks - left) / data.per_row));
  const gap = pitch > 64 ? 12 : 3;
  const height = data.thumbnails ? pitch - gap : Math.min(pitch - gap, 27);
  const rowPitch = height + gap + (data.captions.length ? 14 : 0);
  const boxes = Array.from(data.names, () => ({}));
  data.order.forEach((index, slot) => {
    const [row, column] = [Math.floor(slot / data.per_row), slot % data.per_row];
    const blockLeft = Math.floor(row / rowsInBlock) * (left + pitch * data.per_row);
    boxes[index] = { x: blockLeft + left + column * pitch, y: top + (row % rowsInBlock) * rowPitch, row, column };
  });
  const bottom = top + rowsInBlock * rowPitch;
  return Object.assign(boxes, { width: pitch - gap, height, gap, top, bottom, perRow: data.per_row });
}

// All the thumbnails in one tall image. Over a tint or a picture, weak cells let it show through.
function thumbnailSheet(data, theme) {
  const [rows, columns] = data.thumbnail_shape;
  const { pixel } = ramp(theme, "weights");
  const strong = pixel[235] & 0xffffff;
  let colours = pixel;
  if (data.backdrop) colours = pixel.map((_, level) => 0x180c10 | ((235 - 0.92 * level) << 24));
  else if (data.tinted) colours = pixel.map((_, level) => strong | (level << 24));
  return imageCanvas(columns, rows * data.names.length, (pixels) => {
    for (let i = 0; i < pixels.length; i++) pixels[i] = colours[data.thumbnails[i]];
  });
}

function paintGrid(ctx, data, boxes, sheet, theme) {
  const { width, height } = boxes;
  const [rows, columns] = data.thumbnail_shape;
  const colours = data.values && ramp(theme, data.scale.scheme);
  const level = data.values && leveller(data.scale);
  const backdrop = data.backdrop && rgbCanvas(data.backdrop, ...data.backdrop_size);
  const write = (text, x, y, align, colour = theme.ink(0.72)) => {
    Object.assign(ctx, { textAlign: align, fillStyle: colour });
    ctx.fillText(text, x, y);
  };
  boxes.forEach(({ x, y, row, column }, index) => {
    const value = data.values?.[index] ?? null;
    if (!sheet || data.tinted) {
      ctx.fillStyle = value === null ? theme.ink(0.06) : colours.css[level(value)];
      ctx.fillRect(x, y, width, height);
    }
    ctx.imageSmoothingEnabled = true;
    if (backdrop) ctx.drawImage(backdrop, x, y, width, height);
    ctx.imageSmoothingEnabled = Math.max(rows, columns) > width * devicePixelRatio;
    if (sheet) ctx.drawImage(sheet, 0, index * rows, columns, rows, x, y, width, height);
    ctx.font = theme.font(width > 60 ? 12 : 10.5);
    if (!sheet && value !== null && width >= 30) {
      const text = value.toFixed(Math.abs(value) < 10 ? 2 : 0).replace(/^-(0\.00)$/, "$1").replace("-", "−");
      write(text, x + width / 2, y + height / 2, "center", colours.text[level(value)]);
    }
    if (data.captions.length) write(data.captions[index], x + width / 2, y + height + 8, "center");
    ctx.font = theme.font(12);
    if (column === 0 && data.row_labels.length) write(data.row_labels[row], x - 6, y + height / 2, "right");
    if (y === boxes.top && data.column_labels.length) write(data.column_labels[column], x + width / 2, 8, "center");
    if (data.off.includes(index)) {
      Object.assign(ctx, { strokeStyle: theme.ink(1), lineWidth: 3 });
      ctx.strokeRect(x, y, width, height);
    }
  });
}
