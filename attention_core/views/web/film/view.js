// A film: a player, a sentence and a picture made of parts, all stepping through frames that Python computed.
import "./view.css";
import { themeOf } from "../colour.js";
import { createPanel } from "../curves/panel.js";
import { el, markPainted, onWidthChange } from "../dom.js";
import { createFormula } from "../shared/formula.js";
import { createPlayer } from "../shared/player.js";
import { createCells } from "./cells.js";
import { createDials } from "./dials.js";
import { createFlow } from "./flow.js";
import { createHeat } from "./heat.js";
import { createRibbons } from "./ribbons.js";

/**
 * What figures/film.py sends. A frame names its parts by index, and a part its matrices by their start in `numbers`.
 * @typedef {{sentence: string, main: number[], side: number[], marker: number | null, equation: string}} Frame
 * @typedef {object} Data
 * @property {import("../shared/player.js").Frames} player
 * @property {Frame[]} frames
 * @property {{kind: keyof typeof PARTS}[]} parts
 * @property {Float32Array} numbers
 * @property {{words: {label: string}, is_masked: boolean} | null} formula
 * @property {string} equation
 * @property {{masked: string, cell: string}} words
 * @property {string} shows
 *
 * @typedef {Pick<Data, "numbers" | "words"> & {theme: import("../colour.js").Theme, marker: number | null}} Scene
 * @typedef {{node: HTMLElement, show(part: object, scene: Scene): void}} Painter
 */

const PARTS = {
  cells: createCells,
  flow: createFlow,
  ribbons: createRibbons,
  dials: createDials,
  heat: createHeat,
  curves: createCurves,
  facts: createFacts,
};
/** @type {Record<string, string>} */
const ROLES = { q: "al-query", k: "al-key", v: "al-value" };

/** @type {(root: HTMLElement, host: Host) => View<Data>} */
export default (root, host) => {
  /** @type {Data} */
  let data;
  /** @type {Painter[]} */
  let painters = [];
  let layout = "";
  const player = createPlayer(host, paint);
  const sentence = el("p", "al-takeaway");
  const maths = el("div", "al-film-maths");
  const equation = el("div", "al-film-equation");
  const [main, side] = [el("div", "al-film-main", { "data-lead": true }), el("div", "al-film-side")];
  root.append(el("div", "al-film", {}, player.node, sentence, main, maths, side));
  root.dataset.view = "film";

  /** @param {Frame} frame */
  const partsOf = (frame) => [...frame.main, ...frame.side].map((index) => data.parts[index]);

  /** @param {number} index */
  function paint(index) {
    const frame = data.frames[index];
    const scene = { numbers: data.numbers, words: data.words, theme: themeOf(root), marker: frame.marker };
    sentence.replaceChildren(el("span", "", {}, frame.sentence));
    equation.replaceChildren(...coloured(frame.equation || data.equation));
    for (const [i, part] of partsOf(frame).entries()) painters[i].show(part, scene);
    root.dataset.frame = data.player.values[index];
    markPainted(root, `${data.shows} ${index}`);
  }

  /** Painters last from frame to frame and from rerun to rerun, so that what moves can slide. */
  function arrange() {
    const [first] = data.frames;
    const kinds = partsOf(first).map((part) => part.kind);
    if (layout === kinds.join()) return;
    layout = kinds.join();
    painters = kinds.map((kind) => /** @type {Painter} */ (PARTS[kind]()));
    const nodes = painters.map((painter) => painter.node);
    main.replaceChildren(...nodes.slice(0, first.main.length));
    side.replaceChildren(...nodes.slice(first.main.length));
  }

  const stopWatching = onWidthChange(root, player.repaint);
  return {
    update(given) {
      data = given;
      arrange();
      maths.replaceChildren(...formulaOf(data), equation);
      sentence.dataset.longest = data.frames.map((frame) => frame.sentence).sort((a, b) => b.length - a.length)[0];
      player.update(data.player);
    },
    destroy() {
      stopWatching();
      player.destroy();
    },
  };
};

/** @param {Data} data */
function formulaOf({ formula }) {
  if (!formula) return [];
  const drawn = createFormula(formula.words);
  drawn.show({ isMasked: formula.is_masked });
  return [drawn.node];
}

/** @param {string} text */
function coloured(text) {
  const pieces = text.split(/\b([qkv])\b/i);
  return pieces.map((piece, i) => (i % 2 ? el("i", ROLES[piece.toLowerCase()], {}, piece) : piece));
}

function createCurves() {
  const panel = createPanel();
  /** @param {import("../curves/panel.js").Curves} curves @param {Scene} scene */
  const show = (curves, { marker }) => panel.show(curves, marker);
  return { node: panel.node, show };
}

function createFacts() {
  const node = el("figure", "al-film-facts");
  /** @param {{title: string, rows: [string, string][]}} facts */
  function show({ title, rows }) {
    const entries = rows.flatMap(([term, text]) => [el("dt", "", {}, term), el("dd", "", {}, text)]);
    node.replaceChildren(el("figcaption", "", {}, el("b", "", {}, title)), el("dl", "al-working", {}, ...entries));
  }
  return { node, show };
}
