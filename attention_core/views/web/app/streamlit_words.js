// Streamlit has no translation, so its own few words are replaced where they appear. ui/visit/language.py lists them.
import { oncePerFrame } from "../dom.js";
import { fill } from "../shared/words.js";
import { PARTS } from "./internals.js";

const AMOUNTS = /-?\d(?:\S*\w)?/g;
/** @type {Record<string, string>} */
let translations = {};
/** @type {WeakMap<Node, {english: string, written: string}>} */
const replaced = new WeakMap();
const observer = new MutationObserver(oncePerFrame(replaceAll));

/** @param {Record<string, string>} given by their English. None on an English page, which is then not watched. */
export function translateStreamlit(given) {
  if (JSON.stringify(given) === JSON.stringify(translations)) return;
  translations = given;
  replaceAll();
  observer.disconnect();
  if (Object.keys(given).length) observer.observe(document.body, { childList: true, subtree: true });
}

function replaceAll() {
  for (const place of document.querySelectorAll(PARTS.ownWords)) {
    for (const element of [place, ...place.querySelectorAll("*")]) {
      const texts = [...element.childNodes].filter((node) => node instanceof Text);
      for (const node of [...texts, element.getAttributeNode("aria-label")]) if (node) replace(node);
    }
  }
}

/** Only the node's value changes, which React does not mind. @param {Node} node */
function replace(node) {
  const before = replaced.get(node);
  const english = before?.written === node.nodeValue ? before.english : (node.nodeValue ?? "");
  const written = translated(english);
  replaced.set(node, { english, written });
  if (written !== node.nodeValue) node.nodeValue = written;
}

/** @param {string} english */
function translated(english) {
  const [amount = "", other = ""] = english.match(AMOUNTS) ?? [];
  const blanks = ["{amount}", "{other}"];
  const template = english.replace(AMOUNTS, (found) => blanks.shift() ?? found);
  return Object.hasOwn(translations, template) ? fill(translations[template], { amount, other }) : english;
}
