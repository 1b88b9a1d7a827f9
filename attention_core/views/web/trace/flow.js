// The stages as one row of matrices, set out as a product is worked: Q beside the scores and Kᵀ above them,
// the weights beside the output and V above it. A cell then lies where its row and its column cross.
import { el } from "../dom.js";
import { transposed } from "../shared/attend.js";
import { createCells, signedScale, UNIT } from "../shared/cells.js";
import { svg } from "../shared/svg.js";

/**
 * @typedef {import("./view.js").Shown} Shown
 * @typedef {import("./view.js").Choice} Choice
 * @typedef {import("../shared/cells.js").Place} Place
 * @typedef {import("../shared/cells.js").Region} Region
 */

const STACKS = { q: ["q"], score: ["k", "score"], scale: ["scale"], softmax: ["softmax"], mix: ["v", "mix"] };
/** @type {Record<string, string[]>} The two stacks that each step needs, and then the others as room allows. */
const WANTED = {
  score: ["q", "score", "softmax", "mix", "scale"],
  scale: ["score", "scale", "softmax", "q", "mix"],
  softmax: ["scale", "softmax", "mix", "score", "q"],
  mix: ["softmax", "mix", "score", "q", "scale"],
};

/** The cells that one cell was made from. @param {Place} place @returns {Region[]} */
function sourcesOf({ table, row, column }) {
  if (table === "scale") return [{ table: "score", row, column }];
  if (table === "softmax") return [{ table: "scale", row }];
  const [left, above] = table === "score" ? ["q", "k"] : ["softmax", "v"];
  return [
    { table: left, row },
    { table: above, column },
  ];
}

/** One query's weight, as ribbons that fan out to the columns below. @param {string} query @param {number[]} weights */
function ribbons(query, weights) {
  const width = 100 / weights.length;
  let start = 50 - 0.45 * width;
  const bands = weights.map((weight, j) => {
    const [from, thickness] = [start, 0.9 * width * weight];
    const to = (j + 0.5) * width - thickness / 2;
    start += thickness;
    const d = `M${from},0C${from},50 ${to},50 ${to},100h${thickness}C${to + thickness},50 ${start},50 ${start},0z`;
    return svg("path", { d, "fill-opacity": 0.3 + 0.6 * weight });
  });
  return [
    el("bdi", "al-query", {}, query),
    svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" }, ...bands),
  ];
}

/** @param {(place: Place) => void} onChoose */
export function createFlow(onChoose) {
  /** @type {Place} */
  let chosen;
  /** @type {Map<string, () => void>} a large matrix is painted only once it comes into view */
  const unpainted = new Map();
  /** @param {Place | null} place */
  function onPoint(place) {
    for (const table of Object.values(tables)) table.mark("al-lit", sourcesOf(place ?? chosen));
  }
  const ids = Object.values(STACKS).flat();
  const tables = Object.fromEntries(
    ids.map((id) => [id, createCells(id, id in WANTED ? { onPoint, onChoose } : null)]),
  );
  const fan = el("div", "al-fan", { "aria-hidden": true });
  const stacks = Object.entries(STACKS).map(([name, held]) =>
    el("div", "al-stack", { "data-stack": name }, name === "softmax" ? fan : "", ...held.map((id) => tables[id].node)),
  );
  const node = el("div", "al-flow", {}, ...stacks);

  /** @param {Shown} shown @param {Record<string, string[]>} captions @param {import("../colour.js").Theme} theme */
  function showNumbers({ trace, queries, keys }, captions, theme) {
    const pairs = { rows: queries, columns: keys, roles: { rows: "query", columns: "key" } };
    const shared = signedScale(trace.scores);
    const weights = trace.weights.map((row, i) => row.map((w, j) => (trace.logits[i][j] > -Infinity ? w : -Infinity)));
    const contents = {
      q: { values: trace.q, rows: queries, columns: null, roles: { title: "query", rows: "query" } },
      k: { values: transposed(trace.k), rows: null, columns: keys, roles: { title: "key", columns: "key" } },
      v: { values: trace.v, rows: keys, columns: null, roles: { title: "value", rows: "value" } },
      score: { ...pairs, values: trace.scores, scale: shared },
      scale: { ...pairs, values: trace.logits, scale: shared },
      softmax: { ...pairs, values: weights, scale: UNIT, maskedText: "0" },
      mix: { ...pairs, values: trace.output, columns: null },
    };
    for (const [id, content] of Object.entries(contents)) {
      unpainted.set(id, () => tables[id].show({ ...content, caption: captions[id] }, theme));
    }
  }

  /**
   * @param {Shown} shown @param {Choice} choice @param {number} room in pixels @param {number} cell its width
   * @param {string[] | null} only the stacks that may be shown
   */
  function showChoice({ trace, queries }, { step, row, column }, room, cell, only) {
    chosen = { table: step, row, column };
    /** @param {string} name */
    const width = (name) => cell * (name === "q" ? trace.q[0] : name === "mix" ? trace.v[0] : trace.k).length + 22;
    /** @type {string[]} */
    const shown = [];
    let [used, isRoomy] = [88, true]; // two columns of names
    for (const name of WANTED[step].filter((name) => only?.includes(name) ?? true)) {
      if (shown.length >= 2 && used + width(name) > room) continue;
      shown.push(name);
      used += width(name);
      isRoomy &&= used <= room;
    }
    const first = Object.keys(STACKS).find((name) => shown.includes(name));
    for (const stack of stacks) {
      const name = stack.dataset.stack ?? "";
      stack.hidden = !shown.includes(name);
      // One column of names serves the whole row, unless its matrices scroll apart.
      stack.classList.toggle("al-unnamed", isRoomy && trace.q.length <= 6 && name !== first && name !== "mix");
    }
    tables.k.node.hidden = !shown.includes("q");
    const isLarge = Math.max(trace.q.length, trace.k.length, trace.q[0].length, trace.v[0].length) > 8;
    node.classList.toggle("al-large", isLarge);
    for (const [id, paint] of unpainted) {
      if (isLarge && id !== "softmax" && tables[id].node.closest("[hidden]")) continue;
      unpainted.delete(id);
      paint();
    }
    fan.hidden = !isRoomy && trace.k.length > 3;
    fan.style.width = `${cell * trace.k.length}px`;
    fan.replaceChildren(...ribbons(queries[row], trace.weights[row]));
    for (const table of Object.values(tables)) table.select(chosen);
    onPoint(null);
    if (!isRoomy || trace.q.length > 6)
      for (const table of Object.values(tables)) table.reveal([chosen, ...sourcesOf(chosen)]);
  }
  return { node, showNumbers, showChoice };
}
