// The twin of analysis/sampling.py, for reshaping the bars during a drag. A test holds the two together.

/**
 * The probability of one member of each group.
 * @param {[number, number][]} groups [logit, count], falling
 * @param {import("./data.js").Sampler} sampler
 */
export function reshaped(groups, { temperature, top_k, top_p }) {
  const kept = top_k ? groups.slice(0, top_k) : groups; // the first groups are single answers
  const sizes = kept.map(([logit]) => Math.exp((logit - groups[0][0]) / temperature));
  const wanted = top_p * kept.reduce((sum, [, count], i) => sum + count * sizes[i], 0);
  let [total, used] = [0, 0];
  for (; used < kept.length && total < wanted; used++) {
    total += sizes[used] * Math.min(kept[used][1], Math.ceil((wanted - total) / sizes[used]));
  }
  return groups.map((_, i) => (i < used ? sizes[i] / total : 0));
}
