// Underlines each term where it first appears on the page. A highlight changes no node, so neither React nor a view minds.
import { PARTS } from "../app/internals.js";

/** @typedef {{term: import("./terms.js").Term, range: Range}} Mark */

/** Only our own sentences are read. Give any other element that holds some the class `al-ours`. */
const OURS = `.al-ours, .al-tagline, .al-takeaway, .al-small, ${PARTS.prose}, ${PARTS.fieldLabel}`;
const NOT_PROSE = `bdi, code, a, button, .al-token, ${PARTS.formula}, ${PARTS.toggle}`;

/** @param {MutationRecord} change */
export function bringsWords({ type, target, addedNodes }) {
  if (type === "attributes") return true; // a lesson or a presentation has put some in or out of sight
  if ((target instanceof Element ? target : target.parentElement)?.closest(OURS)) return true;
  return [...addedNodes].some((node) => node instanceof Element && (node.matches(OURS) || node.querySelector(OURS)));
}

/** @param {(text: string) => import("./terms.js").Found[]} find @returns {Mark[]} */
export function markFirstUses(find) {
  /** @type {Map<import("./terms.js").Term, Mark>} */
  const marks = new Map();
  for (const sentence of document.querySelector(PARTS.main)?.querySelectorAll(OURS) ?? []) {
    const nodes = textNodesOf(sentence);
    for (const { term, start, end } of find(nodes.map((node) => node.data).join(""))) {
      const range = marks.has(term) ? null : rangeIn(nodes, start, end);
      const parent = range?.startContainer.parentElement;
      if (range && parent && !parent.closest(NOT_PROSE) && parent.checkVisibility({ visibilityProperty: true })) {
        marks.set(term, { term, range });
      }
    }
  }
  CSS.highlights.set("al-term", new Highlight(...[...marks.values()].map(({ range }) => range)));
  return [...marks.values()];
}

/** @param {Element} element */
function textNodesOf(element) {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const nodes = [];
  while (walker.nextNode()) nodes.push(/** @type {Text} */ (walker.currentNode));
  return nodes;
}

/** Null unless the letters lie within one node. @param {Text[]} nodes @param {number} start @param {number} end */
function rangeIn(nodes, start, end) {
  let before = 0;
  for (const node of nodes) {
    if (start >= before && end <= before + node.length) {
      const range = new Range();
      range.setStart(node, start - before);
      range.setEnd(node, end - before);
      return range;
    }
    before += node.length;
  }
  return null;
}
