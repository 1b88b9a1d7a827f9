// A prompt, passage by passage. Each can be chosen, left out or moved, and has its numbers beside it as bars.
import "./view.css";
import { leveller, ramp, themeOf } from "../colour.js";
import { el, markPainted, onWidthChange } from "../dom.js";
import { fill } from "../shared/words.js";

/**
 * @typedef {{number: number, text: string, is_on: boolean}} Passage
 * @typedef {import("../colour.js").Scale} Scale
 * @typedef {{title: string, note: string, values: (number | null)[], texts: string[], scale: Scale}} Column
 * @typedef {object} Data
 * @property {string} title
 * @property {Passage[]} passages
 * @property {string} question
 * @property {Column[]} columns
 * @property {number | null} selected
 * @property {boolean} is_editable
 * @property {Record<"use" | "up" | "down" | "off" | "helps" | "hinders", string>} words
 * @property {string} shows
 */

/** @param {HTMLElement} root @param {Host} host @returns {View<Data>} */
export default function createPassages(root, host) {
  root.dataset.view = "passages";
  const list = el("div", "al-passages", { role: "group" });
  const key = el("div", "al-footer");
  root.append(list, key);
  /** @type {Data} */
  let data;
  /** @type {Passage[]} as the visitor has arranged them, which may be ahead of the numbers */
  let passages = [];
  let drawn = "";

  /** @param {Passage[]} arranged */
  function arrange(arranged) {
    passages = arranged;
    const numbers = (/** @type {Passage[]} */ some) => some.map((each) => each.number).join(",");
    const isInOrder = passages.every((each, at) => each.number === at + 1);
    const off = numbers(passages.filter((each) => !each.is_on));
    draw();
    host.commit({ order: isInOrder ? null : numbers(passages), off: off || null, part: null });
  }

  /** @param {Passage} passage @param {number} at */
  function toolsOf(passage, at) {
    const named = (/** @type {"use" | "up" | "down"} */ act) => {
      const name = fill(data.words[act], { number: passage.number });
      return { title: name, "aria-label": name, "data-control": `${act} ${passage.number}` };
    };
    const use = el("input", "", { type: "checkbox", ...named("use") });
    use.checked = passage.is_on;
    use.disabled = !data.is_editable || (passage.is_on && passages.filter((each) => each.is_on).length === 1);
    use.onchange = () => arrange(passages.with(at, { ...passage, is_on: use.checked }));
    /** @param {"up" | "down"} act @param {number} to @param {string} arrow */
    function mover(act, to, arrow) {
      const can = data.is_editable && to in passages;
      const button = el("button", "", { type: "button", "aria-disabled": !can, ...named(act) }, arrow);
      button.onclick = () => can && arrange(passages.with(at, passages[to]).with(to, passage));
      return button;
    }
    const label = el("label", "", {}, use, String(passage.number));
    return el("div", "al-passage-tools", {}, label, mover("up", at - 1, "↑"), mover("down", at + 1, "↓"));
  }

  /** @param {Passage} passage @param {number} at @param {import("../colour.js").Theme} theme */
  function rowOf(passage, at, theme) {
    const index = data.passages.filter((each) => each.is_on).findIndex((each) => each.number === passage.number);
    const pressed = { "aria-pressed": passage.number === data.selected, "data-control": `text ${passage.number}` };
    const text = el("button", "al-passage-text", { type: "button", dir: "auto", ...pressed }, passage.text);
    text.disabled = !passage.is_on;
    text.onclick = () => {
      if (!data.is_editable) return;
      data.selected = passage.number;
      draw();
      host.commit({ passage: String(passage.number), layer: null, head: null });
    };
    const [effect, scale] = [passage.is_on ? data.columns[0].values[index] : null, data.columns[0].scale];
    if (typeof effect === "number") {
      const [colours, level] = [ramp(theme, scale.scheme), leveller(scale)(0.55 * effect)]; // pale enough to read on
      text.style.cssText = `background:${colours.css[level]};color:${colours.text[level]}`;
    }
    const numbers = passage.is_on
      ? data.columns.map((column) => barOf(column, index, theme))
      : [el("span", "al-passage-off al-muted", {}, data.words.off)];
    return el("div", "al-passage", {}, toolsOf(passage, at), text, el("div", "al-passage-numbers", {}, ...numbers));
  }

  function draw() {
    const theme = themeOf(root);
    const isAhead = JSON.stringify(passages) !== JSON.stringify(data.passages);
    const content = JSON.stringify([data.shows, data.selected, theme.name, isAhead && passages]);
    if (content !== drawn) {
      drawn = content;
      const focused = list.contains(document.activeElement) && document.activeElement?.getAttribute("data-control");
      const titles = data.columns.map((column) => el("b", "", { title: column.note }, column.title));
      const heading = [el("b", "al-passage-title", {}, data.title), el("div", "al-passage-numbers", {}, ...titles)];
      list.ariaLabel = data.title;
      list.classList.toggle("al-passages-ahead", isAhead);
      list.replaceChildren(
        el("div", "al-passage al-passages-heading", {}, ...heading),
        ...passages.map((passage, at) => rowOf(passage, at, theme)),
        el("p", "al-passages-question", { dir: "auto" }, data.question),
      );
      /** @type {HTMLElement | null} */ (list.querySelector(`[data-control="${focused}"]`))?.focus();
      key.replaceChildren(
        .../** @type {const} */ (["helps", "hinders"]).map((name) => {
          const swatch = el("span", "al-swatch", { style: `background:${theme[name]}` });
          return el("span", "al-legend", {}, swatch, data.words[name]);
        }),
      );
    }
    markPainted(root, data.shows);
  }

  return {
    update(next) {
      const isNewChoice = next.selected !== data?.selected;
      [data, passages] = [next, next.passages];
      draw();
      /** @type {HTMLElement | null} */
      const chosen = list.querySelector("[aria-pressed=true]");
      const top = chosen ? chosen.offsetTop - list.scrollTop : 0;
      if (isNewChoice && (top < 0 || top > list.clientHeight - 40)) list.scrollTop += top - 40;
    },
    destroy: onWidthChange(root, () => data && draw()),
  };
}

/** @param {Column} column @param {number} index @param {import("../colour.js").Theme} theme */
function barOf(column, index, theme) {
  const value = column.values[index] ?? 0;
  const colour = column.scale.scheme === "weights" ? theme.accent : value > 0 ? theme.helps : theme.hinders;
  const bar = el("i", "", { style: `width:${(100 * Math.abs(value)) / column.scale.high}%;background:${colour}` });
  const isLargest = value > 0 && column.values.every((each) => (each ?? 0) <= value);
  const text = column.texts[index] ?? "…";
  const about = { role: "img", "aria-label": `${column.title} ${text}`, title: column.note };
  return el("span", isLargest ? "al-passage-largest" : "", about, text, el("span", "", {}, bar));
}
