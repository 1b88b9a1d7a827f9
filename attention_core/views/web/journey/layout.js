// Where everything stands. "Along" is the way that the tokens travel: to the right, or on a narrow screen downwards.
import { clamp } from "../dom.js";
import { sum } from "../shared/numbers.js";
import { STAGES } from "./data.js";

const NARROW = 928;
const ANSWERS_WIDTH = 256;
export const GUTTER = 76; // for the headings, when the picture runs downwards
const LEAST_WIDTHS = [118, 80, 50, 60, 90, 48, 70, 86, 50, 20]; // in which each stage's heading fits
const SHARES = [6, 20, 6, 63, 69, 17, 12, 23, 6, 48]; // of the width that is left
const HEIGHTS = [62, 44, 30, 58, 84, 30, 38, 54, 30, 28];

/** @typedef {ReturnType<typeof layoutFor>} Layout */

/** @param {number} width @param {number} count of tokens */
export function layoutFor(width, count) {
  const isDown = width < NARROW;
  const unit = (width - ANSWERS_WIDTH - sum(LEAST_WIDTHS)) / sum(SHARES);
  const lengths = isDown ? HEIGHTS : LEAST_WIDTHS.map((least, i) => least + SHARES[i] * unit);
  let length = 0;
  const spans = Object.fromEntries(
    STAGES.map((stage, i) => {
      length += lengths[i];
      return [stage, [length - lengths[i], length]];
    }),
  );
  const [rail, first] = isDown ? [12, 32] : [62, 84];
  const room = isDown ? width - GUTTER - first - 4 : 322;
  const pitch = clamp(room / count, isDown ? 15 : 16, isDown ? 52 : 44);
  const breadth = first + Math.max(room, pitch * count) + (isDown ? 4 : 22);
  /** The middle of a token's lane. @param {number} row */
  const lane = (row) => first + pitch * (row + 0.5);
  return { isDown, spans, length, breadth, rail, first, pitch, lane };
}
