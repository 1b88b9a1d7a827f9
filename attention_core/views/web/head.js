// One head, as a shaded sentence, a heatmap, and lines or a picture. The panes share hover, pin and zoom.
import { legend, leveller, ramp, themeOf } from "./colour.js";
import { PREVIEW_EVENT, clamp, el, format, isolated, markPainted, onWidthChange, oncePerFrame } from "./dom.js";
import { createHeatmap } from "./heatmap.js";
import { createLines } from "./lines.js";
import { createPicture } from "./picture.js";
import { createSentence } from "./sentence.js";

const LINK_EVENT = "attention-lab:link";
const ZOOMABLE_FROM = 25;

export function createHead(root, emit) {
  root.dataset.view = "head";
  const head = {
    hovered: null, // { row, column }; the column is null when a whole query is meant
    pinned: null,
    window: null, // the cells in view: { top, left, rows, columns }
    focusedRow: () => (head.hovered ?? head.pinned)?.row ?? null,
    canZoom: () => Math.max(head.n, head.m) >= ZOOMABLE_FROM,
    isZoomed: () => head.window.rows < head.n || head.window.columns < head.m,
    hover: (hovered) => share({ hovered }),
    look({ top, left, rows, columns }) {
      share({ window: { top: clamp(top, 0, head.n - rows), left: clamp(left, 0, head.m - columns), rows, columns } });
    },
    pin(cell) {
      const isAgain = cell.row === head.pinned?.row && cell.column === head.pinned?.column;
      share({ pinned: isAgain ? null : cell });
      emit(head.pinned ?? { row: null, column: null });
    },
  };
  const [sentence, heatmap, lines, picture] = [createSentence, createHeatmap, createLines, createPicture].map(
    (create) => create(head),
  );
  const panes = el("div", "al-panes");
  const readout = el("div", "al-readout", { "aria-live": "polite" });
  const footer = el("div", "al-footer");
  root.append(sentence.node, panes, readout, footer);
  const whole = () => ({ top: 0, left: 0, rows: head.n, columns: head.m });
  const zoomButtons = el("span", "al-stepper", {}, ...[
    ["−", "Zoom out", () => heatmap.zoom(2, head.pinned)],
    ["+", "Zoom in", () => heatmap.zoom(0.5, head.pinned)],
    ["Fit", "Show everything", () => head.look(whole())],
  ].map(([sign, name, onclick]) => Object.assign(el("button", "", { type: "button", "aria-label": name }, sign), { onclick })));
  let side = null;
  let needsRedraw = false;

  // Views that name the same link move together, with no trip to the server.
  function share(change) {
    apply(change);
    if (head.data.link) dispatchEvent(new CustomEvent(LINK_EVENT, { detail: { change, from: head } }));
  }
  function follow({ detail: { change, from } }) {
    const isLinked = from !== head && from.data.link === head.data?.link && from.n === head.n && from.m === head.m;
    if (isLinked) apply(change);
  }
  function preview({ detail: { link, title, weights } }) {
    const { data } = head;
    if (link !== data?.link || weights.length !== data.weights.length) return;
    const high = weights.reduce((largest, value) => Math.max(largest, value), 0) || 1;
    const scale = { ...data.scale, high, low: (data.scale.low * high) / data.scale.high };
    const withGaps = weights.map((value, at) => (value === 0 && Number.isNaN(data.weights[at]) ? NaN : value));
    head.data = { ...data, title, scale, weights: withGaps, shows: `${title} ${head.n} ahead` };
    draw();
  }
  addEventListener(LINK_EVENT, follow);
  addEventListener(PREVIEW_EVENT, preview);
  const refresh = oncePerFrame(() => (needsRedraw ? drawPanes() : drawFocus()));
  function apply(change) {
    Object.assign(head, change);
    needsRedraw ||= !("hovered" in change);
    refresh();
  }

  function drawPanes() {
    needsRedraw = false;
    const width = root.clientWidth;
    const isSpectrogram = head.data.picture_grid?.[0] === 1;
    const isBeside = side && width >= 560 && !isSpectrogram;
    const sideShare = side === picture ? 0.5 : 0.36;
    const [used, height] = heatmap.draw(isBeside ? width * (1 - sideShare) : width, head.data.height);
    picture.node.style.marginLeft = isSpectrogram ? `${heatmap.plot().x}px` : ""; // each frame above its column
    if (isSpectrogram) side.draw(heatmap.plot().width, 120);
    else if (side === picture) side.draw(...Array(2).fill(isBeside ? Math.min(width - used - 14, head.data.height) : width));
    else side?.draw(isBeside ? Math.min(width - used - 14, 360) : width, isBeside ? height : Math.min(420, 30 + head.n * 20));
    root.dataset.window = Object.values(head.window).join();
    drawFocus();
  }

  function drawFocus() {
    for (const pane of [sentence, heatmap, side]) pane?.drawFocus();
    readout.textContent = describe(head);
  }

  function draw() {
    if (!root.clientWidth || !head.data) return;
    const { data } = head;
    head.theme = themeOf(root);
    Object.assign(head, { colours: ramp(head.theme, data.scale.scheme), level: leveller(data.scale) });
    side = data.picture ? picture : data.lines ? lines : null;
    const order = side === picture ? [picture, heatmap] : side ? [heatmap, side] : [heatmap];
    // Moving a pane would take the keyboard focus from it.
    if (order.length !== panes.children.length || order.some((pane, i) => panes.children[i] !== pane.node)) {
      panes.replaceChildren(...order.map((pane) => pane.node));
    }
    const gaps = data.has_gaps ? el("span", "al-legend", {}, el("span", "al-swatch al-masked"), data.gap_name) : "";
    footer.replaceChildren(legend(head.theme, data.scale, data.value_title), gaps, head.canZoom() ? zoomButtons : "");
    sentence.draw();
    drawPanes();
    markPainted(root, data.shows);
  }

  const stopWatching = onWidthChange(root, draw);
  return {
    update(data) {
      const [n, m] = [data.rows.labels.length, data.columns.labels.length];
      const isSameSize = n === head.n && m === head.m;
      Object.assign(head, { data, n, m, pinned: data.pinned });
      if (!isSameSize) Object.assign(head, { window: whole(), hovered: null });
      draw();
    },
    destroy() {
      stopWatching();
      removeEventListener(LINK_EVENT, follow);
      removeEventListener(PREVIEW_EVENT, preview);
    },
  };
}

function describe({ data, hovered, pinned, m }) {
  const cell = hovered ?? pinned;
  if (!cell) return "Point at a cell for its value. Click to pin it.";
  const name = (axis, index) => `${isolated(axis.labels[index])} (${index})`;
  const row = data.weights.subarray(cell.row * m, (cell.row + 1) * m);
  const reading = (column) => (Number.isNaN(row[column]) ? data.gap_name : format(row[column]));
  if (cell.column != null) return `${name(data.rows, cell.row)} → ${name(data.columns, cell.column)}: ${reading(cell.column)}`;
  const strongest = [...row.keys()].filter((j) => row[j]).sort((a, b) => Math.abs(row[b]) - Math.abs(row[a]));
  const parts = strongest.slice(0, 3).map((j) => `${isolated(data.columns.labels[j])} ${reading(j)}`);
  return `${name(data.rows, cell.row)} → ${parts.join(" · ") || "nothing"}`;
}
