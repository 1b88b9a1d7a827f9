// A whole run with no server behind it: the grid, one head, and a few controls. standalone.py writes its data.
import { themeOf } from "./colour.js";
import { el } from "./dom.js";
import { createGrid } from "./grid.js";
import { createHead } from "./head.js";
import { ARRAY_TYPES } from "./payload.js";
import { headWeights } from "./weights.js";

const LOG_DECADES = 4;
const range = (count) => Array.from({ length: count }, (_, i) => i);

export function mountRuns() {
  for (const root of document.querySelectorAll(".al-run:not([data-theme])")) mountRun(root);
}

function mountRun(root) {
  const { stacks, start } = JSON.parse(root.querySelector('script[type="application/json"]').textContent);
  const read = arrayReader(root.querySelectorAll('script[type="text/plain"]'));
  const state = { ...start, sort: "Layer", colour: "Linear" };
  state.pinned = start.token === null ? null : { row: start.token, column: null };
  const [controls, gridRoot, headRoot] = [el("div", "al al-controls"), el("div", "al"), el("div", "al")];
  const note = el("p", "al al-muted", {}, "Weights show what a head mixed, not what caused a prediction.");
  root.append(controls, el("div", "al-run-views", {}, gridRoot, headRoot), note);
  themeOf(root);

  const heads = () => stacks[state.kind].heads;
  const grid = createGrid(gridRoot, ({ index }) => draw({ layer: Math.floor(index / heads()), head: index % heads() }));
  const head = createHead(headRoot, (cell) => (state.pinned = cell.row === null ? null : cell));

  function menu(name, label, options, resets = {}) {
    const select = el("select", "", { name }, ...options.map((option) => el("option", "", {}, String(option))));
    select.selectedIndex = options.indexOf(state[name]);
    select.onchange = () => {
      draw({ ...resets, [name]: options[select.selectedIndex] });
      controls.querySelector(`[name=${name}]`).focus();
    };
    return options.length > 1 ? el("label", "", {}, label, select) : "";
  }

  function draw(change) {
    Object.assign(state, change);
    const stack = stacks[state.kind];
    controls.replaceChildren(
      menu("kind", "Attention", Object.keys(stacks), { layer: 0, head: 0, pinned: null, sort: "Layer" }),
      menu("layer", "Layer", range(stack.layers.length)),
      menu("head", "Head", range(stack.heads)),
      menu("sort", "Sort heads by", ["Layer", ...Object.keys(stack.statistics)]),
      menu("colour", "Colour", ["Linear", "Log"]),
    );
    grid.update(gridData(stack, state, read));
    head.update(headData(stack, state, read));
  }
  draw({});
}

function arrayReader(elements) {
  const decoded = new Map();
  return (reference) => {
    if (reference && !decoded.has(reference.array)) {
      const text = atob(elements[reference.array].textContent);
      const bytes = new Uint8Array(text.length);
      for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
      decoded.set(reference.array, new ARRAY_TYPES[reference.type](bytes.buffer));
    }
    return reference && decoded.get(reference.array);
  };
}

function gridData(stack, { kind, layer, head, sort }, read) {
  const all = range(stack.layers.length * stack.heads);
  const numbers = all.map((index) => `${Math.floor(index / stack.heads)}.${index % stack.heads}`);
  const values = stack.statistics[sort] ?? null;
  return {
    view: "head-grid",
    title: "All heads",
    note: "Heads are layer.head, from 0. Each has its own colour scale.",
    names: numbers.map((number) => `Head ${number}`),
    per_row: stack.heads,
    thumbnails: read(stack.thumbnails),
    thumbnail_shape: stack.thumbnail_shape,
    values,
    value_title: sort,
    scale: { scheme: "amount", low: 0, high: 1 },
    order: values ? all.sort((a, b) => values[b] - values[a]) : all,
    row_labels: values ? [] : stack.layers.map((_, index) => `layer ${index}`),
    column_labels: values ? [] : range(stack.heads).map(String),
    captions: values ? numbers : [],
    selected: layer * stack.heads + head,
    selectable: true,
    off: [],
    largest: 64,
    digest: kind + sort,
    shows: `${layer}.${head}`,
  };
}

function headData({ shared, layers, heads }, { layer, head, pinned, colour }, read) {
  const shape = [heads, shared.rows.labels.length, shared.columns.labels.length];
  const weights = headWeights(layers[layer], head, shape, read);
  const high = weights.reduce((largest, value) => (value > largest ? value : largest), 0) || 1;
  const log = colour === "Log";
  return {
    ...shared,
    picture: read(shared.picture),
    title: `Head ${layer}.${head}`,
    shows: `Head ${layer}.${head}`,
    value_title: "weight",
    gap_name: "masked",
    lines: true,
    sentence: true,
    height: 420,
    weights,
    has_gaps: weights.includes(NaN),
    scale: { scheme: "weights", low: log ? high / 10 ** LOG_DECADES : 0, high, log },
    pinned,
  };
}
