// The picture: a lane for each token, through every stage, with the residual stream drawn as a rail beside the lanes.
import { fill } from "../shared/words.js";
import { headName, keyHeadOf, percentsOf, stripOf } from "./data.js";
import { penFor } from "./pen.js";

/**
 * @typedef {object} Scene
 * @property {import("./data.js").Journey} journey
 * @property {import("./data.js").Choice} choice
 * @property {import("./layout.js").Layout} layout
 * @property {import("../colour.js").Theme} theme
 * @property {number} lit the lane of the token that is followed
 * @property {import("./data.js").Stage | null} told the stage that the narration has reached
 * @property {{across: number, probability: number}[]} bars
 * @typedef {import("./pen.js").Pen} Pen
 */

const FAINTEST_LINK = 8; // percent; below it, only the followed token's links are drawn

/** @param {HTMLCanvasElement} canvas @param {Scene} scene */
export function paint(canvas, scene) {
  const pen = penFor(canvas, scene.layout, scene.theme);
  for (const part of [frame, otherLayers, lanes, links, vectors, rail, fan, percents, veil]) part(pen, scene);
}

/** Part of a stage, as fractions of it. @param {Scene} scene @param {string} stage @param {number} from @param {number} to */
function within({ layout }, stage, from, to = from) {
  const [start, end] = layout.spans[stage];
  return [from, to].map((fraction) => start + fraction * (end - start));
}

/** @param {Pen} pen @param {Scene} scene */
function frame(pen, { layout, theme, journey, choice }) {
  const [from, to] = [layout.spans.qkv[0], layout.spans.mlp[1]];
  pen.box(from, to, layout.breadth / 2, layout.breadth - 2, 12);
  pen.fill(theme.accent, 0.045);
  pen.stroke(theme.accent, 1, 0.35);
  if (!layout.isDown)
    pen.text(fill(journey.words.frame, { layer: choice.layer }), (from + to) / 2, layout.breadth - 13);
}

/** A thin slab for each layer before and after the open one. @param {Pen} pen @param {Scene} scene */
function otherLayers(pen, scene) {
  const { layout, theme, journey, choice } = scene;
  const thickness = layout.pitch * journey.labels.length + 6;
  for (const [stage, count] of Object.entries({ before: choice.layer, after: journey.layers - 1 - choice.layer })) {
    const [from, to] = within(scene, stage, 0.12, 0.88);
    const step = Math.min((to - from) / count, 9);
    for (let i = 0; i < count; i++) {
      const at = (from + to - step * count) / 2 + step * i;
      pen.box(at + 0.15 * step, at + 0.85 * step, layout.first - 3 + thickness / 2, thickness, 3);
      pen.fill(theme.accent, 0.22);
    }
  }
}

/** @param {Pen} pen @param {Scene} scene */
function lanes(pen, { layout, theme, journey, lit }) {
  const { spans, pitch, lane } = layout;
  for (const row of journey.labels.keys()) {
    for (const [from, to] of [
      [spans.tokens[1], spans.weights[0]],
      [spans.weights[1], spans.after[1]],
    ]) {
      pen.box(from, to, lane(row), Math.min(12, pitch * (row === lit ? 0.5 : 0.3)));
      pen.fill(row === lit ? theme.accent : theme.ink(1), row === lit ? 0.55 : 0.08);
    }
  }
}

/** Each value flows to each query, as thick as its weight. Those outside the window come in at its edge. @param {Pen} pen @param {Scene} scene */
function links(pen, { layout, theme, journey, choice, lit }) {
  const [from, to] = layout.spans.weights;
  const full = Math.min(layout.pitch * 1.3, 32);
  const isOff = choice.off.includes(headName(choice));
  const blend = isOff ? theme.ink(0.4) : pen.gradient(from, to, theme.value, theme.accent);
  for (const row of [...[...journey.labels.keys()].filter((each) => each !== lit), lit]) {
    let filled = 0; // the ribbons arrive side by side, so that they are seen to add up to one
    for (const [key, percent] of percentsOf(journey, choice, row).entries()) {
      const thickness = (full * percent) / 100;
      const arrival = layout.lane(row) - full / 2 + filled + thickness / 2;
      filled += thickness;
      if (percent < (row === lit ? 1 : FAINTEST_LINK)) continue;
      const isOutside = key === journey.labels.length;
      if (isOutside && row !== lit) continue;
      const source = isOutside ? (journey.start ? layout.first - 4 : layout.lane(key)) : layout.lane(key);
      pen.ribbon([from, source, Math.max(thickness, 0.8)], [to, arrival, Math.max(thickness, 0.8)]);
      pen.fill(row === lit ? blend : theme.ink(1), isOutside ? 0.25 : row === lit ? 0.85 : 0.045);
    }
  }
}

