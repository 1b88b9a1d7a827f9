/** @import { HeadData } from "./types.js" */

/** Puts back the rows and columns that were not sent, being all gaps. @param {HeadData} data @returns {HeadData} */
export function withGaps(data) {
  if (!data.places) return data;
  const { rows, columns } = data.places;
  const m = data.columns.labels.length;
  const weights = new Float32Array(data.rows.labels.length * m).fill(Number.NaN);
  let next = 0;
  for (const row of rows) for (const column of columns) weights[row * m + column] = data.weights[next++];
  return { ...data, weights, places: null };
}
