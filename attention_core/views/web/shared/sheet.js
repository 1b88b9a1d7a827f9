// The page's editable matrices, as the editor and the pictures share them. Each act shows here at once, and goes to
// Python through the editor's host alone, so one check keeps all older answers out.

/**
 * @typedef {object} Editable
 * @property {string} name
 * @property {string} title
 * @property {string} note
 * @property {string} role
 * @property {string} rows the name of the axis
 * @property {string} columns
 * @property {string[][]} cells as typed
 * @property {[string, number][]} readings Python's reading of cells such as "1/2" and "1,5"
 * @property {[number, number] | null} invalid
 * @typedef {{matrices: Editable[], names: Record<string, string[]>, before: Record<string, string[][]> | null}} Content
 * @typedef {{matrix: string, row: number, column: number, texts: string[]}} Draft cells still being typed or dragged
 */

const PLAIN_NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;

const MOST_LIVE_CELLS = 256; // a larger matrix shows an edit once it is entered, or typing would lag

/** @type {Content} */
let content = { matrices: [], names: {}, before: null };
/** @type {Host | null} */
let host = null;
/** @type {Draft | null} */
let draft = null;
let hasActed = false;
/** @type {Set<() => void>} */
const listeners = new Set();

function announce() {
  for (const listener of listeners) listener();
}

/** @param {() => void} listener */
export function listen(listener) {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

/** Python's answer to every act so far. @param {Content} latest @param {Host} from */
export function receive(latest, from) {
  [content, host, hasActed] = [structuredClone(latest), from, false];
  announce();
}

/** @param {Host} from */
export function close(from) {
  if (host === from) [content, host, draft, hasActed] = [{ matrices: [], names: {}, before: null }, null, null, false];
}

/** Whether Python has yet to hear of something on screen. */
export const isAhead = () => hasActed || draft !== null;
export const matrices = () => content.matrices;
/** @param {string} name */
const find = (name) => content.matrices.find((matrix) => matrix.name === name);

/** @param {Editable} matrix */
export function cellsOf({ name, cells }) {
  if (draft?.matrix !== name) return cells;
  const { row, column, texts } = draft;
  return cells.map((each, i) => (i === row ? each.map((text, j) => texts[j - column] ?? text) : each));
}

/** The names of a matrix's rows, if they are tokens. @param {string} name */
export function namesOf(name) {
  const matrix = find(name);
  return matrix && content.names[matrix.rows]?.slice(0, matrix.cells.length);
}

/** Null if only Python can say what a cell means. @param {string} name @param {boolean} isBefore the last edit */
export function numbersOf(name, isBefore = false) {
  const matrix = find(name);
  if (!matrix) return null;
  const readings = new Map(matrix.readings);
  /** @param {string} text */
  const read = (text) => readings.get(text) ?? (PLAIN_NUMBER.test(text.trim()) ? Number(text) : Number.NaN);
  const earlier = (!draft && content.before?.[name]) || matrix.cells;
  const numbers = (isBefore ? earlier : cellsOf(matrix)).map((row) => row.map(read));
  return numbers.flat().every(Number.isFinite) ? numbers : null;
}

/** Show cells that are still changing. Null drops them. @param {Draft | null} next */
export function preview(next) {
  draft = next;
  if ((find(next?.matrix ?? "")?.cells.flat().length ?? 0) <= MOST_LIVE_CELLS) announce();
}

/** End the draft as one act. @param {Record<string, string>} also other state that the same gesture changed */
export function commit(also = {}) {
  const [done, matrix] = [draft, find(draft?.matrix ?? "")];
  if (!done || !matrix) return false;
  const cells = cellsOf(matrix);
  draft = null;
  // After a paste that Python has yet to read, the same text may still be a change.
  if (!hasActed && String(cells) === String(matrix.cells)) {
    announce();
    return false;
  }
  content.before &&= { [matrix.name]: matrix.cells };
  matrix.cells = cells;
  send({ act: "write", ...done, also });
  return true;
}

/** @param {Editable} matrix @param {number} row @param {string[]} names */
export function rename(matrix, row, names) {
  content.names[matrix.rows].splice(row, names.length, ...names);
  send({ act: "rename", matrix: matrix.name, row, names });
}

/** Axes with the same name grow and shrink together. @param {Editable} matrix @param {0 | 1} side @param {number} change */
export function resize(matrix, side, change) {
  const [axis, size] = side ? [matrix.columns, matrix.cells[0].length] : [matrix.rows, matrix.cells.length];
  for (const other of content.matrices) {
    const { cells } = other;
    const rows = other.rows === axis ? size + change : cells.length;
    const length = other.columns === axis ? size + change : cells[0].length;
    other.cells = Array.from({ length: rows }, (_, i) => Array.from({ length }, (_, j) => cells[i]?.[j] ?? "0"));
  }
  content.before &&= {};
  send({ act: "resize", matrix: matrix.name, side, change });
}

/** @param {{act: string} & Record<string, unknown>} act */
export function send(act) {
  hasActed = true;
  host?.emit(act);
  announce();
}
