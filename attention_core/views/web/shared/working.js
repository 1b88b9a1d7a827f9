// One cell of a trace, written out with its actual numbers: the twin of experiments/arithmetic.py.
import { el } from "../dom.js";
import { dot } from "./attend.js";
import { isExact, number, readDot, sum } from "./numbers.js";
import { fill } from "./words.js";

/**
 * @typedef {import("./trace.js").Trace} Trace
 * @typedef {Record<string, string>} Words from `arithmetic.words()`
 * @typedef {[text: string, role?: string]} Part
 * @typedef {{title: string, parts: Part[]}} Line
 */

const MOST_TERMS = 6;
const SAFE_EXPONENT = 9;

/** @param {number[]} values */
const sign = (...values) => (values.every((value) => isExact(value) && Math.abs(value) < 1e6) ? "=" : "≈");
/** @param {number} value */
const operand = (value) => (value < 0 ? `(${number(value)})` : number(value));
/** @param {number} value @param {number[]} operands @returns {Part[]} */
const result = (value, ...operands) => [[` ${sign(value, ...operands)} `], [number(value), "accent"]];

/** @param {string} title @param {string} sentence @param {string} value @returns {Line} */
function remark(title, sentence, value) {
  const [start, end] = sentence.split("{value}");
  return { title, parts: [[start], [value, "accent"], [end]] };
}

/** Every index if there are few; else those of the largest terms, and the rest. @param {number[]} terms */
function largest(terms) {
  const all = [...terms.keys()];
  if (terms.length <= MOST_TERMS + 2) return [all, []];
  all.sort((a, b) => Math.abs(terms[b]) - Math.abs(terms[a]));
  return [all.slice(0, MOST_TERMS / 2 + 1), all.slice(MOST_TERMS / 2 + 1)];
}

/**
 * @param {string} title @param {[number[], string]} left @param {[number[], string]} right each with its role
 * @param {number} total @param {Words} words @returns {Line}
 */
export function sumOfProducts(title, [left, leftRole], [right, rightRole], total, words) {
  const products = left.map((value, i) => value * right[i]);
  const [shown, rest] = largest(products);
  /** @type {Part[]} */
  const parts = [];
  for (const i of shown) {
    parts.push([parts.length ? " + " : ""], [operand(left[i]), leftRole], [" × "], [operand(right[i]), rightRole]);
  }
  const others = { sum: operand(sum(rest.map((i) => products[i]))), count: rest.length };
  if (rest.length) parts.push([` + ${fill(words.rest, others)}`]);
  return { title, parts: [...parts, ...result(total, ...left, ...right)] };
}

/** @param {Trace} trace @param {number} row @param {number} column @param {Words} words */
function scaleLines(trace, row, column, words) {
  const [score, width] = [trace.scores[row][column], trace.q[0].length];
  let scaled = trace.scaled[row][column];
  const by = Math.abs(trace.scale * Math.sqrt(width) - 1) < 1e-5 ? `÷ √${width}` : `× ${number(trace.scale)}`;
  /** @type {Line[]} */
  const lines = [];
  if (trace.scale === 1) lines.push(remark(words.scale, words.undivided, number(scaled)));
  else lines.push({ title: words.scale, parts: [[`${number(score)} ${by}`], ...result(scaled, score)] });
  if (trace.softcap) {
    const [cap, before] = [number(trace.softcap), scaled];
    scaled = trace.softcap * Math.tanh(scaled / trace.softcap);
    lines.push({ title: words.cap, parts: [[`${cap} × tanh(${number(before)} ÷ ${cap})`], ...result(scaled, before)] });
  }
  if (trace.bias) {
    const bias = trace.bias[row][column];
    lines.push({
      title: words.bias,
      parts: [[`${number(scaled)} + ${operand(bias)}`], ...result(scaled + bias, bias)],
    });
  }
  if (trace.logits[row][column] === -Infinity) lines.push(remark(words.mask, words.blocked, "−∞"));
  return lines;
}

/** @param {Trace} trace @param {number} row @param {number} column @param {Words} words @returns {Line[]} */
function softmaxLines(trace, row, column, words) {
  let logits = trace.logits[row];
  if (!logits.some(Number.isFinite)) return [remark(words.softmax, words.empty, "0")];
  if (logits[column] === -Infinity) return [remark(words.softmax, "exp(−∞) = {value}", "0")];
  const lines = [];
  if (typeof trace.sink === "number") {
    lines.push(remark(words.sink, words.sunk, number(trace.sink)));
    logits = [...logits, trace.sink];
  }
  const most = Math.max(...logits);
  if (Math.abs(most) > SAFE_EXPONENT) {
    lines.push(remark(words.shift, words.shifted, number(most)));
    logits = logits.map((logit) => logit - most);
  }
  const terms = logits.filter(Number.isFinite);
  const exponentials = terms.map(Math.exp);
  const [shown, rest] = largest(exponentials);
  const total = shown.map((i) => `exp(${number(terms[i])})`);
  const others = { sum: number(sum(rest.map((i) => exponentials[i]))), count: rest.length };
  if (rest.length) total.push(fill(words.rest, others));
  const [own, whole] = [Math.exp(logits[column]), sum(exponentials)];
  const share = fill(words.share, { score: number(logits[column]) });
  const division = `${share} ${sign(own, whole)} ${number(own)} ÷ ${number(whole)}`;
  return [
    ...lines,
    { title: words.total, parts: [[total.join(" + ")], ...result(whole, ...terms)] },
    { title: words.softmax, parts: [[division], ...result(trace.weights[row][column], own, whole)] },
  ];
}

/**
 * The steps that lead to one cell. For "mix" the column is a dimension; otherwise it is a key.
 * @param {Trace} trace @param {string} step @param {number} row @param {number} column @param {Words} words
 */
export function explain(trace, step, row, column, words) {
  const { q, k, v, scores, weights, output } = trace;
  if (step === "mix") {
    const values = v.map((value) => value[column]);
    return [sumOfProducts(words.mix, [weights[row], "accent"], [values, "value"], output[row][column], words)];
  }
  const lines = [sumOfProducts(words.score, [q[row], "query"], [k[column], "key"], scores[row][column], words)];
  if (step !== "score") lines.push(...scaleLines(trace, row, column, words));
  if (step === "softmax") lines.push(...softmaxLines(trace, row, column, words));
  return lines;
}

/** The same score as |q| |k| cos θ. A zero vector has no angle. @param {number[]} q @param {number[]} k @returns {Line[]} */
export function asAngle(q, k) {
  const [a, b] = [Math.hypot(...q), Math.hypot(...k)];
  if (!(a * b > 0 && a * b < Infinity)) return [];
  const degrees = (Math.acos(Math.max(-1, Math.min(1, dot(q, k) / (a * b)))) * 180) / Math.PI;
  /** @type {Part[]} */
  const parts = [[number(a), "query"], [" × "], [number(b), "key"], [` × cos ${degrees.toFixed(1)}°`]];
  const end = result(readDot(q, k), a, b, ((degrees % 90) * Math.PI) / 180);
  return [{ title: "|q| |k| cos θ", parts: [...parts, ...end] }];
}

/** The children of a `dl.al-working`. @param {Line[]} lines */
export const workingNodes = (lines) =>
  lines.flatMap(({ title, parts }) => [
    el("dt", "", {}, title),
    el("dd", "", {}, ...parts.map(([text, role]) => (role ? el("b", `al-${role}`, {}, text) : text))),
  ]);
