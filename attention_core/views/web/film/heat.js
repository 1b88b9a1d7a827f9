// A matrix too large for its numbers: colours, a marked row, and a readout by pointer or arrow keys.
import { legend, leveller, ramp, stripes } from "../colour.js";
import { ARROWS, clamp, el, imageCanvas } from "../dom.js";
import { context, pointer } from "../shared/magnified.js";
import { fill } from "../shared/words.js";
import { rounded } from "./cells.js";

/**
 * @typedef {object} Heat
 * @property {string} title
 * @property {string} value_title
 * @property {[string, string]} axis_titles
 * @property {[number, number]} shape
 * @property {number} values
 * @property {import("../colour.js").Scale} scale
 * @property {number} height
 * @property {number | null} row
 */

export function createHeat() {
  const caption = el("figcaption");
  const canvas = el("canvas", "", { role: "img", tabindex: 0 });
  const readout = el("div", "al-readout");
  const footer = el("div", "al-footer");
  const node = el("figure", "al-film-heat", {}, caption, canvas, footer, readout);
  /** @type {Heat} */
  let heat;
  /** @type {import("./view.js").Scene} */
  let scene;
  /** @type {[number, number] | null} */
  let pointed = null;

  function draw() {
    const { numbers, theme, words } = scene;
    const [rows, columns] = heat.shape;
    const [width, height] = [node.clientWidth, Math.min(heat.height, node.clientWidth)];
    const [across, down] = [width / columns, height / rows];
    const [colours, level] = [ramp(theme, heat.scale.scheme), leveller(heat.scale)];
    const values = numbers.subarray(heat.values, heat.values + rows * columns);
    const image = imageCanvas(columns, rows, (pixels) => {
      for (let i = 0; i < values.length; i++) pixels[i] = Number.isNaN(values[i]) ? 0 : colours.pixel[level(values[i])];
    });
    const ctx = context(canvas, width, height);
    Object.assign(ctx, { imageSmoothingEnabled: false, fillStyle: stripes(ctx, theme), lineWidth: 2 });
    ctx.fillRect(0, 0, width, height);
    ctx.drawImage(image, 0, 0, width, height);
    ctx.strokeStyle = theme.ink(1);
    if (heat.row !== null) ctx.strokeRect(1, heat.row * down - 1, width - 2, down + 2);
    readout.textContent = "";
    if (!pointed || pointed[0] >= rows || pointed[1] >= columns) return;
    const [row, column] = pointed;
    ctx.strokeRect(column * across, row * down, across, down);
    const found = values[row * columns + column];
    const value = Number.isNaN(found) ? words.masked : rounded(found, 3);
    readout.textContent = fill(words.cell, {
      rows: heat.axis_titles[0],
      row,
      columns: heat.axis_titles[1],
      column,
      value,
    });
  }

  /** @param {number} row @param {number} column */
  function point(row, column) {
    pointed = [clamp(Math.floor(row), 0, heat.shape[0] - 1), clamp(Math.floor(column), 0, heat.shape[1] - 1)];
    draw();
  }

  /** @param {PointerEvent} event */
  function follow(event) {
    const [x, y] = pointer(event, canvas);
    point((y / canvas.clientHeight) * heat.shape[0], (x / canvas.clientWidth) * heat.shape[1]);
  }

  canvas.addEventListener("pointermove", follow);
  canvas.addEventListener("pointerdown", follow);
  canvas.addEventListener("focus", () => readout.setAttribute("aria-live", "polite"));
  canvas.addEventListener("blur", () => readout.removeAttribute("aria-live"));
  canvas.addEventListener("keydown", (event) => {
    if (!(event.key in ARROWS)) return;
    event.preventDefault();
    const [[row, column], [down, right]] = [pointed ?? [0, 0], ARROWS[event.key]];
    point(row + down, column + right);
  });

  return {
    node,
    /** @param {Heat} part @param {import("./view.js").Scene} given */
    show(part, given) {
      [heat, scene] = [part, given];
      const axes = `↓ ${part.axis_titles[0]}, → ${part.axis_titles[1]}`;
      caption.replaceChildren(el("b", "", {}, part.title), " ", el("span", "al-muted", {}, axes));
      canvas.setAttribute("aria-label", part.title);
      footer.replaceChildren(legend(scene.theme, part.scale, part.value_title));
      draw();
    },
  };
}
