// Where the cells of a grid go, and what is painted in them.
import { leveller, ramp } from "../colour.js";
import { imageCanvas, rgbCanvas } from "../dom.js";
import { veilPixel } from "../head/picture.js";
import { largeLabel } from "../shared/magnified.js";

/** @import { Scale, Theme } from "../colour.js" */

/**
 * What figures/grid.py sends.
 * @typedef {object} GridData
 * @property {string} view
 * @property {string} title
 * @property {string[]} names
 * @property {number} per_row
 * @property {number[]} order
 * @property {string[]} row_labels
 * @property {string[]} column_labels
 * @property {string[]} captions
 * @property {number} largest
 * @property {Uint8Array} [thumbnails] colour levels
 * @property {[number, number]} thumbnail_shape
 * @property {Float32Array} [weights]
 * @property {Uint8Array} [backdrop]
 * @property {[number, number]} backdrop_size
 * @property {import("../head/types.js").HeadData["overlay"]} overlay
 * @property {(number | null)[] | null} values
 * @property {string[]} texts
 * @property {string} value_title
 * @property {Scale} scale
 * @property {boolean} [tinted]
 * @property {{scale: Scale, title: string}[]} legends
 * @property {number | null} selected
 * @property {boolean} selectable
 * @property {number[]} off
 * @property {string} off_name
 * @property {string} note
 * @property {string} hint
 * @property {string} [feeds]
 * @property {"weights" | "sketch" | "nothing"} [preview]
 * @property {string} digest
 * @property {Record<string, string>} words
 */

const OFF_CANVAS = -1000; // where the cells go that `order` leaves out
const MOST_ROWS = 16; // a deeper model continues in a second block to the right

/** @param {GridData} data @param {number} room */
export function layOut(data, room) {
  const rows = Math.ceil(data.order.length / data.per_row);
  const blocks = data.row_labels.length && room > 360 ? Math.ceil(rows / MOST_ROWS) : 1;
  const rowsInBlock = Math.ceil(rows / blocks);
  const left = data.row_labels.length ? 8 + 6.6 * Math.max(...data.row_labels.map(columnsTaken)) : 0;
  const top = data.column_labels.length ? 18 : 2;
  const pitch = Math.min(data.largest, Math.floor((room / blocks - left) / data.per_row));
  const gap = pitch > 64 ? 12 : 3;
  const height = data.thumbnails ? pitch - gap : Math.min(pitch - gap, 27);
  const rowPitch = height + gap + (data.captions.length ? 14 : 0);
  const boxes = data.names.map(() => ({ x: OFF_CANVAS, y: OFF_CANVAS, row: 0, column: 0 }));
  data.order.forEach((index, slot) => {
    const [row, column] = [Math.floor(slot / data.per_row), slot % data.per_row];
    const blockLeft = Math.floor(row / rowsInBlock) * (left + pitch * data.per_row);
    boxes[index] = { x: blockLeft + left + column * pitch, y: top + (row % rowsInBlock) * rowPitch, row, column };
  });
  return { boxes, width: pitch - gap, height, gap, top, bottom: top + rowsInBlock * rowPitch };
}

/** All the thumbnails in one tall image. Over a tint or a picture, weak cells let it show through.
 * @param {GridData} data @param {Uint8Array} levels @param {Theme} theme */
function sheetOf(data, levels, theme) {
  const [rows, columns] = data.thumbnail_shape;
  const { pixel } = ramp(theme, "weights");
  let colours = pixel;
  if (data.backdrop) colours = pixel.map((_, level) => veilPixel(data.overlay, level / 255));
  else if (data.tinted) colours = pixel.map((_, level) => (pixel[235] & 0xffffff) | (level << 24));
  return imageCanvas(columns, rows * data.names.length, (pixels) => {
    for (let i = 0; i < pixels.length; i++) pixels[i] = colours[levels[i]];
  });
}

/** @param {CanvasRenderingContext2D} ctx @param {GridData} data @param {ReturnType<typeof layOut>} layout @param {Theme} theme */
export function paintGrid(ctx, data, { boxes, width, height, top }, theme) {
  const [rows, columns] = data.thumbnail_shape;
  const [colours, level] = [ramp(theme, data.scale.scheme), leveller(data.scale)];
  const sheet = data.thumbnails && sheetOf(data, data.thumbnails, theme);
  const backdrop = data.backdrop && rgbCanvas(data.backdrop, ...data.backdrop_size);
  const faint = theme.ink(0.72);
  /** @param {string} text @param {number} x @param {number} y @param {CanvasTextAlign} textAlign @param {number} [room] */
  const write = (text, x, y, textAlign, room, fillStyle = faint) => {
    Object.assign(ctx, { textAlign, fillStyle });
    ctx.fillText(text, x, y, room);
  };
  ctx.font = theme.font(12);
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
    if (data.captions.length) write(data.captions[index], x + width / 2, y + height + 8, "center", width + 2);
    if (column === 0 && data.row_labels.length) write(data.row_labels[row], x - 6, y + height / 2, "right");
    if (y === top && data.column_labels.length) write(data.column_labels[column], x + width / 2, 8, "center", width);
    if (data.off.includes(index)) {
      Object.assign(ctx, { strokeStyle: theme.ink(1), lineWidth: 3 });
      ctx.strokeRect(x, y, width, height);
    }
  });
  if (sheet || width < 26) return;
  ctx.font = theme.font(width >= 44 ? largeLabel(ctx.canvas) : width >= 38 ? 15 : 12);
  data.values?.forEach((value, index) => {
    const [x, y] = [boxes[index].x + width / 2, boxes[index].y + height / 2];
    if (value !== null) write(data.texts[index], x, y, "center", width - 2, colours.text[level(value)]);
  });
}

/** A Japanese letter is as wide as two Latin ones. @param {string} label */
function columnsTaken(label) {
  return label.replace(/[\u2e80-\uffef]/g, "..").length;
}
