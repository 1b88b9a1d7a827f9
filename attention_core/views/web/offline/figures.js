// The saved descriptions of the head and the grid, with the numbers that the switches ask for.
import { fitted } from "../head/ahead.js";
import { fill } from "../shared/words.js";
import { headWeights, measured, range, regrouped } from "./maps.js";

/** @import { GridData } from "../grid/paint.js" */
/** @import { HeadData } from "../head/types.js" */
/** @import { Saved, Spans, State } from "./types.js" */

/** @param {Saved} saved @param {State} state */
export const trimmed = (saved, { kind, words, hide }) => saved.stacks[kind].trims[`${+words}${+hide}`];

/** @template {object} Data @param {Data} data @returns {Data} with its stored arrays read */
function opened(data) {
  const entries = Object.entries(data).map(([name, value]) => [name, typeof value === "function" ? value() : value]);
  return Object.fromEntries(entries);
}

/** Python's own numbers for the view that was saved; any other is computed here. @param {Saved} saved @param {State} state */
function tokenValues({ stacks, start, start_values: stored }, { kind, layer, head, measure }) {
  const isSame = kind === start.kind && layer === start.layer && measure === start.measure;
  if (stored && isSame && (head === start.head || measure === "rollout")) return stored();
  return measured(stacks[kind], layer, head, measure);
}

/** @param {Spans} spans @param {number | null} token */
function indexOf(spans, token) {
  const index = token === null ? -1 : spans.findIndex(([start, stop]) => token >= start && token < stop);
  return index < 0 ? null : index;
}

/** @param {Saved} saved @param {State} state @param {string} link @returns {HeadData} */
export function headData(saved, state, link) {
  const { layer, head, zoom } = state;
  const [stack, { head: frame, rows, columns }] = [saved.stacks[state.kind], trimmed(saved, state)];
  const measure = stack.measures[state.measure];
  const weights = regrouped(tokenValues(saved, state), stack.layers[layer].allowed?.(), stack.shape[2], rows, columns);
  const title = fill(head === null ? measure.mean : measure.head, { layer, head: head ?? "" });
  const row = indexOf(rows, state.token);
  const { scale, faintest_line } = state.log ? saved.log_scale : frame;
  return {
    ...opened(frame),
    link,
    title,
    shows: title,
    weights,
    has_gaps: weights.includes(Number.NaN),
    scale: fitted(scale, weights),
    faintest_line,
    legend: state.log ? measure.log_legend : measure.legend,
    grid_cell: head === null ? null : layer * stack.shape[0] + head,
    pinned: row === null ? null : { row, column: indexOf(columns, state.key) },
    zoom: zoom?.n === rows.length && zoom.m === columns.length ? zoom : null,
  };
}

/** @param {Saved} saved @param {State} state @param {string} link @returns {GridData} */
export function gridData(saved, state, link) {
  const { sort, tint } = state;
  const [stack, { grid, head: frame }] = [saved.stacks[state.kind], trimmed(saved, state)];
  const values = stack.statistics[tint === "none" ? sort : tint];
  const query = grid.backdrop ? (state.token ?? 0) : null;
  return /** @type {GridData} */ ({
    ...opened(grid),
    ...stack.layouts[sort],
    ...values,
    ...(tint === "none" && { tinted: false, legends: [] }),
    ...(query !== null && { thumbnails: queryLevels(saved, state, query, frame.first_key) }),
    ...(state.measure !== "weights" && { preview: "nothing" }),
    view: "head-grid",
    selectable: true,
    feeds: link,
    digest: [state.kind, sort, tint, state.words, state.hide, query].join(),
  });
}

/** Where one query looks on a photograph, in every head, as `colour_levels` gives it.
 * @param {Saved} saved @param {State} state @param {number} query @param {number} firstKey */
function queryLevels(saved, { kind }, query, firstKey) {
  const { layers, shape } = saved.stacks[kind];
  const rows = layers.flatMap((layer) => range(shape[0]).map((head) => headWeights(layer, shape, head, query, 1)));
  const levels = rows.flatMap((row) => {
    const patches = [...row.subarray(firstKey)];
    const largest = Math.max(...patches) || 1;
    return patches.map((weight) => Math.round(255 * Math.sqrt(weight / largest)));
  });
  return Uint8Array.from(levels);
}
