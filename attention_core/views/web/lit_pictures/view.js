// One picture several times, each lit where a method points. Python has already drawn the light.
import "./view.css";
import { el, markPainted, rgbCanvas } from "../dom.js";

/**
 * @typedef {object} Data
 * @property {{title: string, note: string, description: string}[]} panels
 * @property {Uint8Array} pixels the pictures, one under another
 * @property {[number, number]} pixels_size
 * @property {string} shows
 */

/** @type {(root: HTMLElement) => View<Data>} */
export default (root) => {
  root.dataset.view = "lit-pictures";
  const row = root.appendChild(el("div", "al-lit-pictures"));
  return {
    update({ panels, pixels, pixels_size: [width, height], shows }) {
      const bytes = pixels.length / panels.length;
      const figures = panels.map(({ title, note, description }, i) => {
        const canvas = rgbCanvas(pixels.subarray(i * bytes, (i + 1) * bytes), width, height / panels.length);
        Object.assign(canvas, { role: "img", ariaLabel: description });
        return el(
          "figure",
          "",
          {},
          canvas,
          el("figcaption", "", {}, el("b", "", {}, title), el("small", "", {}, note)),
        );
      });
      row.replaceChildren(...figures);
      markPainted(root, shows);
    },
  };
};
