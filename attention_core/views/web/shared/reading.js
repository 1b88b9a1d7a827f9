// The sentence that says where one query looks: the twin of readings.of_row.
import { fixed, number } from "./numbers.js";
import { fill, quoted } from "./words.js";

const TIE = 1e-6;

/**
 * @param {Pick<import("./trace.js").Trace, "weights" | "logits">} trace
 * @param {number} row
 * @param {{queries: string[], keys: string[], is_self: boolean}} labels
 * @param {Record<string, string>} words from `readings.row_words()`
 */
export function readingOfRow({ weights, logits }, row, { queries, keys, is_self }, words) {
  const values = weights[row];
  const allowed = [...values.keys()].filter((j) => logits[row][j] > -Infinity);
  /** @param {number[]} columns */
  function tiedForMost(columns) {
    const most = Math.max(...columns.map((j) => values[j]));
    return columns.filter((j) => most - values[j] <= TIE * most);
  }
  const best = tiedForMost(allowed);
  const after = tiedForMost(allowed.filter((j) => !best.includes(j)));

  function kind() {
    if (!values.some(Boolean)) return "none";
    if (best.length > 2 && !after.length) return allowed.length === values.length ? "all" : "all_allowed";
    if (best.length > 1) return ["two", "three"][best.length - 2] ?? "many";
    if (!values[after[0]]) return "only";
    return ["then", "then_two"][after.length - 1] ?? "then_many";
  }
  const [first, second, third] = [...best, ...after].map((j) =>
    is_self && j === row ? words.itself : quoted(keys[j]),
  );
  const [most, next] = [best, after].map(([j]) => (values[j] >= 5e-4 ? fixed : number)(values[j] ?? 0));
  const count = (best.length > 1 ? best : after).length;
  return fill(words[kind()], {
    query: quoted(queries[row]),
    noun: words.noun,
    first,
    second,
    third,
    most,
    next,
    count,
  });
}
