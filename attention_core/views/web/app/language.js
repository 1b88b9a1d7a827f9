// The language switch. The choice lives in the address as `lang`, where ui/visit/language.py reads it.
import { el } from "../dom.js";
import { explainTermsIn, glossaryButton } from "../glossary/index.js";
import { caughtUp } from "./clicks.js";
import { openAddress, PARTS } from "./internals.js";
import { drawer } from "./storage.js";
import { translateStreamlit } from "./streamlit_words.js";

/** @typedef {{shown: string, names: Record<string, string>, label: string, streamlit: Record<string, string>}} Languages */

/** @type {ReturnType<typeof drawer<{code: string}>>} */
export const rememberedLanguage = drawer("localStorage", "language");
const inAddress = () => new URLSearchParams(location.search).get("lang");
const node = el("div", "al-languages", { role: "group" });
let chosen = inAddress();

/** The query of another page, in the language that the visitor or their link chose. @param {string} query */
export function inChosenLanguage(query) {
  chosen = new URLSearchParams(query).get("lang") ?? chosen;
  return chosen ? withLanguage(query, chosen) : query;
}

/** @param {Languages} languages */
export function showSwitch({ shown, names, label, streamlit }) {
  if (document.documentElement.lang !== shown) document.documentElement.lang = shown; // setting it restyles the page
  translateStreamlit(streamlit);
  explainTermsIn(shown);
  node.ariaLabel = label;
  if (!node.firstChild) {
    for (const [code, name] of Object.entries(names)) {
      const button = node.appendChild(el("button", "", { lang: code }, name));
      button.onclick = async () => {
        rememberedLanguage.write({ code });
        await caughtUp();
        choose(code);
      };
    }
    const { code } = rememberedLanguage.read();
    if (!chosen && code && code in names && code !== shown) choose(code);
    const header = document.querySelector(PARTS.header);
    if (header) new MutationObserver(place).observe(header, { childList: true, subtree: true });
  }
  for (const button of node.querySelectorAll("button")) button.ariaPressed = String(button.lang === shown);
  place();
}

/** In Streamlit's own bar, which a phone shows too, and which Streamlit rebuilds at times. */
function place() {
  if (!node.isConnected) document.querySelector(PARTS.headerActions)?.before(glossaryButton, node);
}

/** It replaces the entry in the history, so Back undoes the visitor's last act and not their language. @param {string} code */
function choose(code) {
  chosen = code;
  if (inAddress() === code) return;
  history.replaceState(history.state, "", `?${withLanguage(location.search.slice(1), code)}`);
  openAddress();
}

/** @param {string} query @param {string} code */
function withLanguage(query, code) {
  const others = query.split("&").filter((part) => part && !part.startsWith("lang="));
  return [...others, `lang=${encodeURIComponent(code)}`].join("&");
}

addEventListener("popstate", (event) => event.isTrusted && chosen && choose(chosen), true);
