// Lays out the stages, left to right or top to bottom, and says which ribbons join them.
import { clamp, el } from "../dom.js";
import { share } from "../shared/ribbons.js";
import { blockPart, headPart, pathButton } from "./blocks.js";

/**
 * @typedef {import("./blocks.js").Part} Part
 * @typedef {import("../shared/ribbons.js").Ribbon} Ribbon
 * @typedef {import("./view.js").Data} Data
 */

const ROLES = { q: "query", k: "key", v: "value" };
const PROJECTIONS = /** @type {const} */ (["q", "k", "v"]);

/** @param {Data} data @param {number} width of the whole picture */
export function sizesFor({ heads, queries, keys }, width) {
  const isDown = width < 800 + 34 * keys.length;
  const margins = width < 640 ? 62 : 140; // a head's words, and its mixed values where they are shown
  const abreast = isDown ? clamp(Math.floor((width + 8) / (margins + 27 * keys.length)), 1, heads.length) : 1;
  const room = isDown ? (width + 8) / abreast - margins : width - 860;
  const cell = Math.floor(clamp(room / keys.length - 2, 24, 58));
  const row = isDown ? 22 : Math.floor(clamp((380 / heads.length - 58) / queries.length - 2, 19, 36));
  const strip = isDown ? 15 : Math.floor(clamp(76 / Math.max(queries.length, keys.length), 15, 24));
  const isTall = heads.length * (58 + queries.length * (row + 2)) > 640;
  return { isDown, isTall, abreast, cell, row, strip };
}

/** @param {Data} data @param {import("../colour.js").Theme} theme @param {ReturnType<typeof sizesFor>} sizes */
export function buildFlow(data, theme, { isDown, cell }) {
  const { blocks, group, queries, keys } = data;
  const everyHead = data.heads.map((_, head) => `head-${head}`);
  const everyWord = queries.map((_, word) => `word-${word}`);
  /** @param {number} row */
  const whole = (row) => [`word-${row}`, ...everyHead];
  /** @param {number} row @param {number} slice */
  const own = (row, slice) => [`word-${row}`, `head-${slice}`];
  /** Every query reads every key and value. @param {number} _ @param {number} slice */
  const shared = (_, slice) => [...everyWord, ...everyHead.slice(slice * group, (slice + 1) * group)];

  const buttons = queries.map((word, i) => pathButton(word, `word-${i}`));
  const x = blockPart(theme, blocks.x, "plain", whole, buttons);
  const others = keys.map((word) => el("span", "al-key", {}, word));
  const context =
    blocks.context && blockPart(theme, blocks.context, "plain", () => [...everyWord, ...everyHead], others);
  const projected = PROJECTIONS.map((name) => blockPart(theme, blocks[name], ROLES[name], name === "q" ? own : shared));
  const heads = data.heads.map((head, index) => headPart(theme, head, index, data, cell));
  const joined = blockPart(theme, blocks.joined, "plain", own);
  const output = blockPart(theme, blocks.output, "plain", whole);
  const normalised = blockPart(theme, blocks.normalised, "plain", whole);

  /** @type {Ribbon[]} */
  const ribbons = [];
  /** @param {Ribbon["source"]} source @param {Ribbon["target"]} target @param {string} role @param {string[]} paths */
  const join = (source, target, role, paths, down = isDown) =>
    ribbons.push({ source, target, role, paths, isDown: down });
  /**
   * A band in one strand for each word, so that a word's own strand can be lit.
   * @param {Ribbon["source"]} source @param {Ribbon["target"]} target @param {string} role @param {string[]} paths
   */
  function joinByWord(source, target, role, paths, down = isDown) {
    /** @param {Ribbon["source"]} end @param {number} i */
    function strand({ node, from = 0, to = 1 }, i) {
      const step = (to - from) / queries.length;
      return { node, from: from + i * step, to: from + (i + 1) * step };
    }
    if (down)
      join(source, target, role, [...everyWord, ...paths], down); // downwards, words do not lie side by side
    else
      for (const i of queries.keys()) join(strand(source, i), strand(target, i), role, [`word-${i}`, ...paths], down);
  }

  PROJECTIONS.forEach((name, third) => {
    const { body } = projected[third];
    const isQuery = name === "q";
    const connect = isQuery ? joinByWord : join;
    const readers = isQuery ? [] : everyWord;
    connect({ node: (isQuery ? x : (context ?? x)).body }, { node: body }, ROLES[name], [...readers, ...everyHead]);
    heads.forEach((head, index) => {
      const slice = share(body, isQuery ? index : Math.floor(index / group), blocks[name].slices);
      connect(slice, share(head.body, third + 0.5, 4), ROLES[name], [...readers, `head-${index}`]);
    });
  });
  heads.forEach((head, index) => {
    const rows = head.rows[0].parentElement ?? head.node;
    joinByWord({ node: rows }, share(joined.body, index, heads.length), "accent", [`head-${index}`]);
  });
  joinByWord({ node: joined.body }, { node: output.body }, "accent", everyHead, false);
  joinByWord({ node: output.body }, { node: normalised.body }, "accent", everyHead, false);

  /** @param {string} name @param {Part[]} parts */
  const stage = (name, parts) => el("div", `al-flow-stage al-flow-${name}`, {}, ...parts.map((part) => part.node));
  const stages = [
    stage("inputs", context ? [x, context] : [x]),
    stage("split", projected),
    stage("heads", heads),
    stage("join", [joined, output, normalised]),
  ];
  const shape = el("span", "al-shape", {}, data.words.heads_shape);
  stages[2].prepend(el("div", "al-flow-label", {}, el("b", "al-accent", {}, data.words.heads), " ", shape));
  return { stages, ribbons };
}
