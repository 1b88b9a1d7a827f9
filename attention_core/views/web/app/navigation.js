// Every change of page is one entry in the history, and that entry holds the page's whole state.
// Left to itself, Streamlit would add one entry for the page and another for its query.
import { caughtUp } from "./clicks.js";
import { openAddress, PARTS } from "./internals.js";
import { inChosenLanguage } from "./language.js";

/** The part of the address before the page's name. @param {string[]} pages */
function root(pages) {
  const parts = location.pathname.split("/");
  return (pages.includes(parts.at(-1) ?? "") ? parts.slice(0, -1) : parts).join("/");
}

/** @param {string[]} pages @param {string} page @param {string} query */
export function goTo(pages, page, query) {
  const modes = location.search.split(/[?&]/).filter((part) => /^(embed|embed_options|present)=/.test(part));
  const search = [inChosenLanguage(query), ...modes].filter(Boolean).join("&");
  const address = new URL(`${root(pages)}/${page}${search && `?${search}`}`, location.href);
  if (address.href !== location.href) history.pushState({}, "", address);
  openAddress();
}

/**
 * Take over the menu, and any other link to a page of the app.
 * @param {() => string[]} pages
 * @param {(page: string) => string} queryFor for a link that has no query of its own
 */
export function takeOverLinks(pages, queryFor) {
  /** @param {MouseEvent} event */
  async function follow(event) {
    const link = event.target instanceof Element ? event.target.closest("a") : null;
    if (!link || link.origin !== location.origin || link.hash || link.target === "_blank") return;
    const page = link.pathname.split("/").at(-1) ?? "";
    if (!pages().includes(page) || event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    event.stopPropagation();
    closeMenu(link);
    await caughtUp();
    if (link.ariaCurrent !== "page") goTo(pages(), page, link.search.slice(1) || queryFor(page));
  }
  addEventListener("click", follow, true);
}

/** @param {HTMLAnchorElement} link */
function closeMenu(link) {
  link.dispatchEvent(new KeyboardEvent("keydown", { key: "Escape", bubbles: true }));
  const shut = link.closest(PARTS.sidebar)?.querySelector(PARTS.shutSidebar);
  if (shut instanceof HTMLElement) shut.click();
}
