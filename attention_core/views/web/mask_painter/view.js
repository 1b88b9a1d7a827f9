// A mask to paint, with the masked scores and the weights following each stroke at once.
import { leveller, ramp, themeOf } from "../colour.js";
import { clamp, el, format, markPainted, onWidthChange } from "../dom.js";
import { attend } from "../shared/attend.js";
import { createFormula } from "../shared/formula.js";
import { fitted, wordTable } from "../shared/word_table.js";
import { fill, quoted } from "../shared/words.js";
import { maskOf, valuesOf, withStroke } from "./painting.js";
import { takeaway } from "./sentences.js";
import { cellOf, listenForStrokes } from "./strokes.js";
import "../shared/button.css";
import "./view.css";

/**
 * @typedef {import("./painting.js").Painting} Painting
 * @typedef {object} Data as figures/mask_painter.py writes it
 * @property {string[]} tokens
 * @property {string[]} names
 * @property {number[][]} q
 * @property {number[][]} k
 * @property {number[][]} v
 * @property {number} scale
 * @property {boolean[][]} unpainted
 * @property {Painting} painted
 * @property {boolean[][]} allowed
 * @property {number[][]} weights
 * @property {Record<string, [string, string]>} captions
 * @property {Record<string, string>} words
 * @property {{label: string}} formula
 * @property {string} shows
 */

const STAGES = ["mask", "logits", "softmax"];

