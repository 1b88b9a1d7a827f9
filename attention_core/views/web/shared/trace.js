// A whole trace in the browser: Python's, or a preview of one whose inputs have just changed.
import { attend } from "./attend.js";
import { readDot, readProduct } from "./numbers.js";

/**
 * @typedef {import("./attend.js").Matrix} Matrix
 * @typedef {Record<"q" | "k" | "v" | "scores" | "scaled" | "logits" | "weights" | "output", Matrix>} Stages
 * @typedef {Stages & {scale: number, bias?: Matrix | null, softcap?: number | null, sink?: number | null}} Trace
 */

/**
 * As `arithmetic.as_read` gives it, with 0 wherever terms cancel. Null if the shapes do not fit or a score overflows.
 * @param {Matrix} q @param {Matrix} k @param {Matrix} v @param {import("./attend.js").Options} options
 * @returns {Trace | null}
 */
export function previewOf(q, k, v, options = {}) {
  if (q[0].length !== k[0].length || k.length !== v.length) return null;
  const { scores, scaled, logits, weights } = attend(q, k, v, options);
  if (!scaled.flat().every(Number.isFinite)) return null;
  for (const [i, query] of q.entries()) {
    for (const [j, key] of k.entries()) {
      if (readDot(query, key)) continue;
      if (logits[i][j] === scaled[i][j]) logits[i][j] = 0;
      scores[i][j] = scaled[i][j] = 0;
    }
  }
  const scale = options.scale ?? 1 / Math.sqrt(q[0].length);
  return { ...options, q, k, v, scores, scaled, logits, weights, output: readProduct(weights, v), scale };
}
