// Paint part of a picture to block it. Beside it: where the heads look, and what blocking each region does.
import "../shared/button.css";
import "./view.css";
import { legend, leveller, ramp, themeOf } from "../colour.js";
import { el, markPainted } from "../dom.js";
import { listenForStrokes } from "../mask_painter/strokes.js";
import { createLitPicture } from "../shared/lit_picture.js";
import { fill } from "../shared/words.js";

/**
 * @typedef {{title: string, note: string, scale: import("../colour.js").Scale, values: number[], texts: string[]}} Panel
 * @typedef {object} Data as figures/blocked_regions.py writes it
 * @property {boolean[][]} blocked
 * @property {[number, number, number, number][]} regions the top, left, bottom and right of each, in patches
 * @property {Panel[]} panels
 * @property {Uint8Array} pixels
 * @property {[number, number]} pixels_size
 * @property {Record<string, string>} words
 * @property {string} picture_digest
 * @property {string} shows
 */

const NO_VEIL = { darkest: 0, veil: [0, 0, 0] };

/** @param {HTMLElement} root @param {Host} host @returns {View<Data>} */
export default function createBlockedRegions(root, host) {
  root.dataset.view = "blocked-regions";
  /** @type {Data} */
  let data;
  /** @type {HTMLElement[][]} */
  let cells = [];
  let built = { picture: "", panels: "" };
  const row = root.appendChild(el("div", "al-regions"));
  const clear = el("button", "al-button", { type: "button" });

  function commit() {
    const text = data.blocked.map((each) => each.map(Number).join("")).join("/");
    host.commit({ region: text.includes("1") ? text : null });
  }
  /** @param {(row: number, column: number, isBlocked: boolean) => boolean} change */
  function repaint(change) {
    data.blocked = data.blocked.map((each, i) => each.map((isBlocked, j) => change(i, j, isBlocked)));
    cells.flat().forEach((cell, at) => {
      cell.ariaSelected = String(data.blocked[Math.floor(at / cells[0].length)][at % cells[0].length]);
    });
    clear.ariaDisabled = String(!data.blocked.flat().includes(true));
  }
  clear.onclick = () => {
    if (clear.ariaDisabled === "true") return;
    repaint(() => false);
    commit();
  };

  /** @param {string} title @param {string} note @param {HTMLElement} over @param {HTMLElement} foot */
  function panel(title, note, over, foot) {
    const picture = createLitPicture();
    picture.load(data);
    picture.paint([], 1, NO_VEIL);
    const caption = el("figcaption", "", {}, el("b", "", {}, title), el("small", "", {}, note));
    return el("figure", "", {}, caption, el("div", "al-regions-frame", {}, picture.canvas, over), foot);
  }

  function painter() {
    cells = data.blocked.map((each, i) =>
      each.map((_, j) => {
        const label = fill(data.words.patch, { row: i, column: j });
        return el("td", "", {
          role: "gridcell",
          "aria-label": label,
          "data-row": i,
          "data-column": j,
          tabindex: i + j ? -1 : 0,
        });
      }),
    );
    const attributes = { role: "grid", "aria-multiselectable": true, "aria-label": data.words.paint };
    const table = el("table", "", attributes, ...cells.map((each) => el("tr", "", {}, ...each)));
    listenForStrokes(table, cells, {
      begin([i, j]) {
        host.hold(true);
        return data.blocked[i][j];
      },
      paint: (crossed, value) => repaint((i, j, old) => (crossed.some(([a, b]) => a === i && b === j) ? value : old)),
      end() {
        commit();
        host.hold(false);
      },
    });
    clear.textContent = data.words.clear;
    return panel(data.words.paint, data.words.how, table, clear);
  }

  /** A click on a region blocks it, and nothing else. @param {Panel} shown @param {import("../colour.js").Theme} theme */
  function measured({ title, note, scale, values, texts }, theme) {
    const [colours, level, [rows, columns]] = [
      ramp(theme, scale.scheme),
      leveller(scale),
      [cells.length, cells[0].length],
    ];
    const buttons = data.regions.map(([top, left, bottom, right], at) => {
      const edges = [top / rows, 1 - right / columns, 1 - bottom / rows, left / columns];
      const paint = `--al-fill:${colours.css[level(values[at])]};color:${colours.text[level(values[at])]}`;
      const style = `inset:${edges.map((edge) => `${100 * edge}%`).join(" ")};${paint}`;
      const button = el(
        "button",
        "",
        { type: "button", style, title: data.words.block },
        el("span", "", {}, texts[at]),
      );
      button.onclick = () => {
        repaint((i, j) => top <= i && i < bottom && left <= j && j < right);
        commit();
      };
      return button;
    });
    const over = el("div", "", { role: "group", "aria-label": title }, ...buttons);
    return panel(title, note, over, el("div", "al-footer", {}, legend(theme, scale, "")));
  }

  return {
    update(next) {
      data = next;
      const theme = themeOf(root);
      // Each part is built again only if it has changed, so that the keyboard keeps its place.
      const [picture, panels] = [data.picture_digest, JSON.stringify([data.picture_digest, data.panels, theme.name])];
      if (picture !== built.picture) row.replaceChildren(painter());
      if (panels !== built.panels) {
        while (row.children.length > 1) row.lastChild?.remove();
        row.append(...data.panels.map((each) => measured(each, theme)));
      }
      built = { picture, panels };
      row.style.setProperty("--al-aspect", String(data.pixels_size[0] / data.pixels_size[1]));
      repaint((_i, _j, isBlocked) => isBlocked);
      markPainted(root, data.shows);
    },
  };
}
