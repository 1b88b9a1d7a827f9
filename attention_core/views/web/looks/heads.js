// Every head's map for one word, with a column for each layer, under bars for that layer's weight on the picture.
import { ramp } from "../colour.js";
import { ARROWS, clamp, el, imageCanvas } from "../dom.js";
import { fill } from "../shared/words.js";
import { percent, sharesByLayer } from "./maps.js";

/** @import { Data } from "./types.js" */

/** @param {(choice: string | null) => void} point @param {(choice: string, isByKey: boolean) => void} choose */
export function createHeads(point, choose) {
  const [sharesTitle, key] = [el("p", "al-looks-label"), el("p", "al-looks-label")];
  const [bars, axis] = [el("div", "al-looks-bars", { role: "img" }), el("div", "al-looks-axis")];
  const sheet = el("canvas");
  const cells = el("div", "al-looks-cells", { role: "listbox", tabindex: 0 });
  const node = el(
    "div",
    "al-looks-heads",
    {},
    sharesTitle,
    bars,
    axis,
    el("div", "al-looks-sheet", {}, sheet, cells),
    key,
  );
  const prefix = `al-looks-${Math.random().toString(36).slice(2)}`; // a notebook may hold several
  /** @type {Data} */
  let data;
  let chosen = "";

  const headUnder = (/** @type {Event} */ { target }) => /** @type {HTMLElement} */ (target).dataset.head ?? null;
  cells.onpointerover = (event) => event.pointerType !== "touch" && point(headUnder(event));
  cells.onpointerleave = () => point(null);
  cells.onclick = (event) => headUnder(event) && choose(String(headUnder(event)), false);
  cells.onkeydown = (event) => {
    if (!(event.key in ARROWS)) return;
    event.preventDefault();
    if (!chosen.includes(".")) return choose((data.finders[0] ?? [layersOf(data)[0], 0]).join("."), true);
    const [[down, right], [layer, head], layers] = [ARROWS[event.key], chosen.split(".").map(Number), layersOf(data)];
    const next = layers[clamp(layers.indexOf(layer) + right, 0, layers.length - 1)];
    choose(`${next}.${clamp(head + down, 0, data.shape[1] - 1)}`, true);
  };

  /** @param {Data} next */
  function build(next) {
    data = next;
    const [layers, heads] = data.shape;
    node.style.setProperty("--al-layers", String(layers));
    node.style.setProperty("--al-heads", String(heads));
    const finders = data.finders.map((head) => head.join("."));
    const options = Array.from({ length: layers * heads }, (_, at) => {
      const [layer, head] = [at % layers, Math.floor(at / layers)];
      if (data.empty_layers.includes(layer)) return el("span", "al-masked");
      const [name, title] = [`${layer}.${head}`, fill(data.words.head, { layer, head })];
      const attributes = { role: "option", id: `${prefix}-${name}`, "data-head": name, title };
      return el("span", finders.includes(name) ? "al-looks-finder" : "", attributes);
    });
    cells.replaceChildren(...options);
    cells.ariaLabel = data.words.grid;
    bars.replaceChildren(...Array.from({ length: layers }, () => el("span")));
    const step = layers > 12 ? 5 : 1;
    axis.replaceChildren(...Array.from({ length: layers }, (_, at) => el("span", "", {}, at % step ? "" : String(at))));
    key.replaceChildren(data.words.grid, " ", finders.length ? data.words.outlined : "");
  }

  /** @param {number} word @param {string} choice @param {import("../colour.js").Theme} theme */
  function paint(word, choice, theme) {
    chosen = choice;
    const shares = sharesByLayer(data, word);
    const tallest = Math.max(...data.labels.flatMap((_, each) => sharesByLayer(data, each)), 1e-9);
    shares.forEach((share, layer) => {
      const bar = /** @type {HTMLElement} */ (bars.children[layer]);
      bar.style.setProperty("--al-share", `${(100 * share) / tallest}%`);
      bar.title = fill(data.words.share, { layer, share: percent(share) });
    });
    const most = shares.indexOf(Math.max(...shares));
    const summary = fill(data.words.shares, { layer: most, share: percent(shares[most]) });
    bars.ariaLabel = sharesTitle.textContent = summary;
    for (const cell of cells.querySelectorAll("[data-head]")) {
      cell.ariaSelected = String(cell.getAttribute("data-head") === choice);
    }
    cells.setAttribute("aria-activedescendant", choice.includes(".") ? `${prefix}-${choice}` : "");
    const drawn = sketches(data, word, ramp(theme, "weights").pixel);
    Object.assign(sheet, { width: drawn.width, height: drawn.height }).getContext("2d")?.drawImage(drawn, 0, 0);
  }

  return { node, build, paint };
}

/** @param {Data} data */
const layersOf = (data) => [...Array(data.shape[0]).keys()].filter((layer) => !data.empty_layers.includes(layer));

/** All on one scale, so a head that ignores the picture stays blank. @param {Data} data @param {number} word @param {Uint32Array} colours */
function sketches({ shape: [layers, heads, words, rows, columns], sketches: levels, peaks }, word, colours) {
  const brightest = Math.max(...peaks.filter((_, at) => at % words === word), 1e-30);
  return imageCanvas(layers * columns, heads * rows, (pixels) => {
    for (let at = 0; at < layers * heads; at++) {
      const [start, dimmed] = [(at * words + word) * rows * columns, Math.sqrt(peaks[at * words + word] / brightest)];
      const corner = (at % heads) * rows * layers * columns + Math.floor(at / heads) * columns;
      for (let patch = 0; patch < rows * columns; patch++) {
        const offset = Math.floor(patch / columns) * layers * columns + (patch % columns);
        pixels[corner + offset] = colours[Math.round(levels[start + patch] * dimmed)];
      }
    }
  });
}
