// A photograph or a spectrogram, lit where the focused query looks.
import { el, imageCanvas, rgbCanvas } from "../dom.js";
import { context, pointer } from "../shared/magnified.js";

/** @import { Head, HeadData } from "./types.js" */

/** A pixel of the veil over a key, from 0 (unlit) to 1. `Overlay.over` is the same rule. @param {HeadData["overlay"]} overlay @param {number} light */
export function veilPixel({ veil: [red, green, blue], darkest }, light) {
  return red | (green << 8) | (blue << 16) | (Math.round(255 * darkest * (1 - light)) << 24);
}

/** @param {Head} head */
export function createPicture(head) {
  const canvas = el("canvas", "", { role: "img" });
  const node = el("div", "al-stage", {}, canvas);
  let [width, height] = [0, 0];
  /** @type {HTMLCanvasElement} */
  let image;
  /** @type {Uint8Array | undefined} */
  let drawn;

  /** The columns of the picture that are in view. A spectrogram shares the heatmap's time axis, and so its zoom. */
  function inView() {
    const { companion, picture_grid: grid } = head.data;
    return companion === "spectrogram" ? head.zoom : { left: 0, columns: grid[1] };
  }

  /** @param {MouseEvent} event */
  function cellAt(event) {
    const { picture_grid: grid, first_key: firstKey, is_self: isSelf } = head.data;
    const [[x, y], { left, columns }] = [pointer(event, canvas), inView()];
    const [row, column] = [Math.floor((y / height) * grid[0]), Math.floor((x / width) * columns)];
    if (row < 0 || row >= grid[0] || column < 0 || column >= columns) return null;
    const key = firstKey + row * grid[1] + left + column;
    return isSelf ? { row: key, column: null } : { row: head.pinned?.row ?? 0, column: key };
  }
  canvas.onpointermove = (event) => head.hover(cellAt(event));
  canvas.onpointerleave = () => head.hover(null);
  canvas.onclick = (event) => {
    const cell = cellAt(event);
    if (cell) head.pin(cell);
  };

  return {
    node,
    /** @param {number} across @param {number} down */
    draw(across, down) {
      [width, height] = [across, down];
      canvas.ariaLabel = head.data.words.picture;
      if (drawn !== head.data.picture) image = rgbCanvas(head.data.picture, ...head.data.picture_size);
      drawn = head.data.picture;
    },
    drawFocus() {
      const { weights, overlay, picture_grid: grid, first_key: firstKey, is_self: isSelf } = head.data;
      const [[rows, columns], shown] = [grid, inView()];
      const [w, h] = [width / shown.columns, height / rows];
      const ctx = context(canvas, width, height);
      ctx.translate(-shown.left * w, 0);
      ctx.imageSmoothingEnabled = true;
      ctx.drawImage(image, 0, 0, columns * w, height);
      const query = (head.hovered ?? head.pinned)?.row;
      if (query === undefined) return;
      const lit = weights.subarray(query * head.m + firstKey, query * head.m + firstKey + rows * columns);
      const brightest = Math.max(...lit) || 1;
      const veil = imageCanvas(columns, rows, (pixels) => {
        for (let i = 0; i < lit.length; i++) pixels[i] = veilPixel(overlay, Math.sqrt(lit[i] / brightest));
      });
      ctx.imageSmoothingEnabled = false;
      ctx.drawImage(veil, 0, 0, columns * w, height);
      Object.assign(ctx, { strokeStyle: overlay.mark, lineWidth: 2 });
      if (head.data.companion === "spectrogram") {
        ctx.beginPath();
        for (const [i, value] of lit.entries())
          ctx.lineTo((i + 0.5) * w, height - 2 - (value / brightest) * (height - 6));
        ctx.stroke();
      }
      const patch = query - firstKey;
      if (isSelf && patch >= 0) ctx.strokeRect((patch % columns) * w, Math.floor(patch / columns) * h, w, h);
    },
  };
}
