// Numbers as people read them: the twin of text/numbers.py.
import { dot, transposed } from "./attend.js";

/** @typedef {import("./attend.js").Matrix} Matrix */

/** Three decimals. An exact half, such as 1/16, goes to the even digit, as in Python. @param {number} value */
export function fixed(value) {
  const isHalf = Math.abs(value * 16) % 2 === 1;
  return (isHalf ? Math.round(value * 500) / 500 : value).toFixed(3).replace("-", "−");
}

/** @param {number} value */
export const isExact = (value) => Math.abs(value - Math.round(value * 1000) / 1000) <= 1e-13 * Math.abs(value);

/** @param {number} value */
export function number(value) {
  const size = Math.abs(value);
  if (size && (size < 5e-4 || size >= 1e6)) return value.toExponential(2).replace("e+", "e").replaceAll("-", "−");
  return isExact(value) ? fixed(value).replace(/\.?0+$/, "") : fixed(value);
}

/** @param {Iterable<number>} values */
export function sum(values) {
  let total = 0;
  for (const value of values) total += value;
  return total;
}

/** A dot product, or 0 if it is only what rounding left of terms that cancel. @param {number[]} a @param {number[]} b */
export function readDot(a, b) {
  const noise = sum(a.map((value, i) => Math.abs(value * b[i]) * 4 * Number.EPSILON));
  const total = dot(a, b);
  return Math.abs(total) < noise ? 0 : total;
}

/** @param {Matrix} a @param {Matrix} b */
export function readProduct(a, b) {
  const columns = transposed(b);
  return a.map((row) => columns.map((column) => readDot(row, column)));
}

/** @param {Matrix} a @param {Matrix} b */
export const areEqual = (a, b) =>
  a.length === b.length && a.every((row, i) => row.length === b[i].length && row.every((x, j) => x === b[i][j]));

/** What `figures.trace.packed` wrote. @param {{numbers: Uint8Array, shapes: Record<string, number[]>}} data */
export function unpacked({ numbers, shapes }) {
  const all = new Float64Array(numbers.buffer);
  let start = 0;
  /** @param {number} length */
  function take(length) {
    start += length;
    return [...all.subarray(start - length, start)];
  }
  /** @type {Record<string, Matrix>} */
  const matrices = {};
  for (const [name, [rows, columns]] of Object.entries(shapes)) {
    matrices[name] = Array.from({ length: rows }, () => take(columns));
  }
  return matrices;
}

/** A short name for what a view shows, the same whether Python or the browser computed it. @param {unknown} shown */
export function digest(shown) {
  const text = JSON.stringify(shown);
  let hash = 0;
  for (let i = 0; i < text.length; i++) hash = (Math.imul(hash, 31) + text.charCodeAt(i)) >>> 0;
  return hash.toString(16);
}