/** @param {Pen} pen @param {Scene} scene */
function vectors(pen, scene) {
  const { layout, theme, journey, choice, lit } = scene;
  const { layer, head } = choice;
  const [shared, grey] = [keyHeadOf(journey, head), theme.ink(0.75)];
  const hasPositions = "position" in journey.shapes;
  const weights = percentsOf(journey, choice, lit);
  for (const row of journey.labels.keys()) {
    const [across, own] = [layout.lane(row), row === lit ? 1 : 0.6];
    const read = 0.55 + 0.45 * Math.min(1, weights[row] / 25);
    /** @param {string} name @param {number[]} index @param {number[]} span @param {string} colour */
    const draw = (name, index, span, colour, alpha = own) =>
      pen.strip(stripOf(journey, name, ...index, row), span, across, colour, alpha);
    draw("word", [], within(scene, "embedding", 0.08, hasPositions ? 0.46 : 0.8), theme.accent);
    draw("position", [], within(scene, "embedding", 0.58, 0.96), grey);
    draw("q", [layer, head], within(scene, "qkv", 0.16, 0.41), theme.query);
    draw("k", [layer, shared], within(scene, "qkv", 0.455, 0.705), theme.key, read);
    draw("v", [layer, shared], within(scene, "qkv", 0.75, 1), theme.value, read);
    const isOff = choice.off.includes(headName(choice));
    draw("mixed", [layer, head], within(scene, "mixed", 0, 0.7), theme.value, isOff ? 0 : own);
    draw("middle", [layer], within(scene, "stream", 0.2, 0.75), theme.accent);
    draw("neurons", [layer], within(scene, "mlp", 0.08, 0.5), grey);
    draw("leaving", [layer], within(scene, "mlp", 0.58, 0.94), theme.accent);
  }
  if (hasPositions) pen.text("+", within(scene, "embedding", 0.52)[0], layout.lane(lit), { size: 14 });
}

/** The stream, where attention and the MLP read it and add to it, and where this model has its norms. @param {Pen} pen @param {Scene} scene */
function rail(pen, scene) {
  const { layout, theme, journey } = scene;
  const { ctx } = pen;
  /** @param {string} stage @param {number} fraction */
  const at = (stage, fraction) => within(scene, stage, fraction)[0];
  const [on, off, { wiring }] = [layout.rail, layout.first, journey.anatomy];
  pen.box(at("embedding", 0.3), layout.spans.after[1], on, 4, 2);
  pen.fill(theme.accent, 0.55);
  const label = { size: layout.isDown ? 11 : 13, colour: theme.accent, follows: true };
  ctx.font = theme.font(label.size, 600);
  const [middle, half] = [at("weights", 0.45), ctx.measureText(journey.words.stream).width / 2 + 8];
  pen.box(middle - half, middle + half, on, 17, 9);
  pen.fill(pen.paper);
  pen.stroke(theme.accent, 1, 0.55);
  pen.text(journey.words.stream, middle, on, label);

  /** @param {number} along @param {number} across */
  function norm(along, across) {
    pen.box(along - 7, along + 7, across, 14, 4);
    pen.fill(pen.paper);
    pen.stroke(theme.ink(0.7), 1);
    pen.text("N", along, across, { size: 10, weight: 700 });
  }
  /** A branch between the rail and the lanes. @param {number} onRail @param {number} atLanes */
  function branch(onRail, atLanes) {
    ctx.beginPath();
    ctx.moveTo(onRail, on);
    ctx.bezierCurveTo(atLanes, on, atLanes, on, atLanes, off + 1);
    pen.stroke(theme.accent, 2.5, 0.55);
  }
  const reads = [at("qkv", 0.29), at("mlp", 0.2)];
  const adds = [at("stream", 0.47), at("mlp", 0.76)];
  const gap = layout.isDown ? 16 : 30;
  for (const [i, add] of adds.entries()) {
    branch(wiring === "side_by_side" ? reads[0] - 16 : reads[i] - 16, reads[i]);
    branch(add, add - gap);
    ctx.beginPath();
    ctx.arc(add, on, 8, 0, 2 * Math.PI);
    pen.fill(pen.paper);
    pen.stroke(theme.accent, 1.5);
    pen.text("+", add, on - 0.5, { size: 15, weight: 700, colour: theme.accent });
    if (wiring === "norm_after") norm(add + 17, on);
    else if (wiring !== "norm_on_outputs") norm(reads[i], on + 10);
    if (wiring === "norm_on_outputs" || wiring === "norm_around") norm(add - gap, on + 10);
  }
  if (wiring !== "norm_after") norm(layout.spans.after[1], on);
}

/** From the token that the answer is read at, to the bars. @param {Pen} pen @param {Scene} scene */
function fan(pen, { layout, theme, journey, bars }) {
  const row = journey.answer_at - journey.start;
  if (row < 0 || row >= journey.labels.length) return;
  const [from, to] = layout.spans.answer;
  for (const { across, probability } of bars.filter((bar) => bar.probability > 0)) {
    pen.ribbon([from, layout.lane(row), 2 + 20 * probability], [to, across, 2 + 36 * probability]);
    pen.fill(theme.accent, 0.15 + 0.5 * Math.sqrt(probability));
  }
}

/** @param {Pen} pen @param {Scene} scene */
function percents(pen, { layout, theme, journey, choice, lit }) {
  const style = { size: layout.isDown ? 12 : 15, weight: 700, colour: theme.ink(1) };
  const along = layout.spans.weights[0] + (layout.isDown ? 10 : 22);
  const unit = layout.isDown && layout.pitch < 28 ? "" : "%";
  for (const [key, percent] of percentsOf(journey, choice, lit).subarray(0, -1).entries()) {
    if (percent >= 5) pen.text(percent + unit, along, layout.lane(key), style);
  }
}

/** The narration fades what it has not reached. @param {Pen} pen @param {Scene} scene */
function veil(pen, { layout, told }) {
  if (!told) return;
  pen.ctx.globalCompositeOperation = "destination-out";
  pen.box(0, layout.spans[told][0], layout.breadth / 2, layout.breadth);
  pen.fill("#000", 0.45);
  pen.box(layout.spans[told][1], layout.length, layout.breadth / 2, layout.breadth);
  pen.fill("#000", 0.88);
  pen.ctx.globalCompositeOperation = "source-over";
}
