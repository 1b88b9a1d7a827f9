// Which tokens along an axis get a label, and how large.
import { clamp } from "../dom.js";
import { strongestKeys } from "./zoom.js";

/** @import { Head } from "./types.js" */

const SMALLEST_FONT = 10;

/**
 * The letters shrink before any label is dropped. After that every second or third is kept, and always `wanted`.
 * @param {{start: number, count: number, pitch: number}} axis `pitch` is the pixels from one token to the next
 * @param {number} largestFont
 * @param {number | undefined} wanted
 */
export function labelled({ start, count, pitch }, largestFont, wanted) {
  const every = Math.max(1, Math.ceil(SMALLEST_FONT / pitch));
  const all = Array.from({ length: count }, (_, i) => start + i);
  const anchor = wanted !== undefined && all.includes(wanted) ? wanted : 0;
  return {
    positions: all.filter((position) => (position - anchor) % every === 0),
    fontSize: clamp(Math.floor(pitch * every), SMALLEST_FONT, largestFont),
  };
}

/** The pinned query, and the key that is pinned or that it looks at most. @param {Head} head */
export function pinnedWords(head) {
  const { pinned } = head;
  return { query: pinned?.row, key: pinned ? (pinned.column ?? strongestKeys(head, pinned.row)[0]) : undefined };
}
