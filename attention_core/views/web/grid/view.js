// Every head at once, on one canvas: thumbnails, a value for each head, or both.
import { legend, themeOf } from "../colour.js";
import { ARROWS, clamp, el, format, markPainted, onWidthChange, place } from "../dom.js";
import { feed } from "../shared/feed.js";
import { context, pointer } from "../shared/magnified.js";
import { fill } from "../shared/words.js";
import { layOut, paintGrid } from "./paint.js";

/** @import { GridData } from "./paint.js" */

/** @type {(root: HTMLElement, host: Host) => View<GridData>} */
export default (root, host) => {
  const canvas = el("canvas", "", { tabindex: 0, role: "application" });
  const [cursor, selection, footer] = ["al-cursor", "al-selection", "al-footer"].map((name) => el("div", name));
  const readout = el("div", "al-readout", { "aria-live": "polite" });
  root.append(el("div", "al-stage", {}, canvas, selection, cursor), readout, footer);
  /** @type {GridData} */
  let data;
  /** @type {ReturnType<typeof layOut>} */
  let layout;
  /** @type {number | null} */
  let hovered = null;
  let drawn = "";

  const selected = () => (data.feeds ? feed(data.feeds).selected : data.selected);

  /** @param {HTMLElement} node @param {number | null} index */
  function outline(node, index) {
    const box = index === null ? undefined : layout.boxes[index];
    node.hidden = !box;
    if (box) place(node, box.x, box.y, layout.width, layout.height);
  }

  /** @param {number} index */
  function describe(index) {
    const value = data.values?.[index];
    const reading = value == null ? data.words.unmeasured : format(value, 3);
    const parts = [data.names[index], data.values && `${data.value_title} ${reading}`];
    return [...parts, data.off.includes(index) && data.off_name].filter(Boolean).join(" · ");
  }

  /** @param {number | null} index */
  function hover(index) {
    if (!layout) return;
    hovered = index;
    outline(cursor, index === selected() ? null : index);
    const shown = index ?? selected();
    readout.textContent = shown === null || shown >= data.names.length ? data.hint : describe(shown);
  }

  function showSelection() {
    if (!layout) return;
    outline(selection, selected());
    hover(hovered !== null && hovered < data.names.length ? hovered : null);
    markPainted(root, `${selected()} ${data.digest}`);
  }

  /** @param {number | null} index @param {boolean} isRun */
  function choose(index, isRun = false) {
    if (index === null || !data.selectable) return;
    if (data.feeds) return feed(data.feeds).onChoice?.(choiceOf(data, index, isRun));
    if (data.selected !== null) outline(selection, index);
    host.emit({ index });
  }

  /** @param {MouseEvent} event */
  function indexAt(event) {
    const [x, y] = pointer(event, canvas);
    const [width, height] = [layout.width + layout.gap, layout.height + layout.gap];
    const index = layout.boxes.findIndex((box) => x >= box.x && x < box.x + width && y >= box.y && y < box.y + height);
    return index < 0 ? null : index;
  }
  canvas.onpointermove = (event) => hover(indexAt(event));
  canvas.onpointerleave = canvas.onblur = () => hover(null);
  canvas.onclick = (event) => choose(indexAt(event));
  canvas.onkeydown = (event) => {
    const current = (data.feeds ? (selected() ?? hovered) : (hovered ?? selected())) ?? data.order[0];
    if (event.key in ARROWS) {
      const [down, right] = ARROWS[event.key];
      const slot = data.order.indexOf(current) + down * data.per_row + right;
      const next = data.order[slot] ?? data.order[clamp(slot - down * data.per_row, 0, data.order.length - 1)];
      hover(next);
      if (data.feeds && next !== selected()) choose(next, true);
    } else if (event.key === "Enter" || event.key === " ") choose(current);
    else return;
    event.preventDefault();
  };

  function draw() {
    if (!data || !root.clientWidth) return;
    const theme = themeOf(root);
    // Choosing another head changes only the outline, so the canvas is left as it is.
    const key = [theme.name, root.clientWidth, data.digest].join();
    if (key !== drawn) {
      layout = layOut(data, root.clientWidth);
      paintGrid(context(canvas, root.clientWidth, layout.bottom), data, layout, theme);
      footer.replaceChildren(...data.legends.map(({ scale, title }) => legend(theme, scale, title)), data.note);
      drawn = key;
    }
    showSelection();
  }

  return {
    update(next) {
      data = next;
      root.dataset.view = data.view;
      canvas.ariaLabel = fill(data.words.keys, { title: data.title });
      canvas.style.cursor = data.selectable ? "pointer" : "default";
      if (data.feeds) feed(data.feeds).onSelected = showSelection;
      draw();
    },
    destroy: onWidthChange(root, draw),
  };
};

/** @param {GridData} data @param {number} index @param {boolean} isRun @returns {import("../shared/feed.js").Choice} */
function choiceOf(data, index, isRun) {
  const values = { layer: String(Math.floor(index / data.per_row)), head: String(index % data.per_row) };
  const choice = { index, title: data.names[index], values, isRun };
  const shape = data.thumbnail_shape;
  const [from, to] = [index * shape[0] * shape[1], (index + 1) * shape[0] * shape[1]];
  if (data.weights) return { ...choice, weights: data.weights.subarray(from, to) };
  if (data.preview !== "sketch" || !data.thumbnails) return choice;
  return { ...choice, sketch: { levels: data.thumbnails.subarray(from, to), shape, isOneRow: Boolean(data.backdrop) } };
}
