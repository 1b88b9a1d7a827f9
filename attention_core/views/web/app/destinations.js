// Where the menu leads: to each page as the visitor left it.

/**
 * @typedef {object} Places
 * @property {Record<string, string>} left the query of each page when it was last seen
 * @property {Record<string, string>} followed the query that a page was opened with, if that only followed the visitor
 * @property {string} following the model, text and head of the latest model page
 */

/**
 * The model, text and head follow to a model page, unless the visitor has done something of their own there.
 * @param {Partial<Places>} places
 * @param {string} page
 * @param {boolean} isModelPage
 * @returns {{query: string, places: Partial<Places>}}
 */
export function destination(places, page, isModelPage) {
  const left = places.left?.[page] ?? "";
  const isOwn = left !== "" && left !== places.followed?.[page];
  if (isOwn || !isModelPage) return { query: left, places };
  const query = places.following ?? "";
  return { query, places: { ...places, followed: { ...places.followed, [page]: query } } };
}