/** @param {HTMLElement} root @param {Host} host @returns {View<Data>} */
export default function (root, host) {
  root.dataset.view = "mask-painter";
  root.classList.add("al-painter");
  /** @type {Data} */
  let data;
  /** @type {Record<string, ReturnType<typeof wordTable> & {figure: HTMLElement}>} */
  let stages = {};
  /** @type {{undo: Painting[], redo: Painting[]}} */
  let past = { undo: [], redo: [] };
  /** @type {[number, number] | null} */
  let pointed = null;
  let cellWidth = 0;

  const heading = el("div", "al-painter-heading");
  const sentence = el("p", "al-takeaway", { "aria-live": "polite" });
  const flow = el("div", "al-painter-flow");
  const fold = el("details");
  const readout = el("span", "al-painter-readout");
  const buttons = {
    undo: el("button", "al-button"),
    redo: el("button", "al-button"),
    clear: el("button", "al-button"),
  };
  const tools = el("div", "al-painter-tools", {}, ...Object.values(buttons), readout);
  root.append(heading, flow, sentence, tools, fold);

  function remember() {
    past = { undo: [...past.undo, data.painted], redo: [] };
  }
  const commit = () => host.commit(valuesOf(data.painted));
  const isBlank = () => !Object.keys(data.painted).length;
  /** @param {Painting} painted */
  function preview(painted) {
    const allowed = maskOf(data.unpainted, painted);
    const { weights } = attend(data.q, data.k, data.v, { allowed, scale: data.scale });
    data = { ...data, painted, allowed, weights };
    paint();
  }
  /** @param {"undo" | "redo"} from */
  function travel(from) {
    const painted = past[from].pop();
    if (!painted) return;
    past[from === "undo" ? "redo" : "undo"].push(data.painted);
    preview(painted);
    commit();
  }
  buttons.undo.onclick = () => travel("undo");
  buttons.redo.onclick = () => travel("redo");
  buttons.clear.onclick = () => {
    if (isBlank()) return;
    remember();
    preview({});
    commit();
  };
  root.onkeydown = (event) => {
    const key = event.key.toLowerCase();
    if (!["z", "y"].includes(key) || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    event.stopPropagation(); // the editor of the scores listens on the whole page
    travel(key === "y" || event.shiftKey ? "redo" : "undo");
  };
  for (const type of ["pointerover", "focusin", "pointerleave"]) {
    flow.addEventListener(type, ({ target }) => {
      pointed = cellOf(target);
      showPointed();
    });
  }

  function build() {
    pointed = null;
    stages = Object.fromEntries(
      STAGES.map((id) => {
        const [title, note] = data.captions[id];
        const frame = wordTable(id, title, data.tokens, data.tokens);
        const caption = el("figcaption", "", {}, el("b", "", {}, title), " ", el("span", "al-muted", {}, note));
        return [id, { ...frame, figure: el("figure", "", {}, caption, frame.table) }];
      }),
    );
    const { table, cells } = stages.mask;
    Object.assign(table, { role: "grid", ariaMultiSelectable: "true" });
    for (const cell of cells.flat()) Object.assign(cell, { role: "gridcell", tabIndex: cell === cells[0][0] ? 0 : -1 });
    listenForStrokes(table, cells, {
      begin([row, column]) {
        host.hold(true);
        remember();
        return data.allowed[row][column];
      },
      paint(crossed, value) {
        if (crossed.every(([row, column]) => data.allowed[row][column] === value)) return;
        preview(withStroke(data.unpainted, data.painted, crossed, value));
      },
      end() {
        commit();
        host.hold(false);
      },
    });
    flow.replaceChildren(stages.mask.figure, stages.softmax.figure);
    for (const [name, button] of Object.entries(buttons)) button.textContent = data.words[name];
    layOut();
  }

  /** Three tables in a row where they fit. Otherwise the masked scores fold away, and then the other two stack. */
  function layOut() {
    const n = data.tokens.length;
    /** @param {number} across */
    const room = (across) => Math.floor((root.clientWidth - (across - 1) * 44) / across - 72) / n - 2;
    const across = room(3) >= 48 ? 3 : root.clientWidth >= 640 ? 2 : 1;
    cellWidth = Math.floor(clamp(room(across), 12, 72));
    root.style.setProperty("--al-cell", `${cellWidth}px`);
    root.style.setProperty("--al-row", `${Math.min(cellWidth, across === 1 ? 32 : clamp(230 / n, 24, 52))}px`);
    root.dataset.across = String(across);
    root.dataset.cells = cellWidth >= 56 ? "large" : cellWidth >= 40 ? "medium" : cellWidth >= 24 ? "small" : "tiny";
    fold.hidden = across === 3;
    fold.replaceChildren(el("summary", "", {}, data.captions.logits[0]), stages.logits.figure);
    if (across === 3) stages.mask.figure.after(stages.logits.figure);
  }

  function paint() {
    const { allowed, painted, weights } = data;
    const theme = themeOf(root);
    const { scaled } = attend(data.q, data.k, data.v, { scale: data.scale });
    const reach = 1.8 * Math.max(...scaled.flat().map(Math.abs)) || 1;
    /** @param {Scheme} scheme @param {number} low @param {number} high */
    function shader(scheme, low, high) {
      const [colours, level] = [ramp(theme, scheme), leveller({ scheme, low, high })];
      return (/** @type {number} */ value) =>
        `background:${colours.css[level(value)]};color:${colours.text[level(value)]}`;
    }
    const [shadeScore, shadeWeight] = [shader("signed", -reach, reach), shader("weights", 0, 1)];
    allowed.forEach((row, i) => {
      row.forEach((isAllowed, j) => {
        const [mask, score, weight] = STAGES.map((id) => stages[id].cells[i][j]);
        mask.textContent = isAllowed ? "0" : "−∞";
        mask.ariaSelected = String(isAllowed);
        mask.classList.toggle("al-painted", `${i}-${j}` in painted);
        score.textContent = isAllowed ? fitted(scaled[i][j], cellWidth, 2) : "−∞";
        score.style.cssText = isAllowed ? shadeScore(scaled[i][j]) : "";
        weight.textContent = isAllowed ? fitted(weights[i][j], cellWidth) : "0";
        weight.style.cssText = isAllowed ? shadeWeight(weights[i][j]) : "";
        for (const cell of [mask, score, weight]) {
          cell.classList.toggle("al-masked", !isAllowed);
          cell.classList.toggle("al-leak", isAllowed && j > i);
        }
      });
    });
    sentence.textContent = takeaway(allowed, data.names, data.words);
    // Not `disabled`, which would drop the keyboard's place.
    buttons.undo.ariaDisabled = String(!past.undo.length);
    buttons.redo.ariaDisabled = String(!past.redo.length);
    buttons.clear.ariaDisabled = String(isBlank());
    showPointed();
  }

  function showPointed() {
    for (const cell of root.querySelectorAll(".al-twin")) cell.classList.remove("al-twin");
    readout.textContent = `${data.words.axes} ${data.words.hint}`;
    if (!pointed) return;
    const [row, column] = pointed;
    for (const id of STAGES) stages[id].cells[row][column].classList.add("al-twin");
    readout.textContent = fill(data.allowed[row][column] ? data.words.gives : data.words.blocked, {
      query: quoted(data.names[row]),
      key: quoted(data.names[column]),
      weight: format(data.weights[row][column], 3),
    });
  }

  return {
    update(next) {
      const differs = (/** @type {unknown} */ one, /** @type {unknown} */ other) =>
        JSON.stringify(one) !== JSON.stringify(other);
      const needsBuilding = differs([data?.tokens, data?.words], [next.tokens, next.words]);
      // After Back, for one, the strokes on record no longer lead to what is on screen.
      if (differs(valuesOf(data?.painted ?? {}), valuesOf(next.painted))) past = { undo: [], redo: [] };
      data = next;
      if (needsBuilding) build();
      const formula = createFormula({ label: data.formula.label });
      formula.show({ isMasked: true, isScaled: data.scale !== 1 });
      heading.replaceChildren(formula.node);
      paint();
      markPainted(root, data.shows);
    },
    destroy: onWidthChange(root, () => {
      if (!data) return;
      layOut();
      paint();
    }),
  };
}
