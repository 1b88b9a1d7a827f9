// A point for each head. Pointing or the arrow keys read one off, and a click or Enter opens it.
import "../curves/panel.css";
import "./view.css";
import { framed, written } from "../curves/axes.js";
import { nearest, stepByKey } from "../curves/points.js";
import { el, markPainted, onWidthChange } from "../dom.js";
import { svg } from "../shared/svg.js";
import { fill } from "../shared/words.js";

/**
 * What figures/head_points.py sends.
 * @typedef {object} Point
 * @property {number} x
 * @property {number} y
 * @property {number} layer
 * @property {string} name
 * @property {string} model
 * @property {boolean} is_chosen
 * @property {boolean} is_named
 * @typedef {object} Data
 * @property {string} id
 * @property {number} height
 * @property {import("../curves/axes.js").Ruler} x
 * @property {import("../curves/axes.js").Ruler} y
 * @property {(Point & {link: string})[]} points
 * @property {[string, string][]} models each with its colour
 * @property {string[]} byLayer three colours, from the first layer to the last
 * @property {Record<"description" | "layer" | "reading", string>} words
 * @property {string} shows
 */

/** @type {(root: HTMLElement) => View<Data>} */
export default (root) => {
  const caption = el("figcaption");
  const legend = el("div", "al-curves-legend");
  const plot = svg("svg", { role: "img", tabindex: 0 });
  const cursor = svg("g");
  const reading = el("p", "al-points-reading", { "aria-live": "polite" });
  const figure = root.appendChild(el("figure", "al-curves al-points", {}, caption, legend, plot, reading));
  /** @type {Data} */
  let data;
  /** @type {[number, number][]} */
  let places = [];
  let pointed = -1;
  root.dataset.view = "head-points";

  /** @param {Point} point @param {number} lastLayer */
  function colourOf({ model, layer }, lastLayer) {
    const along = (2 * layer) / (lastLayer || 1);
    const [from, to] = along > 1 ? data.byLayer.slice(1) : data.byLayer;
    const byLayer = `color-mix(in srgb, ${from}, ${to} ${100 * (along > 1 ? along - 1 : along)}%)`;
    return data.models.find(([name]) => name === model)?.[1] ?? byLayer;
  }

  /** @param {number} lastLayer */
  function drawLegend(lastLayer) {
    const swatch = (/** @type {string} */ background) => el("i", "", { style: `background:${background}` });
    const models = data.models.map(([name, colour]) => el("span", "", {}, swatch(colour), el("bdi", "", {}, name)));
    const ramp = swatch(`linear-gradient(90deg, ${data.byLayer})`);
    const layers = el("span", "al-points-layers", {}, `${data.words.layer} 0 `, ramp, String(lastLayer));
    legend.replaceChildren(...(models.length ? models : [layers]));
  }

  function draw() {
    const { across, up, parts } = framed(plot, data, figure.clientWidth);
    const lastLayer = Math.max(0, ...data.points.map((point) => point.layer));
    places = data.points.map((point) => [across(point.x), up(point.y)]);
    const dots = data.points.map((point, i) =>
      svg("circle", { cx: places[i][0], cy: places[i][1], r: 4.5, style: `fill:${colourOf(point, lastLayer)}` }),
    );
    const marks = data.points.flatMap(({ name, is_chosen, is_named }, i) => {
      const [x, y] = places[i];
      const label = { x, y: y < 28 ? y + 24 : y - 12, "text-anchor": "middle" };
      return [
        ...(is_chosen ? [svg("circle", { class: "al-points-chosen", cx: x, cy: y, r: 8 })] : []),
        ...(is_named ? [svg("text", label, name)] : []),
      ];
    });
    plot.setAttribute("aria-label", data.words.description);
    plot.replaceChildren(...parts, svg("g", { opacity: 0.8 }, ...dots), ...marks, cursor);
    caption.replaceChildren(el("b", "", {}, data.y.title));
    drawLegend(lastLayer);
    point(pointed);
  }

  /** @param {number} index -1 for none */
  function point(index) {
    const found = data.points[index];
    pointed = found ? index : -1;
    plot.style.cursor = found ? "pointer" : "";
    cursor.replaceChildren();
    reading.replaceChildren();
    if (!found) return;
    cursor.append(svg("circle", { class: "al-points-pointed", cx: places[index][0], cy: places[index][1], r: 8 }));
    const head = `${found.name} ${found.model}`.trim();
    const text = fill(data.words.reading, { head, x: written(found.x, data.x), y: written(found.y, data.y) });
    reading.append(el("a", "", { href: found.link, target: "_blank", rel: "noopener" }, text));
  }

  const open = () => reading.querySelector("a")?.click();

  plot.addEventListener("pointermove", (event) => event.pointerType === "mouse" && point(nearest(event, plot, places)));
  plot.addEventListener("click", (event) => {
    // A finger cannot hover, so its first tap reads a head off.
    const index = nearest(event, plot, places);
    if (index === pointed) open();
    else point(index);
  });
  plot.addEventListener("keydown", (event) => {
    if (event.key === "Enter") open();
    else stepByKey(event, pointed, places.length, point);
  });

  return {
    update(given) {
      data = given;
      figure.dataset.id = data.id;
      draw();
      markPainted(root, data.shows);
    },
    destroy: onWidthChange(root, draw),
  };
};
