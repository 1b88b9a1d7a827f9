// Which tokens a press picks. A stretch is [first, after the last].

/** @typedef {[number, number]} Stretch */

const ENDS_IN_WORD = /[\p{L}\p{N}]$/u;
const STARTS_IN_WORD = /^[\p{L}\p{N}]/u;

/** A press picks the whole word or number, and a press inside that picks one token. */
export function pressed(/** @type {string[]} */ labels, /** @type {number} */ at, /** @type {Stretch} */ picked) {
  /** @param {number} i */
  const joinsNext = (i) => ENDS_IN_WORD.test(labels[i] ?? "") && STARTS_IN_WORD.test(labels[i + 1] ?? "");
  let [start, stop] = [at, at + 1];
  while (joinsNext(start - 1)) start--;
  while (joinsNext(stop - 1)) stop++;
  const isWordPicked = picked[0] === start && picked[1] === stop;
  return /** @type {Stretch} */ (isWordPicked ? [at, at + 1] : [start, stop]);
}

/** @param {number} one @param {number} other @returns {Stretch} */
export function between(one, other) {
  return [Math.min(one, other), Math.max(one, other) + 1];
}
