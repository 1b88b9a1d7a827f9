// The numbers behind the view: one word's weights over the picture, and what can be said of them.
import { sum } from "../shared/numbers.js";

/** @import { Data } from "./types.js" */

/** @param {ArrayLike<number>} values */
export const largestAt = (values) => Array.from(values).indexOf(Math.max(...Array.from(values)));

/** @param {number} share */
export const percent = (share) => `${(100 * share).toFixed(share < 0.095 ? 1 : 0)}%`;

/** Exact where Python has sent them, and otherwise from the sketch. @param {Data} data @param {string} choice @param {number} word */
export function mapOf(data, choice, word) {
  const [, heads, words, rows, columns] = data.shape;
  const size = rows * columns;
  const exact = { finders: data.finders_maps, mean: data.mean_maps, [data.choice]: data.chosen_maps }[choice];
  if (exact) return exact.subarray(word * size, (word + 1) * size);
  const [layer, head] = choice.split(".").map(Number);
  const at = (layer * heads + head) * words + word;
  const levels = data.sketches.subarray(at * size, (at + 1) * size);
  return Float32Array.from(levels, (level) => (level / 255) ** 2 * data.peaks[at]);
}

/** The ninth of the picture around the brightest patch, unless that is hardly brighter than the rest.
 * @param {Data} data @param {Float32Array} map */
export function placeOf(data, map) {
  const [, , , rows, columns] = data.shape;
  const patch = largestAt(map);
  if (map[patch] < (2 * sum(map)) / map.length) return null;
  const third = (/** @type {number} */ index, /** @type {number} */ count) => Math.floor((3 * (index + 0.5)) / count);
  return data.places[third(Math.floor(patch / columns), rows)][third(patch % columns, columns)];
}

/** The mean head's weight on the picture, in each layer. @param {Data} data @param {number} word */
export function sharesByLayer({ shape: [layers, heads, words], shares }, word) {
  const ofLayer = (/** @type {number} */ layer) =>
    sum(Array.from({ length: heads }, (_, head) => shares[(layer * heads + head) * words + word])) / heads;
  return Array.from({ length: layers }, (_, layer) => ofLayer(layer));
}
