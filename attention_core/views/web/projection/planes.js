// What each matrix does to the plane. A row of W is where one basis vector lands, so dragging it edits that row.
import { product } from "../shared/attend.js";
import { svg } from "../shared/svg.js";

/**
 * @typedef {import("../shared/plane.js").Arrow} Arrow
 * @typedef {import("../shared/plane.js").Lens} Lens
 * @typedef {number[][]} Matrix
 */

const MOST_LINES = 14;

/** The square grid of X's plane, as the matrix leaves it. @param {Matrix} matrix @param {string} role */
export function bentGrid(matrix, role) {
  return (/** @type {Lens} */ { path }) => {
    const lines = [];
    for (let i = -MOST_LINES; i <= MOST_LINES; i++) {
      const ends = [-MOST_LINES, MOST_LINES];
      lines.push(...[ends.map((end) => [i / 2, end / 2]), ends.map((end) => [end / 2, i / 2])]);
    }
    const [first, second] = matrix;
    const square = [[0, 0], first, first.map((value, i) => value + second[i]), second];
    return [
      svg("path", { d: lines.map((line) => path(product(line, matrix))).join(""), class: `al-bent al-${role}` }),
      svg("path", { d: `${path(square)}z`, class: `al-region al-${role}` }),
    ];
  };
}

/** @param {Matrix} points @param {string[]} names @param {string} role @param {Arrow["look"]} [look] @returns {Arrow[]} */
export const arrowsOf = (points, names, role, look) =>
  points.map((point, i) => ({ point, name: names[i], role, look }));

/** A band from one box to the next, across or down. @param {DOMRect} from @param {DOMRect} to @param {DOMRect} page */
export function ribbon(from, to, page) {
  const [fromX, toX] = [from, to].map((box) => box.left + box.width / 2 - page.left);
  const [fromY, toY] = [from, to].map((box) => box.top + box.height / 2 - page.top);
  if (to.top >= from.bottom && to.left < from.right + 30) {
    const [start, end] = [from.bottom - page.top + 2, to.top - page.top - 2];
    return `M${fromX},${start}C${fromX},${(start + end) / 2} ${toX},${(start + end) / 2} ${toX},${end}`;
  }
  const [start, end] = [from.right - page.left + 3, to.left - page.left - 3];
  const bend = Math.min((end - start) / 2, 30);
  return `M${start},${fromY}H${end - 2 * bend}C${end - bend},${fromY} ${end - bend},${toY} ${end},${toY}`;
}
