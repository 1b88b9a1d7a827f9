// The numbers of a saved run: a head's weights, the measures built on them, and the merging of tokens into words.
// analysis/weights/measures.py and text/maps.py are the originals, and a test holds these equal to them.
import { attend } from "../shared/attend.js";
import { sum } from "../shared/numbers.js";

/** @import { Layer, Spans, Stack } from "./types.js" */

/** @param {number} count */
export const range = (count) => Array.from({ length: count }, (_, i) => i);

/** Some rows of one head. A long text is saved as Q and K, which are smaller than its weights.
 * @param {Layer} layer @param {Stack["shape"]} shape @param {number} head */
export function headWeights(layer, [heads, n, m], head, first = 0, count = n) {
  if (layer.weights) return layer.weights().slice((head * n + first) * m, (head * n + first + count) * m);
  const [q, k] = [layer.q, layer.k].map((stored) => stored?.() ?? new Float32Array());
  const [allowed, bias] = [layer.allowed?.(), layer.bias?.()];
  const width = q.length / (heads * n);
  const sharedHead = Math.floor(head / (heads / (k.length / (m * width))));
  /** @param {Float32Array} vectors @param {number} index */
  const vector = (vectors, index) => Array.from(vectors.subarray(index * width, (index + 1) * width));
  const [positions, weights] = [range(m), new Float32Array(count * m)];
  const keys = positions.map((j) => vector(k, sharedHead * m + j));
  // A query at a time, with only the keys that it may see, and no values: far less to compute and to hold.
  for (let i = first; i < first + count; i++) {
    const seen = allowed ? positions.filter((j) => allowed[i * m + j]) : positions;
    const twists = { softcap: layer.softcap, sink: layer.sinks?.()[head] };
    const options = { ...twists, scale: layer.scale, bias: bias && [seen.map((j) => bias[(head * n + i) * m + j])] };
    const visible = seen.map((j) => keys[j]);
    const [row] = attend([vector(q, head * n + i)], visible, [[]], options).weights;
    for (let at = 0; at < seen.length; at++) weights[(i - first) * m + seen[at]] = row[at];
  }
  return weights;
}

/** One head, or with no head the layer's mean, under a measure. @param {Stack} stack @param {number} index @param {number | null} head @param {string} measure */
export function measured(stack, index, head, measure) {
  const [layer, [heads, n, m]] = [stack.layers[index], stack.shape];
  const chosen = head === null ? range(heads) : [head];
  const mean = new Float32Array(n * m);
  for (const each of chosen) {
    const weights = headWeights(layer, stack.shape, each);
    const lengths = measure === "norm" && layer.value_lengths?.().subarray(each * m, (each + 1) * m);
    if (lengths) weighByLength(weights, lengths);
    for (let at = 0; at < mean.length; at++) mean[at] += weights[at] / chosen.length;
  }
  return measure === "contacts" ? contacts(mean, stack.special) : mean;
}

/** @param {Float32Array} weights @param {Float32Array} lengths */
function weighByLength(weights, lengths) {
  for (let start = 0; start < weights.length; start += lengths.length) {
    const row = lengths.map((length, j) => length * weights[start + j]);
    const total = sum(row) || 1;
    for (let j = 0; j < row.length; j++) weights[start + j] = row[j] / total;
  }
}

/** @param {Float32Array} weights @param {boolean[]} special */
function contacts(weights, special) {
  const n = special.length;
  const symmetric = weights.map((weight, at) => {
    const [i, j] = [Math.floor(at / n), at % n];
    return special[i] || special[j] ? 0 : weight + weights[j * n + i];
  });
  const totals = Float32Array.from(special, (_, i) => sum(symmetric.subarray(i * n, (i + 1) * n)));
  const all = sum(totals) || 1;
  return symmetric.map((value, at) => Math.max(value - (totals[Math.floor(at / n)] * totals[at % n]) / all, 0));
}

/** Sum what goes to a word, and average what comes from it. A cell with no allowed pair is NaN.
 * @param {Float32Array} values @param {Uint8Array | undefined} allowed @param {number} m @param {Spans} rows @param {Spans} columns */
export function regrouped(values, allowed, m, rows, columns) {
  const shown = new Float32Array(rows.length * columns.length);
  rows.forEach(([top, bottom], row) => {
    columns.forEach(([left, right], column) => {
      let total = 0;
      let isAllowed = !allowed;
      for (let i = top; i < bottom; i++) {
        for (let j = left; j < right; j++) {
          total += values[i * m + j];
          isAllowed ||= Boolean(allowed?.[i * m + j]);
        }
      }
      shown[row * columns.length + column] = isAllowed || total ? total / (bottom - top) : Number.NaN;
    });
  });
  return shown;
}
