// The cells that the visitor has painted. Each holds what it is, so no change of the rules can turn it round.

/** @typedef {Record<string, boolean>} Painting whether a cell, named as `0-1`, is allowed */

/** @param {boolean[][]} unpainted @param {Painting} painting */
export const maskOf = (unpainted, painting) =>
  unpainted.map((row, i) => row.map((isAllowed, j) => painting[`${i}-${j}`] ?? isAllowed));

/**
 * A cell that is painted back to what the rules give follows the rules again.
 * @param {boolean[][]} unpainted @param {Painting} painting @param {[number, number][]} cells @param {boolean} value
 */
export function withStroke(unpainted, painting, cells, value) {
  const next = { ...painting };
  for (const [row, column] of cells) {
    const name = `${row}-${column}`;
    if (unpainted[row][column] !== value) next[name] = value;
    else if (next[name] !== value) delete next[name];
  }
  return next;
}

/** As the page's state has it. @param {Painting} painting */
export function valuesOf(painting) {
  const names = Object.keys(painting).sort();
  const cells = (/** @type {boolean} */ value) => names.filter((name) => painting[name] === value).join() || null;
  return { opened: cells(true), shut: cells(false) };
}
