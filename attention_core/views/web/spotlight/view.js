// While this is mounted, the page shows only its lesson and its picture, with a button below them for the rest.
import { PARTS } from "../app/internals.js";
import { el, oncePerFrame } from "../dom.js";
import { stage } from "../stage/staging.js";
import "./view.css";

/** @type {(root: HTMLElement, host: Host) => View<{words: {all: string}}>} */
export default (root, host) => {
  root.classList.add("al-spotlight");
  const page = /** @type {HTMLElement} */ (document.querySelector(PARTS.page));
  const button = page.appendChild(el("button", "al-show-all"));
  button.onclick = () => host.emit({});

  function arrange() {
    const html = document.documentElement;
    const isLit = html.toggleAttribute("data-spotlight", Boolean(page.querySelector(".al-spotlight")));
    if (!html.dataset.mode) stage(/** @type {HTMLElement} */ (page.firstElementChild), !isLit); // or presenting does
  }
  const changes = new MutationObserver(oncePerFrame(arrange));
  changes.observe(page, { childList: true, subtree: true, attributeFilter: ["data-lead"] });
  return {
    update({ words }) {
      button.textContent = words.all;
      root.dataset.ready = "true";
    },
    destroy() {
      changes.disconnect();
      button.remove();
      arrange();
    },
  };
};
