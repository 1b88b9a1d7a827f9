// One line chart. Its legend reads off each line at the marker, or wherever the visitor points.
import "./panel.css";
import { clamp, el } from "../dom.js";
import { pointer } from "../shared/magnified.js";
import { svg } from "../shared/svg.js";
import { framed, MARGIN, stretches, written } from "./axes.js";

/**
 * What figures/curves.py sends.
 * @typedef {(number | null)[]} Column
 * @typedef {{name: string, colour: string, x: Column, y: Column, low?: Column, high?: Column, theory?: Column}} Line
 * @typedef {object} Curves
 * @property {string} id
 * @property {string} title
 * @property {string} description
 * @property {import("./axes.js").Ruler} x
 * @property {import("./axes.js").Ruler} y
 * @property {Line[]} lines
 * @property {number | null} marker
 * @property {boolean} points
 * @property {number} height
 */

export function createPanel() {
  const title = el("figcaption");
  const legend = el("div", "al-curves-legend");
  const plot = svg("svg", { role: "img", tabindex: 0 });
  const cursor = svg("g");
  const node = el("figure", "al-curves", {}, title, legend, plot);
  /** @type {Curves} */
  let chart;
  /** @type {number | null} */
  let marker = null;
  /** @type {number | null} */
  let pointed = null;
  /** Every x that some line has. @type {number[]} */
  let stops = [];
  let drawnWidth = 0;
  let across = (/** @type {number} */ value) => value;
  let up = across;

  /** @param {number} width */
  function draw(width) {
    const { y, lines } = chart;
    const frame = framed(plot, chart, width);
    ({ across, up } = frame);
    stops = [...new Set(lines.flatMap((line) => line.x.filter((at) => at !== null)))].sort((a, b) => a - b);
    plot.setAttribute("aria-label", chart.description);
    plot.replaceChildren(...frame.parts, ...lines.map(drawLine), cursor);
    const unit = y.title.toLowerCase() === chart.title.toLowerCase() ? "" : y.title;
    title.replaceChildren(el("b", "", {}, chart.title), " ", el("span", "al-muted", {}, unit));
    node.dataset.id = chart.id;
  }

  /** @param {Line} line */
  function drawLine({ x, y, low, high, theory, colour }) {
    /** @param {number[]} stretch @param {Column} heights */
    const through = (stretch, heights) => stretch.map((i) => `${across(Number(x[i]))} ${up(Number(heights[i]))}`);
    /** @param {Column} heights */
    const path = (heights) => stretches(x, heights).map((stretch) => `M${through(stretch, heights).join("L")}h0`);
    const group = svg("g", { color: colour });
    if (low && high) {
      const bands = stretches(x, low, high).map(
        (part) => `M${[...through(part, low), ...through(part, high).reverse()]}Z`,
      );
      group.append(svg("path", { class: "al-curves-band", d: bands.join("") }));
    }
    if (theory) group.append(svg("path", { class: "al-curves-theory", d: path(theory).join("") }));
    group.append(svg("path", { class: "al-curves-line", d: path(y).join("") }));
    const points = chart.points ? through(stretches(x, y).flat(), y) : [];
    group.append(svg("path", { class: "al-curves-points", d: points.map((point) => `M${point}h0`).join("") }));
    return group;
  }

  function readOff() {
    const at = pointed ?? marker;
    const heights = chart.lines.map((line) => (at === null ? null : (line.y[line.x.indexOf(at)] ?? null)));
    const entries = chart.lines.map(({ name, colour }, i) => {
      const value = heights[i] === null ? "" : written(heights[i], chart.y);
      return el(
        "span",
        "",
        {},
        el("i", "", { style: `background:${colour}` }),
        el("bdi", "", {}, name),
        " ",
        el("b", "", {}, value),
      );
    });
    legend.replaceChildren(...entries);
    cursor.replaceChildren();
    if (at === null || at < chart.x.span[0] || at > chart.x.span[1]) return;
    const isLeft = across(at) < drawnWidth / 2;
    cursor.append(
      svg("path", { class: "al-curves-marker", d: `M${across(at)} ${MARGIN.top}V${chart.height - MARGIN.bottom}` }),
    );
    for (const [i, height] of heights.entries()) {
      if (height !== null)
        cursor.append(svg("circle", { cx: across(at), cy: up(height), r: 6, fill: chart.lines[i].colour }));
    }
    if (pointed === null) return;
    const place = { x: across(at) + (isLeft ? 8 : -8), y: MARGIN.top + 14, "text-anchor": isLeft ? "start" : "end" };
    cursor.append(svg("text", { class: "al-curves-place", ...place }, written(at, chart.x)));
    legend.prepend(el("span", "al-curves-spoken", {}, `${chart.x.title} ${written(at, chart.x)}`));
  }

  /** @param {number | null} at */
  function point(at) {
    pointed = at;
    readOff();
  }

  /** @param {PointerEvent} event */
  function follow(event) {
    const away = (/** @type {number} */ at) => Math.abs(across(at) - pointer(event, plot)[0]);
    if (stops.length) point(stops.reduce((best, at) => (away(at) < away(best) ? at : best)));
  }

  plot.addEventListener("pointermove", follow);
  plot.addEventListener("pointerdown", follow);
  plot.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && point(null));
  plot.addEventListener("focus", () => legend.setAttribute("aria-live", "polite"));
  plot.addEventListener("blur", () => {
    legend.removeAttribute("aria-live");
    point(null);
  });
  plot.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity }[event.key];
    if (!step || !stops.length) return;
    event.preventDefault();
    point(stops[clamp(stops.indexOf(pointed ?? marker ?? NaN) + step, 0, stops.length - 1)]);
  });

  return {
    node,
    /** `node` must be in the page. With the same chart again, only the marker moves. @param {Curves} given */
    show(given, at = given.marker) {
      const width = node.clientWidth;
      const isStale = given !== chart || width !== drawnWidth;
      [chart, marker, drawnWidth] = [given, at, width];
      if (isStale) draw(width);
      readOff();
    },
  };
}
