// Queries as rings and keys as squares, in one plane. Pointing, a tap or the arrow keys show a point's sentence.
import "../curves/panel.css";
import "./view.css";
import { framed } from "../curves/axes.js";
import { nearest, stepByKey } from "../curves/points.js";
import { el, markPainted, onWidthChange } from "../dom.js";
import { svg } from "../shared/svg.js";
import { fill } from "../shared/words.js";

/**
 * What figures/token_plane.py sends. The points are every token's query, and then every token's key.
 * @typedef {object} Data
 * @property {number} height
 * @property {import("../curves/axes.js").Ruler} x
 * @property {import("../curves/axes.js").Ruler} y
 * @property {Float32Array} places x and y by turns
 * @property {string[]} colours
 * @property {[string, string][]} legend
 * @property {[number, string, string, string][]} tokens the position, the text before, the token and the text after
 * @property {Record<"description" | "hint" | "query" | "key" | "reading", string>} words
 * @property {string} shows
 */

/** @type {(root: HTMLElement) => View<Data>} */
export default (root) => {
  const legend = el("div", "al-curves-legend");
  const plot = svg("svg", { role: "img", tabindex: 0 });
  const cursor = svg("g", { class: "al-token-plane-cursor" });
  const reading = el("p", "al-token-plane-reading", { "aria-live": "polite" });
  const figure = root.appendChild(el("figure", "al-curves al-token-plane", {}, legend, plot, reading));
  /** @type {Data} */
  let data;
  /** @type {[number, number][]} */
  let places = [];
  let pointed = -1;
  root.dataset.view = "token-plane";

  function draw() {
    const { across, up, parts } = framed(plot, data, figure.clientWidth);
    places = data.colours.map((_, i) => [across(data.places[2 * i]), up(data.places[2 * i + 1])]);
    const marks = places.map(([x, y], i) =>
      i < data.tokens.length
        ? svg("circle", { cx: x, cy: y, r: 3, fill: "none", stroke: data.colours[i] })
        : svg("rect", { x: x - 2.5, y: y - 2.5, width: 5, height: 5, fill: data.colours[i] }),
    );
    plot.setAttribute("aria-label", data.words.description);
    plot.replaceChildren(...parts, svg("g", { opacity: 0.8, "stroke-width": 1.3 }, ...marks), cursor);
    legend.replaceChildren(
      el("span", "", {}, `○ ${data.words.query}`),
      el("span", "", {}, `■ ${data.words.key}`),
      ...data.legend.map(([name, colour]) =>
        el("span", "", {}, el("i", "", { style: `background:${colour}` }), el("bdi", "", {}, name)),
      ),
    );
    point(pointed);
  }

  /** A line joins the point to the same token's other one. @param {number} index -1 for none */
  function point(index) {
    pointed = places[index] ? index : -1;
    cursor.replaceChildren();
    if (pointed < 0) return reading.replaceChildren(el("span", "al-muted", {}, data.words.hint));
    const count = data.tokens.length;
    const [[x, y], other] = [places[index], places[(index + count) % (2 * count)]];
    cursor.append(svg("path", { d: `M${x} ${y}L${other.join(" ")}` }), svg("circle", { cx: x, cy: y, r: 7 }));
    const [position, before, token, after] = data.tokens[index % count];
    const side = index < count ? "query" : "key";
    reading.replaceChildren(
      el("b", `al-${side}`, {}, fill(data.words.reading, { side: data.words[side], position })),
      " ",
      el("bdi", "", {}, before, el("mark", `al-${side}`, {}, token), after),
    );
  }

  /** @param {MouseEvent} event */
  const pointAt = (event) => point(nearest(event, plot, places));

  plot.addEventListener("pointermove", (event) => event.pointerType === "mouse" && pointAt(event));
  plot.addEventListener("click", pointAt);
  plot.addEventListener("keydown", (event) => stepByKey(event, pointed, places.length, point));

  return {
    update(given) {
      data = given;
      draw();
      markPainted(root, data.shows);
    },
    destroy: onWidthChange(root, draw),
  };
};
