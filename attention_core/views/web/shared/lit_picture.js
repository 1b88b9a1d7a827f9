// A photograph under a veil that lifts where the weights are large: the twin of figures/overlay.py.
import { rgbCanvas } from "../dom.js";

/** @typedef {{darkest: number, veil: number[]}} Overlay */

/** A canvas that takes its size from the style sheet. */
export function createLitPicture() {
  const canvas = document.createElement("canvas");
  /** @type {HTMLCanvasElement} */
  let photograph;
  return {
    canvas,
    /** @param {{pixels: Uint8Array, pixels_size: number[]}} data */
    load({ pixels, pixels_size: [width, height] }) {
      photograph = rgbCanvas(pixels, width, height);
      const enlarged = Math.max(1, 512 / Math.max(width, height)); // so that a small picture's patches have sharp edges
      Object.assign(canvas, { width: Math.round(width * enlarged), height: Math.round(height * enlarged) });
    },
    /** With no weights there is no veil. @param {ArrayLike<number>} weights @param {number} columns @param {Overlay} overlay */
    paint(weights, columns, { darkest, veil }) {
      const paper = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
      paper.drawImage(photograph, 0, 0, canvas.width, canvas.height);
      const [values, rows] = [Array.from(weights), weights.length / columns];
      const peak = Math.max(...values, 1e-30);
      const x = (/** @type {number} */ column) => Math.round((column * canvas.width) / columns);
      const y = (/** @type {number} */ row) => Math.round((row * canvas.height) / rows);
      values.forEach((value, patch) => {
        const [row, column] = [Math.floor(patch / columns), patch % columns];
        paper.fillStyle = `rgba(${veil},${darkest * (1 - Math.max(value, 0) / peak)})`;
        paper.fillRect(x(column), y(row), x(column + 1) - x(column), y(row + 1) - y(row));
      });
    },
  };
}
