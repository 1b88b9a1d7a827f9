// From X, through the three matrices, to the weights and the output, as one connected picture.
import { themeOf } from "../colour.js";
import { el, markPainted, onWidthChange } from "../dom.js";
import { product } from "../shared/attend.js";
import { createCells, UNIT } from "../shared/cells.js";
import { createFormula } from "../shared/formula.js";
import { boxOf } from "../shared/magnified.js";
import { areEqual, digest, readProduct, unpacked } from "../shared/numbers.js";
import { createPlane } from "../shared/plane.js";
import { readingOfRow } from "../shared/reading.js";
import * as sheet from "../shared/sheet.js";
import { svg } from "../shared/svg.js";
import { previewOf } from "../shared/trace.js";
import { fill } from "../shared/words.js";
import { explain, sumOfProducts, workingNodes } from "../shared/working.js";
import { changedCells, sentenceOf } from "./change.js";
import { arrowsOf, bentGrid, ribbon } from "./planes.js";
import "./view.css";

/**
 * @typedef {number[][]} Matrix
 * @typedef {import("../shared/cells.js").Place} Place
 * @typedef {import("../shared/trace.js").Trace} Trace
 * @typedef {{inputs: Record<string, Matrix>, trace: Trace}} Shown
 * @typedef {object} Data from `ProjectionFigure.data` and the page
 * @property {Uint8Array} numbers
 * @property {Record<string, number[]>} shapes
 * @property {number} scale
 * @property {string[]} tokens
 * @property {number} row the query that the sentence is about
 * @property {string} remark
 * @property {Record<string, string[]>} captions
 * @property {Record<string, string> & Words} words
 * @typedef {{formula: {label: string}} & Record<"reading" | "working" | "change", Record<string, string>>} Words
 */

const INPUTS = ["x", "wq", "wk", "wv"];
const LANES = /** @type {const} */ ({ q: "query", k: "key", v: "value" });
const IDS = [...INPUTS, "q", "k", "v", "softmax", "mix"];
const IDENTITY = [0, 1].map((i) => [1 - i, i]);

/** Null if the matrices cannot be read, or do not fit. @param {boolean} isBefore the last edit @returns {Shown | null} */
function fromEditors(isBefore) {
  const [x, wq, wk, wv] = INPUTS.map((name) => sheet.numbersOf(name, isBefore));
  if (!x || !wq || !wk || !wv || [wq, wk, wv].some((matrix) => matrix.length !== x[0].length)) return null;
  const trace = previewOf(readProduct(x, wq), readProduct(x, wk), readProduct(x, wv));
  return trace && { inputs: { x, wq, wk, wv }, trace };
}

/** @param {Shown} shown @returns {Record<string, Matrix>} */
const stagesOf = ({ inputs, trace: { q, k, v, weights, output } }) => ({
  ...inputs,
  q,
  k,
  v,
  softmax: weights,
  mix: output,
});

/** The cells that one cell was made from. @param {Place} place */
function sourcesOf({ table, row, column }) {
  if (table === "softmax")
    return [
      { table: "q", row },
      { table: "k", row: column },
    ];
  const [left, right] = table === "mix" ? ["softmax", "v"] : ["x", `w${table}`];
  return [
    { table: left, row },
    { table: right, column },
  ];
}

