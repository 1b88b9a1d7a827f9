// What the last edit changed downstream, as marked cells and as a sentence.
import { fill } from "../shared/words.js";

/** @typedef {Record<string, number[][]>} Stages by the ids of their tables */

const INPUTS = { x: "X", wq: "Wq", wk: "Wk", wv: "Wv" };

/** @param {Stages} before @param {Stages} after @returns {import("../shared/cells.js").Place[]} */
export function changedCells(before, after) {
  return Object.entries(after).flatMap(([table, values]) =>
    values.flatMap((each, row) =>
      each.flatMap((value, column) => {
        const old = before[table][row][column];
        return Math.abs(value - old) <= 1e-12 * Math.abs(old) ? [] : [{ table, row, column }];
      }),
    ),
  );
}

/** Empty if nothing was edited. @param {{table: string}[]} changed @param {Record<string, string>} words */
export function sentenceOf(changed, words) {
  const tables = new Set(changed.map(({ table }) => table));
  const results = { q: "Q", k: "K", v: "V", softmax: words.weights, mix: words.output };
  /** @param {Record<string, string>} names @param {boolean} isChanged */
  function listed(names, isChanged) {
    const [start = "", ...rest] = Object.keys(names).flatMap((id) => (tables.has(id) === isChanged ? names[id] : []));
    return rest.reduce(
      (first, second, i) => fill(i < rest.length - 1 ? words.comma : words.and, { first, second }),
      start,
    );
  }
  const [edited, moved, stayed] = [listed(INPUTS, true), listed(results, true), listed(results, false)];
  return edited && fill(words[moved && stayed ? "some" : moved ? "all" : "none"], { edited, moved, stayed });
}
