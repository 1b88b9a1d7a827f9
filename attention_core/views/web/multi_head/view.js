// The split, the heads and the join. Pointing at a word or a head lights its path, and a click keeps it lit.
import { legend, themeOf } from "../colour.js";
import { el, markPainted, onWidthChange } from "../dom.js";
import { createFormula } from "../shared/formula.js";
import { drawRibbons } from "../shared/ribbons.js";
import { svg } from "../shared/svg.js";
import { buildFlow, sizesFor } from "./flow.js";
import "./view.css";

/**
 * @typedef {object} Data as figures/multi_head.py writes it
 * @property {string[]} queries
 * @property {string[]} keys
 * @property {number} group how many heads share a key/value head
 * @property {Record<string, import("./blocks.js").Block>} blocks
 * @property {import("./blocks.js").Head[]} heads
 * @property {string[]} about_words
 * @property {string} takeaway
 * @property {string} lit such as "word-2" or "head-0", or ""
 * @property {{label: string}} formula
 * @property {Record<string, string>} words
 * @property {string} shows
 */

/** @param {HTMLElement} root @param {Host} host @returns {View<Data>} */
export default function (root, host) {
  root.dataset.view = "multi-head";
  root.classList.add("al-multi-head");
  /** @type {Data} */
  let data;
  /** @type {import("../shared/ribbons.js").Ribbon[]} */
  let ribbons = [];
  let [pinned, pointed] = ["", ""];

  const sentence = el("p", "al-takeaway");
  const layer = svg("svg", { "aria-hidden": "true" });
  const flow = el("div", "al-flow", { "data-lead": "" });
  const readout = el("div", "al-flow-readout", { "aria-live": "polite" });
  const key = el("div", "al-flow-key");
  root.append(flow, sentence, el("div", "al-flow-footer", {}, readout, key));

  /** A part on one word's path stands for that word; failing that, the head around it. @param {EventTarget | null} target */
  function pathAt(target) {
    const node = target instanceof Element ? target : null;
    const paths = node?.closest("[data-paths]")?.getAttribute("data-paths")?.split(" ") ?? [];
    const [words, heads] = ["word", "head"].map((kind) => paths.filter((path) => path.startsWith(kind)));
    if (words.length === 1) return words[0];
    return heads.length === 1 ? heads[0] : (node?.closest("[data-path]")?.getAttribute("data-path") ?? "");
  }

  function light() {
    const lit = pointed || pinned;
    root.dataset.lit = lit;
    for (const node of flow.querySelectorAll("[data-paths]")) {
      node.classList.toggle("al-lit", Boolean(node.getAttribute("data-paths")?.split(" ").includes(lit)));
    }
    for (const button of flow.querySelectorAll("button")) button.ariaPressed = String(button.dataset.path === pinned);
    const [kind, index] = lit.split("-");
    const about = kind === "word" ? data.about_words[Number(index)] : data.heads[Number(index)]?.about;
    readout.textContent = about ?? data.words.hint;
  }

  for (const type of ["pointerover", "focusin", "pointerleave", "focusout"]) {
    flow.addEventListener(type, ({ target }) => {
      pointed = type === "pointerover" || type === "focusin" ? pathAt(target) : "";
      light();
    });
  }
  flow.onclick = ({ target }) => {
    const path = pathAt(target);
    if (!path && !pinned) return;
    [pinned, pointed] = [path === pinned ? "" : path, ""];
    light();
    host.commit({ lit: pinned || null });
  };

  function connect() {
    if (!data) return;
    drawRibbons(layer, ribbons);
    light();
  }

  function draw() {
    if (!data) return;
    const theme = themeOf(root);
    const sizes = sizesFor(data, root.clientWidth);
    root.dataset.direction = sizes.isDown ? "down" : "across";
    root.dataset.tall = String(sizes.isTall);
    root.dataset.cells = sizes.cell < 36 ? "small" : "large";
    for (const name of /** @type {const} */ (["cell", "row", "strip"])) {
      root.style.setProperty(`--al-${name}`, `${sizes[name]}px`);
    }
    root.style.setProperty("--al-abreast", String(sizes.abreast));
    const focused = flow.querySelector(":focus")?.getAttribute("data-path");
    const built = buildFlow(data, theme, sizes);
    ribbons = built.ribbons;
    flow.replaceChildren(layer, ...built.stages);
    if (focused) {
      const before = pointed;
      /** @type {HTMLElement | null} */ (flow.querySelector(`button[data-path=${focused}]`))?.focus({
        preventScroll: true,
      });
      pointed = before;
    }
    const formula = createFormula({ label: data.formula.label });
    formula.show({ isMasked: data.heads[0].weights.flat().includes(null) });
    key.replaceChildren(formula.node, legend(theme, { scheme: "signed", low: -2.5, high: 2.5 }, data.words.vectors));
    sentence.textContent = data.takeaway;
    connect();
  }

  const stopWatching = onWidthChange(root, draw);
  document.fonts.addEventListener("loadingdone", connect); // a late font moves the parts
  return {
    update(next) {
      [data, pinned, pointed] = [next, next.lit, ""];
      draw();
      markPainted(root, data.shows);
    },
    destroy() {
      stopWatching();
      document.fonts.removeEventListener("loadingdone", connect);
    },
  };
}
