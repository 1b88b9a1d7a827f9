// Presenting enlarges a picture with a transform, so the screen's pixels are no longer the picture's own.
// Views measure and paint through these, and then work the same at any size.
import * as dom from "../dom.js";

const SHARPNESS = 2; // a projector enlarges by about 1.8

/** @param {Element} node */
export function magnification(node) {
  const slide = node.closest("[data-magnified]");
  return slide instanceof HTMLElement ? Number(slide.dataset.magnified) : 1;
}

/** The size of a label on a canvas that has room for it. @param {Element} node */
export const largeLabel = (node) => (node.closest("[data-magnified]") ? 20 : 15);

/** Like getBoundingClientRect, in the picture's pixels. @param {Element} node */
export function boxOf(node) {
  const [{ x, y, width, height }, times] = [node.getBoundingClientRect(), magnification(node)];
  return new DOMRect(x / times, y / times, width / times, height / times);
}

/** @param {MouseEvent} event @param {Element} node */
export const pointer = (event, node) => dom.pointer(event, node).map((pixels) => pixels / magnification(node));

/** A cleared context, with pixels to spare while presenting. @type {typeof dom.context} */
export function context(canvas, width, height) {
  const times = document.documentElement.dataset.mode === "present" ? Math.max(1, SHARPNESS / devicePixelRatio) : 1;
  const paper = dom.context(canvas, width * times, height * times);
  Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
  paper.scale(times, times);
  return paper;
}
