// The line between a grid and the head view that it feeds. The head view paints and commits the choice, and says which
// cell is selected. So the grid's own data stays the same from head to head, and is neither sent nor drawn again.

/**
 * @typedef {object} Choice
 * @property {number} index
 * @property {string} title
 * @property {Record<string, string>} values for the page's state
 * @property {boolean} isRun one of a run of key presses
 * @property {Float32Array} [weights] the whole head
 * @property {{levels: Uint8Array, shape: [number, number], isOneRow: boolean}} [sketch] its thumbnail
 * @typedef {{selected: number | null, onChoice?: (choice: Choice) => void, onSelected?: () => void}} Feed
 */

/** @type {Map<string, Feed>} */
const feeds = new Map();

/** @param {string} link */
export function feed(link) {
  const found = feeds.get(link) ?? { selected: null };
  feeds.set(link, found);
  return found;
}

/** @param {string} link @param {number | null} index */
export function select(link, index) {
  feed(link).selected = index;
  feed(link).onSelected?.();
}
