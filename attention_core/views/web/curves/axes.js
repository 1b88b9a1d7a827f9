// From numbers to places and labels.

/** @typedef {{title: string, log: boolean, percent: boolean, span: [number, number], ticks: number[]}} Ruler */

/** @param {Ruler} ruler @param {number} from @param {number} to @returns {(value: number) => number} */
export function placer({ log, span }, from, to) {
  const stretch = log ? Math.log : Number;
  const [low, high] = span.map((end) => stretch(end));
  return (value) => from + ((to - from) * (stretch(value) - low)) / (high - low);
}

/** Whole numbers in full, and others to three digits. @param {number} value @param {{percent: boolean}} ruler */
export function written(value, { percent }) {
  const size = Math.abs(value);
  let text = value.toLocaleString("en", size >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 });
  if (percent) text = `${Math.round(100 * value)}%`;
  else if (size >= 1e7 || (size && size < 1e-3)) text = value.toExponential(1).replace(".0", "").replace("+", "");
  return text.replaceAll("-", "−");
}

/** The unbroken stretches of a line, as indices. @param {(number | null)[][]} columns */
export function stretches(...columns) {
  /** @type {number[][]} */
  const found = [[]];
  for (const i of columns[0].keys()) {
    if (columns.every((column) => column[i] !== null)) found[found.length - 1].push(i);
    else found.push([]);
  }
  return found.filter((stretch) => stretch.length);
}
