// A term opens by pointing or tapping. The Glossary button lists the page's terms, and is the way in by keyboard.
import "./glossary.css";
import { app } from "../app/internals.js";
import { clamp, el } from "../dom.js";
import { bringsWords, markFirstUses } from "./marks.js";
import { finder } from "./terms.js";

/** @typedef {import("./terms.js").Term} Term */

const MARGIN = 8;
const tip = el("dl", "al-term-tip", { popover: "manual", role: "tooltip" });
const list = el("dialog", "al-glossary");
export const glossaryButton = el("button", "al-glossary-button", { "aria-haspopup": "dialog" });

/** @type {(typeof GLOSSARY)[string] | undefined} */
let glossary;
/** @type {ReturnType<typeof finder>} */
let find = () => [];
/** @type {import("./marks.js").Mark[]} */
let marks = [];

/** @type {ReturnType<typeof setTimeout> | undefined} */
let waiting;

/** Once the sentences have stopped changing, so that neither a rerun nor a drag waits for it. */
function markSoon() {
  if (!("highlights" in CSS)) return; // before Safari 17.2 there is only the list
  clearTimeout(waiting);
  waiting = setTimeout(() => {
    marks = markFirstUses(find);
  }, 150);
}
const observer = new MutationObserver((changes) => changes.some(bringsWords) && markSoon());

/** @param {string} language */
export function explainTermsIn(language) {
  if (glossary === GLOSSARY[language]) return;
  glossary = GLOSSARY[language];
  const known = new Map(); // most sentences outlast a change to the page
  const findAfresh = finder(glossary.terms);
  find = (text) => {
    if (known.size > 500) known.clear();
    return known.get(text) ?? known.set(text, findAfresh(text)).get(text);
  };
  glossaryButton.replaceChildren(el("i", "", { "aria-hidden": true }, "?"), el("span", "", {}, glossary.words.title));
  list.ariaLabel = glossary.words.title;
  app().append(tip, list);
  observer.observe(app(), { childList: true, characterData: true, attributeFilter: ["data-staged"], subtree: true });
  markSoon();
}

/** A translation shows the English too, which is what papers and searches use. @param {Term} term */
function entry({ title, english, meaning }) {
  const original = title === english ? [] : [el("small", "", { lang: "en" }, english)];
  return [el("dt", "", {}, title, ...original), el("dd", "", {}, meaning)];
}

/** @param {PointerEvent} event */
function explainWhatIsUnder({ target, clientX: x, clientY: y, pointerType }) {
  const reach = pointerType === "touch" ? MARGIN : 1;
  for (const { term, range } of marks) {
    if (range.collapsed || !(target instanceof Node && target.contains(range.startContainer))) continue;
    for (const box of range.getClientRects()) {
      const isOn = x > box.left - reach && x < box.right + reach && y > box.top - reach && y < box.bottom + reach;
      if (isOn) return showTip(term, box);
    }
  }
  hideTip();
}

/** @param {Term} term @param {DOMRect} box */
function showTip(term, box) {
  if (tip.dataset.term === term.english) return;
  tip.dataset.term = term.english;
  tip.replaceChildren(...entry(term));
  tip.togglePopover(true);
  const { offsetWidth: width, offsetHeight: height } = tip;
  const fitsBelow = box.bottom + height + 2 * MARGIN < innerHeight;
  tip.style.left = `${clamp(box.left + (box.width - width) / 2, MARGIN, innerWidth - width - MARGIN)}px`;
  tip.style.top = `${fitsBelow ? box.bottom + MARGIN : box.top - height - MARGIN}px`;
}

function hideTip() {
  if (!tip.dataset.term) return;
  delete tip.dataset.term;
  tip.togglePopover(false);
  tip.replaceChildren();
}

function openList() {
  if (!glossary) return;
  const { terms, words } = glossary;
  const here = marks.map(({ term }) => term);
  const rest = terms.filter((term) => !here.includes(term));
  /** @param {string} title @param {Term[]} some */
  const section = (title, some) =>
    some.length ? [el("h3", "", {}, title), el("dl", "", {}, ...some.flatMap(entry))] : [];
  const close = el("button", "", {}, words.close);
  close.onclick = () => list.close();
  const entries = el(
    "div",
    "",
    { tabindex: 0, autofocus: "" },
    ...section(words.here, here),
    ...section(words.rest, rest),
  );
  list.replaceChildren(el("header", "", {}, el("h2", "", {}, words.title), close), entries);
  list.showModal();
}

glossaryButton.onclick = openList;
list.onclick = (/** @type {MouseEvent} */ event) => event.target === list && list.close(); // on the backdrop
list.onclose = () => list.replaceChildren();
addEventListener(
  "pointermove",
  (event) => event.pointerType === "mouse" && !event.buttons && explainWhatIsUnder(event),
);
addEventListener("pointerup", explainWhatIsUnder);
for (const type of ["keydown", "scroll", "popstate"]) addEventListener(type, hideTip, true);
