// One head, as a shaded sentence, a heatmap, and lines or a picture. The panes share hover, pin and zoom.
import "./inspect_heads.css";
import "./view.css";
import { legend, leveller, ramp, themeOf } from "../colour.js";
import { el, format, isolated, markPainted, oncePerFrame, onWidthChange } from "../dom.js";
import { feed, select } from "../shared/feed.js";
import { fill } from "../shared/words.js";
import { ahead } from "./ahead.js";
import { withGaps } from "./gaps.js";
import { createHeatmap } from "./heatmap.js";
import { createLines } from "./lines.js";
import { createPicture } from "./picture.js";
import { createSentence } from "./sentence.js";
import { asText, inside, strongestKeys, towards, whole } from "./zoom.js";

/** @import { Cell, Head, HeadData } from "./types.js" */
/** @typedef {Partial<Pick<Head, "hovered" | "pinned" | "zoom">>} Change */

const TWO_PANES_FROM = 560;
const GAP = 14;

/** Views that name the same link move together, with no trip to the server. @type {Map<Head, (change: Change) => void>} */
const views = new Map();

/** @type {(root: HTMLElement, host: Host) => View<HeadData>} */
export default (root, host) => {
  root.dataset.view = "head";
  const head = /** @type {Head} */ ({
    hover: (hovered) => share({ hovered }),
    look(zoom) {
      const before = asText(head);
      share({ zoom: inside(zoom, head) });
      if (asText(head) !== before) host.commitSoon({ [head.data.zoom_name]: asText(head) });
    },
    pin(cell) {
      const isAgain = cell.row === head.pinned?.row && cell.column === head.pinned?.column;
      share({ pinned: isAgain ? null : cell });
      host.emit(head.pinned ?? { row: null, column: null });
    },
  });
  const [sentence, heatmap] = [createSentence(head), createHeatmap(head)];
  const [lines, picture] = [createLines(head), createPicture(head)];
  const [heading, panes, key] = [el("div", "al-heading"), el("div", "al-panes"), el("span", "al-key-to-colours")];
  const readout = el("div", "al-readout", { "aria-live": "polite" });
  const buttons = zoomButtons(head);
  root.append(heading, sentence.node, panes, readout, el("div", "al-footer", {}, key, buttons.node));
  /** @type {typeof lines | null} */
  let side = null;
  let needsRedraw = false;

  /** @param {Change} change */
  function share(change) {
    for (const [other, apply] of views) {
      const isLinked = head.data.link && other.data?.link === head.data.link;
      if (other === head || (isLinked && other.n === head.n && other.m === head.m)) apply(change);
    }
  }
  const refresh = oncePerFrame(() => (needsRedraw ? drawPanes() : drawFocus()));
  views.set(head, (change) => {
    Object.assign(head, change);
    needsRedraw ||= !("hovered" in change);
    refresh();
  });

  /** @param {import("../shared/feed.js").Choice} choice */
  function choose(choice) {
    select(head.data.link, choice.index);
    const data = ahead(head.data, choice, head.pinned?.row ?? 0);
    if (data) {
      Object.assign(head, { data, isSketch: !choice.weights });
      draw();
    }
    (choice.isRun ? host.commitSoon : host.commit)(choice.values);
  }

  function drawPanes() {
    needsRedraw = false;
    const [width, { companion, height: tallest }] = [root.clientWidth, head.data];
    const isBeside = side && width >= TWO_PANES_FROM && companion !== "spectrogram";
    const [used, height] = heatmap.draw(isBeside ? width * (side === picture ? 0.5 : 0.66) : width, tallest);
    const left = width - used - GAP;
    // Each frame of a spectrogram stands above its column.
    picture.node.style.marginLeft = companion === "spectrogram" ? `${heatmap.plot().x}px` : "";
    if (companion === "spectrogram") picture.draw(heatmap.plot().width, 120);
    else if (companion === "photograph") {
      const length = isBeside ? Math.min(left, tallest) : width;
      picture.draw(length, length);
    } else side?.draw(Math.min(left, 360), height);
    const { top, left: first, rows, columns } = head.zoom;
    root.dataset.window = [top, first, rows, columns].join();
    drawFocus();
  }

  function drawFocus() {
    for (const pane of [sentence, heatmap, side]) pane?.drawFocus();
    readout.textContent = describe(head);
  }

  function draw() {
    const { data } = head;
    if (!data || !root.clientWidth) return;
    head.theme = themeOf(root);
    Object.assign(head, { colours: ramp(head.theme, data.scale.scheme), level: leveller(data.scale) });
    const hasRoom = root.clientWidth >= TWO_PANES_FROM;
    side = data.companion === "lines" ? (hasRoom ? lines : null) : data.companion && picture;
    const order = side === picture ? [picture, heatmap] : side ? [heatmap, side] : [heatmap];
    // Moving a pane would take the keyboard focus from it.
    if (order.length !== panes.children.length || order.some((pane, i) => panes.children[i] !== pane.node)) {
      panes.replaceChildren(...order.map((pane) => pane.node));
    }
    heading.textContent = data.has_heading ? data.title : "";
    const gaps = data.has_gaps ? el("span", "al-legend", {}, el("span", "al-swatch al-masked"), data.gap_name) : "";
    key.replaceChildren(legend(head.theme, data.scale, data.legend), gaps);
    key.style.visibility = head.isSketch ? "hidden" : "";
    buttons.draw();
    sentence.draw();
    drawPanes();
    markPainted(root, data.shows);
  }

  const stopWatching = onWidthChange(root, draw);
  return {
    update(sent) {
      const data = withGaps(sent);
      const size = { n: data.rows.labels.length, m: data.columns.labels.length };
      if (size.n !== head.n || size.m !== head.m) head.hovered = null;
      Object.assign(head, { data, ...size, isSketch: false, pinned: data.pinned, zoom: data.zoom ?? whole(size) });
      if (data.link) {
        feed(data.link).onChoice = choose;
        select(data.link, data.grid_cell);
      }
      draw();
    },
    destroy() {
      stopWatching();
      views.delete(head);
      if (head.data && feed(head.data.link).onChoice === choose) feed(head.data.link).onChoice = undefined;
    },
  };
};

