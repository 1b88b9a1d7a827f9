// Two rows of words, joined by ribbons as wide as their weights.
import { el } from "../dom.js";
import { setAttributes, svg } from "../shared/svg.js";

/**
 * @typedef {{text: string, place: number, role: string, note: string}} Word
 * @typedef {{id: string, title: string, above: Word[], below: Word[], weights: number, places: number}} Ribbons
 */

const HEIGHT = 72;

export function createRibbons() {
  const caption = el("figcaption");
  const [upper, lower] = [el("div", "al-film-words"), el("div", "al-film-words al-film-below")];
  const links = svg("svg", { height: HEIGHT, "aria-hidden": "true" });
  const node = el("figure", "al-film-ribbons", {}, caption, upper, links, lower);

  /** @param {Ribbons} part @param {import("./view.js").Scene} scene */
  function show({ id, title, above, below, weights, places }, { numbers }) {
    const slot = node.clientWidth / places;
    caption.replaceChildren(el("b", "", {}, title));
    node.dataset.id = id;
    showWords(upper, above, slot);
    showWords(lower, below, slot);
    const paths = resized(links, above.length * below.length, () => svg("path"));
    for (const [at, path] of paths.entries()) {
      const [from, to] = [above[at % above.length], below[Math.floor(at / above.length)]];
      const [x0, x1] = [(from.place + 0.5) * slot, (to.place + 0.5) * slot];
      const weight = numbers[weights + at];
      setAttributes(path, {
        d: `M${x0} 0C${x0} ${HEIGHT / 2} ${x1} ${HEIGHT / 2} ${x1} ${HEIGHT}`,
        "stroke-width": weight * Math.min(18, slot * 0.6),
        opacity: 0.7 - 0.2 * weight,
      });
    }
  }

  return { node, show };
}

/** @param {HTMLElement} row @param {Word[]} words @param {number} slot */
function showWords(row, words, slot) {
  const hasNotes = words.some((word) => word.note);
  const chips = resized(row, words.length, () => el("span"));
  for (const [i, { text, place, role, note }] of words.entries()) {
    chips[i].replaceChildren(el("b", `al-${role}`, {}, text), ...(hasNotes ? [el("small", "", {}, note)] : []));
    chips[i].setAttribute("style", `width:${slot}px;transform:translateX(${place * slot}px)`);
  }
}

/** The children of `parent`, made or removed until there are `count`. Those that stay can slide.
 * @param {Element} parent @param {number} count @param {() => Element} make */
function resized(parent, count, make) {
  while (parent.childElementCount < count) parent.append(make());
  while (parent.childElementCount > count) parent.lastElementChild?.remove();
  return [...parent.children];
}
