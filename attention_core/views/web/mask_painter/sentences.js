// What a mask amounts to, in words.
import { fill, quoted } from "../shared/words.js";

/** @param {boolean[][]} grid @param {(value: boolean, row: number, column: number) => boolean} test */
const cellsWhere = (grid, test) =>
  grid.flatMap((row, i) => row.flatMap((value, j) => (test(value, i, j) ? [[i, j]] : [])));

/** @param {boolean[][]} allowed @param {string[]} names @param {Record<string, string>} words */
export function takeaway(allowed, names, words) {
  const count = cellsWhere(allowed, (value) => value).length;
  const leaks = cellsWhere(allowed, (value, i, j) => value && j > i);
  const empty = names.filter((_, i) => !allowed[i].includes(true));
  const sentences = [fill(words.allows, { count, total: names.length ** 2 })];
  if (leaks.length === 1) {
    const [query, key] = leaks[0].map((position) => quoted(names[position]));
    sentences.push(fill(words.one_leak, { query, key }));
  } else sentences.push(leaks.length ? fill(words.leaks, { count: leaks.length }) : words.sealed);
  if (empty.length) {
    sentences.push(
      fill(empty.length > 1 ? words.empty : words.one_empty, { query: quoted(empty[0]), count: empty.length }),
    );
  }
  return sentences.join(" ");
}
