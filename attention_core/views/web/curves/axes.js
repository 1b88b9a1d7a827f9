// From numbers to places and labels.
import { largeLabel } from "../shared/magnified.js";
import { svg } from "../shared/svg.js";

/** @typedef {{title: string, log: boolean, percent: boolean, span: [number, number], ticks: number[]}} Ruler */

const DIGIT = 8 / 15; // about its width, as a share of the font's size
export const MARGIN = { top: 8, right: 14, bottom: 42 };

/**
 * Sizes a plot, and makes its grid, its labels and the functions that place values in it.
 * @param {SVGSVGElement} plot @param {{x: Ruler, y: Ruler, height: number}} chart @param {number} width
 */
export function framed(plot, { x, y, height }, width) {
  const size = largeLabel(plot);
  const letter = DIGIT * size;
  const left = 10 + letter * Math.max(4, ...y.ticks.map((tick) => tickLabel(tick, y).length));
  const [right, bottom] = [width - MARGIN.right, height - MARGIN.bottom];
  const [across, up] = [placer(x, left, right), placer(y, bottom, MARGIN.top)];
  let lastRow = Infinity;
  const rows = y.ticks.flatMap((tick) => {
    if (Math.abs(lastRow - up(tick)) < 0.8 * size) return [];
    lastRow = up(tick);
    return [
      svg("path", { class: "al-curves-grid", d: `M${left} ${up(tick)}H${right}` }),
      svg("text", { x: left - 7, y: up(tick) + 5, "text-anchor": "end" }, tickLabel(tick, y)),
    ];
  });
  let taken = -Infinity;
  const columns = x.ticks.flatMap((tick) => {
    const label = tickLabel(tick, x);
    const half = (letter * label.length) / 2;
    const middle = Math.min(across(tick), width - half);
    if (middle - half < taken + letter) return [];
    taken = middle + half;
    return [
      svg("path", { class: "al-curves-grid", d: `M${across(tick)} ${MARGIN.top}V${bottom + 4}` }),
      svg("text", { x: middle, y: bottom + 19, "text-anchor": "middle" }, label),
    ];
  });
  const name = svg("text", { x: (left + right) / 2, y: height - 5, "text-anchor": "middle" }, x.title);
  plot.setAttribute("viewBox", `0 0 ${width} ${height}`);
  plot.setAttribute("height", String(height));
  return { across, up, parts: [...rows, ...columns, name] };
}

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

/** If one tick needs a power of ten, all get one. @param {number} tick @param {Ruler} ruler */
export function tickLabel(tick, ruler) {
  if (!tick || !ruler.ticks.some((each) => written(each, ruler).includes("e"))) return written(tick, ruler);
  const [digits, power] = tick.toExponential(1).split("e").map(Number);
  const raised = String(power).replace(/./g, (sign) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[Number(sign)] ?? "⁻");
  return `${digits === 1 ? "" : `${written(digits, ruler)}×`}10${raised}`;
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
