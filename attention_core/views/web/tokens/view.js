// A row of tokens. Where it can be picked from: press a word, drag over a stretch, or use the arrows with Shift.
import "./view.css";
import { el, markPainted } from "../dom.js";
import { between, pressed } from "./stretches.js";

/**
 * @typedef {import("./stretches.js").Stretch} Stretch
 * @typedef {object} Data
 * @property {string} title
 * @property {string[]} labels
 * @property {string[]} names
 * @property {boolean[]} special
 * @property {Stretch} picked
 * @property {string} hint
 * @property {string} all
 * @property {boolean} selectable
 * @property {string} shows
 */

/** @type {(root: HTMLElement, host: Host) => View<Data>} */
export default (root, host) => {
  root.dataset.view = "tokens";
  const row = root.appendChild(el("div", "al-tokens", { role: "group" }));
  const all = el("button", "al-tokens-all", { type: "button" });
  /** @type {HTMLElement[]} */
  let chips = [];
  /** @type {Data} */
  let data;
  /** @type {Stretch} */
  let picked = [0, 0];
  let [anchor, isPressing, hasDragged, drawn] = [0, false, false, ""];

  /** @param {Stretch} stretch */
  function paint(stretch) {
    picked = stretch;
    const isAll = stretch[1] - stretch[0] === chips.length;
    chips.forEach((chip, at) => {
      chip.setAttribute("aria-pressed", String(stretch[0] <= at && at < stretch[1]));
      chip.tabIndex = at === Math.min(anchor, chips.length - 1) ? 0 : -1;
    });
    row.classList.toggle("al-tokens-whole", isAll);
    all.hidden = isAll;
  }

  /** @param {Stretch} stretch */
  function pick(stretch) {
    paint(stretch);
    host.emit({ start: stretch[0], stop: stretch[1] });
  }

  /** @param {EventTarget | null} target */
  const indexOf = (target) => chips.findIndex((chip) => chip.contains(/** @type {Node | null} */ (target)));

  row.addEventListener("pointerdown", (event) => {
    hasDragged = false;
    isPressing = data.selectable && indexOf(event.target) >= 0 && !event.shiftKey;
    if (!isPressing) return;
    anchor = indexOf(event.target);
    host.hold(true);
    addEventListener("pointerup", endPress, { once: true });
    addEventListener("pointercancel", endPress, { once: true });
  });
  function endPress() {
    if (isPressing && hasDragged) pick(picked);
    isPressing = false;
    host.hold(false);
  }
  row.addEventListener("pointermove", (event) => {
    const at = isPressing ? indexOf(document.elementFromPoint(event.clientX, event.clientY)) : -1;
    if (at < 0 || (at === anchor && !hasDragged)) return;
    hasDragged = true;
    paint(between(anchor, at));
  });
  row.addEventListener("click", (event) => {
    const at = indexOf(event.target);
    if (!data.selectable || at < 0 || (hasDragged && event.detail)) return;
    if (!event.shiftKey) anchor = at;
    pick(event.shiftKey ? between(anchor, at) : pressed(data.labels, at, picked));
  });
  row.addEventListener("keydown", (event) => {
    const [from, step] = [indexOf(event.target), { ArrowLeft: -1, ArrowRight: 1 }[event.key]];
    if (from < 0 || !step || !chips[from + step]) return;
    event.preventDefault();
    if (event.shiftKey) pick(between(anchor, from + step));
    else anchor = from + step;
    paint(picked);
    chips[from + step].focus();
  });
  all.addEventListener("click", () => pick([0, chips.length]));

  return {
    update(next) {
      data = next;
      const { title, labels, names, special, hint, selectable } = data;
      const content = JSON.stringify([title, labels, hint]);
      if (content !== drawn) {
        // Only then, or a key press would lose its focus.
        [drawn, anchor, all.textContent] = [content, data.picked[0], data.all];
        chips = labels.map((label, at) => {
          const hasSpace = label.length > 1 && label.startsWith("␣");
          const look = `${hasSpace ? "al-token-spaced" : ""} ${special[at] ? "al-token-special" : ""}`;
          const text = el("bdi", "", {}, hasSpace ? label.slice(1) : label);
          return el(selectable ? "button" : "span", `al-token ${look}`, { title: names[at] }, text);
        });
        row.setAttribute("aria-label", title);
        const ending = selectable ? [all, el("small", "", {}, hint)] : [];
        row.replaceChildren(el("b", "", {}, title), ...chips, ...ending);
      }
      if (selectable) paint(data.picked);
      markPainted(root, data.shows);
    },
  };
};
