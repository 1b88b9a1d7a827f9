// What a mask amounts to, in words and in the page's state.
import { fill, quoted } from "../shared/words.js";

/** @param {boolean[][]} grid @param {(value: boolean, row: number, column: number) => boolean} test */
const cellsWhere = (grid, test) =>
  grid.flatMap((row, i) => row.flatMap((value, j) => (test(value, i, j) ? [[i, j]] : [])));

/** The cells that differ from the rules, as `0-1,2-2`. @param {boolean[][]} allowed @param {boolean[][]} unpainted */
export const flipsOf = (allowed, unpainted) =>
  cellsWhere(allowed, (value, i, j) => value !== unpainted[i][j])
    .map((cell) => cell.join("-"))
    .join(",");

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
