// The one twin of attention.py, for painting a gesture before the server answers. A test holds the two equal.

/**
 * @typedef {number[][]} Matrix
 * @typedef {object} Options
 * @property {boolean[][] | null} [allowed]
 * @property {number | null} [scale] left out, 1 / sqrt(d_k)
 * @property {Matrix | null} [bias]
 * @property {number | null} [softcap]
 * @property {number | null} [sink]
 */

/** @param {Matrix} a */
export const transposed = (a) => a[0].map((_, j) => a.map((row) => row[j]));

/** @param {number[]} a @param {number[]} b */
export function dot(a, b) {
  let sum = 0;
  for (let i = 0; i < a.length; i++) sum += a[i] * b[i];
  return sum;
}

/** @param {Matrix} a @param {Matrix} b */
export function product(a, b) {
  const columns = transposed(b);
  return a.map((row) => columns.map((column) => dot(row, column)));
}

/** A row that is all -Infinity gives zeros. @param {number[]} logits @param {number} sink */
export function softmax(logits, sink = -Infinity) {
  const largest = Math.max(sink, ...logits);
  if (largest === -Infinity) return logits.map(() => 0);
  const exponentials = logits.map((logit) => Math.exp(logit - largest));
  const total = exponentials.reduce((sum, value) => sum + value, Math.exp(sink - largest));
  return exponentials.map((value) => value / total);
}

/** @param {Matrix} q @param {Matrix} k @param {Matrix} v @param {Options} options */
export function attend(q, k, v, { allowed, scale, bias, softcap, sink } = {}) {
  const factor = scale ?? 1 / Math.sqrt(q[0].length);
  const scores = q.map((query) => k.map((key) => dot(query, key)));
  const scaled = scores.map((row) => row.map((score) => score * factor));
  const logits = scaled.map((row, i) =>
    row.map((score, j) => {
      if (allowed && !allowed[i][j]) return -Infinity;
      return (softcap ? softcap * Math.tanh(score / softcap) : score) + (bias ? bias[i][j] : 0);
    }),
  );
  const weights = logits.map((row) => softmax(row, sink ?? -Infinity));
  return { scores, scaled, logits, weights, output: product(weights, v) };
}