/** @param {Head} head */
function zoomButtons(head) {
  const [out, closer, fit] = [0, 1, 2].map(() => el("button", "", { type: "button" }));
  out.onclick = () => head.look(towards(head, 2, head.pinned));
  closer.onclick = () => head.look(towards(head, 0.5, head.pinned));
  fit.onclick = () => head.look(whole(head));
  const node = el("span", "al-stepper", {}, out, closer, fit);
  return {
    node,
    draw() {
      const { words, zoom_name: name } = head.data;
      node.hidden = !name;
      Object.assign(out, { textContent: "−", ariaLabel: words.zoom_out });
      Object.assign(closer, { textContent: "+", ariaLabel: words.zoom_in });
      Object.assign(fit, { textContent: words.fit, ariaLabel: words.show_all });
    },
  };
}

/** @param {Head} head */
function describe(head) {
  const { data, m } = head;
  const cell = head.hovered ?? head.pinned;
  if (head.isSketch) return fill(data.words.sketch, { title: data.title });
  if (!cell) return data.words.hint;
  /** @param {import("./types.js").Axis} axis @param {number} index */
  const name = (axis, index) => `${isolated(axis.labels[index])} (${index})`;
  /** @param {number} column */
  const reading = (column) => {
    const value = data.weights[cell.row * m + column];
    return Number.isNaN(value) ? data.gap_name : format(value);
  };
  const query = name(data.rows, cell.row);
  if (cell.column !== null) return `${query} → ${name(data.columns, cell.column)}: ${reading(cell.column)}`;
  const keys = strongestKeys(head, cell.row).slice(0, 3);
  const parts = keys.map((column) => `${isolated(data.columns.labels[column])} ${reading(column)}`);
  return `${query} → ${parts.join(" · ") || data.words.nothing}`;
}
