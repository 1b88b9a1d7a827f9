// What ui/screens/follow_sentence/picture.py sends, and how to read its arrays.

/**
 * @typedef {"tokens" | "embedding" | "before" | "qkv" | "weights" | "mixed" | "stream" | "mlp" | "after" | "answer"} Stage
 * @typedef {{temperature: number, top_k: number, top_p: number}} Sampler
 * @typedef {{id: number, label: string, probability: number, before: number | null}} Answer
 * @typedef {{layer: number, head: number, token: number, open: string, off: string[], sampler: Sampler}} Choice
 * @typedef {{title: string, parts: [string, string][]}} Line
 * @typedef {{of: string, text: string, tables: object[], lines: Line[], trace: Omit<TraceData, "numbers"> | null}} Detail
 * @typedef {import("../trace/view.js").Data} TraceData
 *
 * @typedef {object} Journey
 * @property {string[]} labels of the tokens in the window
 * @property {number[]} ids
 * @property {number} start the window's first position
 * @property {number} answer_at
 * @property {number} layers
 * @property {number} heads
 * @property {Uint8Array} percent (layers, heads, window, window + 1)
 * @property {Uint8Array} strips
 * @property {Record<string, number[]>} shapes of the strips, in order
 * @property {[number, number][]} groups
 * @property {Answer[]} answers
 * @property {"next_token" | "fill_mask" | "classify"} task
 * @property {boolean} can_write
 * @property {boolean[]} can_hide for each token
 * @property {{wiring: string, key_heads: number}} anatomy
 * @property {Choice} choice
 * @property {number} seed
 * @property {number} max_top_k
 * @property {Detail | null} detail
 * @property {Uint8Array} trace_numbers
 * @property {import("../shared/player.js").Frames} frames
 * @property {Record<Stage, {title: string, note: string, story: string}>} stages
 * @property {Record<string, string>} words
 * @property {string} shows
 */

/** @type {Stage[]} */
export const STAGES = ["tokens", "embedding", "before", "qkv", "weights", "mixed", "stream", "mlp", "after", "answer"];

/** One query's weights in percent. The last is for all the keys outside the window. @param {Journey} journey @param {Choice} choice @param {number} row */
export function percentsOf({ percent, heads, labels }, { layer, head }, row) {
  const start = ((layer * heads + head) * labels.length + row) * (labels.length + 1);
  return percent.subarray(start, start + labels.length + 1);
}

/** The first numbers of one vector, from 0 to 255, or null if the model has none. @param {Journey} journey @param {string} name @param {number[]} index */
export function stripOf({ strips, shapes }, name, ...index) {
  let start = 0;
  for (const [each, shape] of Object.entries(shapes)) {
    if (each === name) {
      const size = shape[index.length];
      start += size * index.reduce((flat, at, axis) => flat * shape[axis] + at, 0);
      return strips.subarray(start, start + size);
    }
    start += shape.reduce((a, b) => a * b);
  }
  return null;
}

/** @param {Journey} journey @param {number} head */
export const keyHeadOf = ({ heads, anatomy }, head) => Math.floor(head / (heads / anatomy.key_heads));

/** @param {Choice} choice */
export const headName = ({ layer, head }) => `${layer}.${head}`;

/** @param {number} probability */
export function asPercent(probability) {
  if (probability > 0 && probability < 0.0005) return "<0.1%";
  return probability < 1 && probability >= 0.9995 ? ">99.9%" : `${(100 * probability).toFixed(1)}%`;
}