/** @type {(root: HTMLElement, host: Host) => View<Data>} */
export default (root) => {
  root.classList.add("al-projection");
  root.dataset.view = "matrices";
  /** @type {Data} */
  let data;
  /** @type {Record<string, Matrix>} Python's numbers */
  let served;
  /** @type {Shown} */
  let shown;
  /** @type {Place | null} */
  let chosen = null;

  const handlers = {
    onPoint: explainCell,
    onChoose(/** @type {Place} */ place) {
      chosen = place;
      explainCell(place);
    },
  };
  const tables = Object.fromEntries(IDS.map((id) => [id, createCells(id, INPUTS.includes(id) ? null : handlers)]));
  const planes = Object.fromEntries(["x", ...Object.keys(LANES)].map((id) => [id, createPlane()]));
  /** @param {string} name @param {Node[]} children */
  const box = (name, ...children) => el("div", `al-box al-box-${name}`, {}, ...children);
  const boxes = {
    x: box("x", planes.x.node, tables.x.node),
    q: box("q", tables.wq.node, planes.q.node, tables.q.node),
    k: box("k", tables.wk.node, planes.k.node, tables.k.node),
    v: box("v", tables.wv.node, planes.v.node, tables.v.node),
    softmax: box("softmax", tables.softmax.node),
    mix: box("mix", tables.mix.node),
  };
  const ribbons = svg("svg", { class: "al-ribbons", "aria-hidden": "true" });
  const picture = el("div", "al-picture", {}, ribbons, ...Object.values(boxes));
  const takeaway = el("p", "al-takeaway", { "aria-live": "polite" });
  const [hint, working] = [el("p", "al-small"), el("dl", "al-working")];

  /** Light the row and column that made a cell, and write it out. @param {Place | null} pointed */
  function explainCell(pointed) {
    const [stages, { working: words }] = [stagesOf(shown), data.words];
    const place = [pointed, chosen].find((each) => each && stages[each.table][each.row]?.[each.column] !== undefined);
    for (const table of Object.values(tables)) {
      table.mark("al-lit", place ? sourcesOf(place) : []);
      table.select(chosen);
    }
    if (!place) return working.replaceChildren();
    const { table, row, column } = place;
    const role = LANES[/** @type {keyof typeof LANES} */ (table)];
    if (!role) return working.replaceChildren(...workingNodes(explain(shown.trace, table, row, column, words)));
    const [left, right] = [stages.x[row], stages[`w${table}`].map((each) => each[column])];
    const line = sumOfProducts(data.captions[table][0], [left, ""], [right, role], stages[table][row][column], words);
    working.replaceChildren(...workingNodes([line]));
  }

  /** @param {string} matrix @param {number} row @param {string} label */
  const gripOf = (matrix, row, label) => ({
    id: `${matrix}-${row}`,
    label,
    move: (/** @type {number[]} */ to) => sheet.preview({ matrix, row, column: 0, texts: to.map(String) }),
    end: () => void sheet.commit(),
  });

  /** @type {Record<string, string>} */
  let drawnFrom = {};
  /** A drag bends one plane, and the others need no repainting. @param {string} id @param {unknown[]} inputs */
  function hasChanged(id, ...inputs) {
    const before = drawnFrom[id];
    drawnFrom[id] = JSON.stringify(inputs);
    return drawnFrom[id] !== before;
  }

  /** @param {Record<string, Matrix>} stages @param {number} side */
  function paintPlanes(stages, side) {
    const { tokens, words, captions } = data;
    const isFlat = stages.x[0].length === 2;
    planes.x.node.hidden = !isFlat;
    if (isFlat && hasChanged("x", stages.x, tokens, side)) {
      const arrows = arrowsOf(stages.x, tokens, "plain");
      for (const [i, arrow] of arrows.entries()) arrow.grip = gripOf("x", i, fill(words.token, { token: tokens[i] }));
      planes.x.draw({ arrows, side, label: words.x, under: bentGrid(IDENTITY, "plain") });
    }
    let canDrag = false;
    for (const [id, role] of Object.entries(LANES)) {
      const [matrix, title] = [stages[`w${id}`], captions[`w${id}`][0]];
      const isBent = isFlat && matrix[0].length === 2;
      const points = isBent ? stages[id] : product(stages[id], served[id === "v" ? "value_plane" : "match_plane"]);
      const arrows = arrowsOf(points, tokens, role, isBent ? "dot" : undefined);
      for (const [row, point] of (isBent ? matrix : []).entries()) {
        const grip = gripOf(`w${id}`, row, fill(words.basis, { matrix: title, row: row + 1 }));
        arrows.unshift({ point, name: "", role, look: "bold", grip });
      }
      if (hasChanged(id, points, matrix, tokens, side)) {
        planes[id].draw({ arrows, side, label: words[role], under: isBent ? bentGrid(matrix, role) : undefined });
      }
      canDrag ||= isBent;
    }
    const isShadow = stages.q[0].length > 2 || stages.v[0].length > 2;
    hint.textContent = isShadow ? words.shadows : canDrag ? words.drag : words.point;
  }

  function paintRibbons() {
    const page = boxOf(picture);
    /** @param {keyof typeof boxes} from @param {keyof typeof boxes} to @param {string} role */
    const band = (from, to, role) =>
      svg("path", {
        d: ribbon(boxOf(boxes[from]), boxOf(boxes[to]), page),
        class: `al-${role}`,
      });
    const lanes = /** @type {(keyof typeof LANES)[]} */ (Object.keys(LANES));
    const bands = lanes.flatMap((id) => [
      band("x", id, LANES[id]),
      band(id, id === "v" ? "mix" : "softmax", LANES[id]),
    ]);
    bands.push(band("softmax", "mix", "accent"));
    const shapes = bands.map((each) => each.getAttribute("d"));
    if (hasChanged("ribbons", shapes)) ribbons.replaceChildren(...bands);
  }

  function paint() {
    const inputs = Object.fromEntries(INPUTS.map((name) => [name, served[name]]));
    const trace = { .../** @type {import("../shared/trace.js").Stages} */ (served), scale: data.scale };
    const edited = fromEditors(false);
    /** @param {Shown} other */
    const fits = (other) =>
      INPUTS.every(
        (id) => other.inputs[id].length === inputs[id].length && other.inputs[id][0].length === inputs[id][0].length,
      );
    if (!edited && shown && sheet.isAhead()) return; // a number is half typed
    const isPreview = edited && fits(edited) && !INPUTS.every((id) => areEqual(edited.inputs[id], inputs[id]));
    shown = isPreview ? edited : { inputs, trace };

    const [stages, { tokens, words, captions }, theme, width] = [
      stagesOf(shown),
      data,
      themeOf(root),
      root.clientWidth,
    ];
    const before = fromEditors(true);
    const changed = before && edited && fits(before) ? changedCells(stagesOf(before), stagesOf(edited)) : [];
    const isWide = INPUTS.some((id) => stages[id][0].length > 2);
    root.classList.toggle("al-narrow", width < 1080);
    root.classList.toggle("al-wide-matrices", isWide);
    for (const [id, values] of Object.entries(stages)) {
      const role = LANES[/** @type {keyof typeof LANES} */ (id.at(-1))];
      const [rows, isWeights] = [id.startsWith("w") ? null : tokens, id === "softmax"];
      const roles = { title: role, rows: role ?? (id === "x" ? "plain" : "query"), columns: "key" };
      const look = isWeights ? { columns: tokens, scale: UNIT } : { columns: null, isCompact: values[0].length > 2 };
      tables[id].show({ values, rows, roles, caption: captions[id], ...look }, theme);
      tables[id].mark("al-changed", changed);
    }
    const reading = readingOfRow(
      shown.trace,
      data.row,
      { queries: tokens, keys: tokens, is_self: true },
      words.reading,
    );
    takeaway.textContent = sentenceOf(changed, words.change) || `${reading} ${data.remark}`.trim();
    paintPlanes(stages, Math.floor(width < 1080 ? Math.min((width - 12) / 3, 190) : Math.min(width / 7.4, 200)));
    explainCell(null);
    paintRibbons();
    markPainted(root, digest([shown.inputs, tokens, takeaway.textContent]));
  }

  const stopListening = sheet.listen(() => data && paint());
  const stopWatching = onWidthChange(root, () => data && paint());
  return {
    update(next) {
      if (!data) {
        const top = el("div", "al-top", {}, takeaway, createFormula(next.words.formula).node);
        root.append(top, picture, hint, working);
      }
      [data, served] = [next, unpacked(next)];
      drawnFrom = {}; // once a drag is over, the axes may need to fit again
      paint();
    },
    destroy() {
      stopListening();
      stopWatching();
    },
  };
};
