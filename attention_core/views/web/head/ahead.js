// A head that was chosen in the grid, as it can be painted before the server answers.

/** @import { HeadData } from "./types.js" */
/** @import { Choice } from "../shared/feed.js" */

/** Null if the grid has nothing to go on. @param {HeadData} data @param {Choice} choice @param {number} query @returns {HeadData | null} */
export function ahead(data, { title, weights: whole, sketch }, query) {
  const found = whole ?? (sketch && enlarged(data, sketch, query));
  if (found?.length !== data.weights.length) return null;
  const weights = found.map((value, at) => (Number.isNaN(data.weights[at]) && !(whole && value) ? Number.NaN : value));
  const shows = `${title} ${data.rows.labels.length} ahead`;
  return { ...data, title, weights, shows, scale: fitted(data.scale, weights) };
}

/** A scale like this one that ends at the largest weight. @param {HeadData["scale"]} scale @param {Float32Array} weights */
export function fitted(scale, weights) {
  let largest = 0;
  for (let at = 0; at < weights.length; at++) if (weights[at] > largest) largest = weights[at];
  const high = largest || 1;
  return { ...scale, high, low: (scale.low * high) / scale.high };
}

/** @param {HeadData} data @param {NonNullable<Choice["sketch"]>} sketch @param {number} query */
function enlarged(data, { levels, shape: [rows, columns], isOneRow }, query) {
  const [n, m] = [data.rows.labels.length, data.columns.labels.length];
  const shares = Float32Array.from(levels, (level) => (level / 255) ** 2); // undoes `colour_levels`
  const weights = new Float32Array(n * m);
  if (isOneRow) {
    if (data.first_key + shares.length <= m) weights.set(shares, query * m + data.first_key);
    return weights;
  }
  const [down, across] = [Math.ceil(n / rows), Math.ceil(m / columns)];
  for (let i = 0; i < n; i++) {
    const line = Math.floor(i / down) * columns;
    for (let j = 0; j < m; j++) weights[i * m + j] = shares[line + Math.floor(j / across)];
  }
  return weights;
}
