// Small tables in stages, joined by ribbons. It runs across the page, or down a narrow one.
import "./flow.css";
import { el } from "../dom.js";
import { drawRibbons } from "../shared/ribbons.js";
import { svg } from "../shared/svg.js";
import { createCells } from "./cells.js";

/**
 * What figures/flow.py sends.
 * @typedef {Parameters<ReturnType<typeof createCells>["show"]>[0] & {sources: string[]}} Box
 * @typedef {{id: string, title: string, stages: {title: string, is_stored: boolean, boxes: Box[]}[]}} Flow
 */

const BAND = 0.4; // the share of an edge that its ribbons cover

export function createFlow() {
  const layer = svg("svg", { "aria-hidden": "true" });
  const node = el("figure", "al-film-flow");
  /** @type {Map<string, ReturnType<typeof createCells>>} */
  let painters = new Map();
  let layout = "";

  /** @param {Flow} flow */
  function arrange({ stages }) {
    painters = new Map(stages.flatMap((stage) => stage.boxes.map(({ id }) => [id, painters.get(id) ?? createCells()])));
    const sections = stages.map(({ title, is_stored, boxes }) => {
      const tables = boxes.flatMap(({ id }) => painters.get(id)?.node ?? []);
      return el("div", is_stored ? "al-film-stored" : "", {}, el("b", "", {}, title), el("div", "", {}, ...tables));
    });
    node.replaceChildren(layer, ...sections);
  }

  /** @param {Box[]} boxes */
  function ribbonsOf(boxes) {
    const isDown = getComputedStyle(node).flexDirection === "column";
    /** @param {Box} box @param {Box} other @param {Box[]} all the boxes that meet this edge */
    function end(box, other, all) {
      const from = (1 - BAND) / 2 + (BAND * all.indexOf(other)) / all.length;
      return { node: painters.get(box.id)?.node ?? node, from, to: from + BAND / all.length };
    }
    return boxes.flatMap((target) => {
      const sources = boxes.filter(({ id }) => target.sources.includes(id));
      return sources.map((source) => {
        const targets = boxes.filter((box) => box.sources.includes(source.id));
        const ends = { source: end(source, target, targets), target: end(target, source, sources) };
        return { ...ends, role: source.role || "accent", paths: [], isDown };
      });
    });
  }

  /** @param {Flow} flow @param {import("./view.js").Scene} scene */
  function show(flow, scene) {
    const wanted = JSON.stringify(flow.stages.map(({ title, boxes }) => [title, ...boxes.map(({ id }) => id)]));
    if (layout !== wanted) arrange(flow);
    layout = wanted;
    node.dataset.id = flow.id;
    node.setAttribute("aria-label", flow.title);
    const boxes = flow.stages.flatMap((stage) => stage.boxes);
    for (const box of boxes) painters.get(box.id)?.show(box, scene);
    drawRibbons(layer, ribbonsOf(boxes));
  }

  return { node, show };
}
