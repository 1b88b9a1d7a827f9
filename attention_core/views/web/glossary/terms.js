// Finding the glossary's terms in a sentence.

/** @typedef {{title: string, english: string, meaning: string, forms: string[], lookalikes: string[]}} Term */
/** @typedef {{term: Term, start: number, end: number}} Found */

// A visitor's words, and tokens, always stand in quotation marks, and may hold a closing one themselves.
const QUOTED = "“[^“]*”|「[^「]*」";
// Japanese has no spaces, so a word ends where its script does: キー is not in キーボード.
const SCRIPTS = [String.raw`[A-Za-z_\-]`, String.raw`[\p{sc=Katakana}ー]`, String.raw`\p{sc=Han}`];

/** @param {string} letter */
const scriptOf = (letter) => SCRIPTS.find((script) => new RegExp(script, "u").test(letter)) ?? "[]";

/** @param {string} form */
function pattern(form) {
  const letters = form.replace(/[.*+?^$()[\]{}|\\]/g, "\\$&");
  return `(?<!${scriptOf(form[0])})(${letters})s?(?!${scriptOf(form.slice(-1))})`;
}

/** @param {Term[]} terms @returns {(text: string) => Found[]} */
export function finder(terms) {
  const byForm = new Map(terms.flatMap((term) => term.forms.map((form) => [form.toLowerCase(), term])));
  const lookalikes = terms.flatMap((term) => term.lookalikes); // they match, and so are passed over
  const longestFirst = [...byForm.keys(), ...lookalikes].sort((a, b) => b.length - a.length);
  const anyTerm = new RegExp([QUOTED, ...longestFirst.map(pattern)].join("|"), "giu");
  return (text) =>
    [...text.matchAll(anyTerm)].flatMap((match) => {
      const [whole, ...forms] = match;
      const term = byForm.get(forms.find(Boolean)?.toLowerCase() ?? "");
      return term ? [{ term, start: match.index, end: match.index + whole.length }] : [];
    });
}
