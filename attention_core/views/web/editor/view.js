// Matrices to type or paste into. Cells stay text here: Python reads them, and names any that it cannot.
import { el, markPainted } from "../dom.js";
import * as sheet from "../shared/sheet.js";
import { createGrid } from "./grid.js";
import "./view.css";

/**
 * @typedef {{limit: number, words: Record<string, string>, shows: string, can_undo: boolean, can_redo: boolean}} Rest
 * @typedef {import("../shared/sheet.js").Content & Rest} Data
 */

/** @type {(root: HTMLElement, host: Host) => View<Data>} */
export default (root, host) => {
  root.classList.add("al-editor");
  root.dataset.view = "editor";
  /** @type {Data} */
  let data;
  /** @type {ReturnType<typeof createGrid>[]} */
  let grids = [];
  let drawn = "";
  const [undo, redo] = ["undo", "redo"].map((act) => {
    const keys = act === "undo" ? "Control+Z" : "Control+Shift+Z";
    const button = el("button", `al-${act}`, { type: "button", "aria-keyshortcuts": keys });
    button.onclick = () => button.ariaDisabled === "true" || sheet.send({ act });
    return button;
  });

  /** Anywhere on the page, so that it also undoes a drag. A field that is being typed in keeps its own undo. */
  function onKey(/** @type {KeyboardEvent} */ event) {
    const key = event.key.toLowerCase();
    const field = /** @type {HTMLElement} */ (event.target).closest("input:not([type=checkbox]), textarea");
    const isTyping = field && (!root.contains(field) || field.hasAttribute("data-typing"));
    if (!(event.ctrlKey || event.metaKey) || event.altKey || !["z", "y"].includes(key) || isTyping) return;
    event.preventDefault();
    (key === "y" || event.shiftKey ? redo : undo).click();
  }

  function paint() {
    const matrices = sheet.matrices();
    const wanted = String(matrices.map(({ name, note }) => [name, note]));
    if (drawn !== wanted) {
      grids = matrices.map(() => createGrid(data.words, data.limit));
      root.replaceChildren(...grids.map(({ node }) => node), el("div", "al-stepper al-history", {}, undo, redo));
      [undo.textContent, redo.textContent, drawn] = [data.words.undo, data.words.redo, wanted];
    }
    for (const [i, matrix] of matrices.entries()) grids[i].show(matrix);
    // Not `disabled`, which would drop the keyboard's focus. Python knows what an act under way leaves to undo.
    undo.ariaDisabled = String(!data.can_undo && !sheet.isAhead());
    redo.ariaDisabled = String(!data.can_redo && !sheet.isAhead());
  }

  const stopListening = sheet.listen(() => data && paint());
  document.addEventListener("keydown", onKey);
  return {
    update(next) {
      data = next;
      sheet.receive({ matrices: data.matrices, names: data.names, before: data.before }, host);
      markPainted(root, data.shows);
    },
    destroy() {
      stopListening();
      document.removeEventListener("keydown", onKey);
      sheet.close(host);
    },
  };
};
