// Vectors in the plane, as arrows whose tips can be dragged by mouse, finger or keyboard.
import { ARROWS, clamp, el } from "../dom.js";
import { magnification } from "./magnified.js";
import { number } from "./numbers.js";
import { setAttributes, svg } from "./svg.js";
import "./plane.css";

/**
 * @typedef {number[]} Point
 * @typedef {{id: string, label: string, move(to: Point): void, end(): void}} Grip
 * @typedef {{point: Point, name: string, role: string, look?: "faint" | "bold" | "dot" | "ring", grip?: Grip}} Arrow
 * @typedef {{at(point: Point): Point, path(points: Point[]): string, reach: number}} Lens from the plane to pixels
 * @typedef {{arrows: Arrow[], side: number, label: string, under?(lens: Lens): SVGElement[]}} Scene
 * @typedef {{left: number, bottom: number, span: number}} Frame
 */

const MOST_NAMES = 12; // more would cover each other

/** A square around the origin and the points, with room to drag them further. @param {Point[]} points */
function frameAround(points) {
  const [xs, ys] = [0, 1].map((axis) => [0, ...points.map((point) => point[axis])]);
  const [left, right, bottom, top] = [Math.min(...xs), Math.max(...xs), Math.min(...ys), Math.max(...ys)];
  const extent = Math.max(right - left, top - bottom) || 1;
  const span = extent > 0.5 ? Math.max(1.5 * extent, extent + 1.4) : 1.6 * extent;
  return { left: (left + right - span) / 2, bottom: (bottom + top - span) / 2, span };
}

/** @param {Frame} frame @param {Point} point */
function holds({ left, bottom, span }, [x, y]) {
  return [x - left, y - bottom].every((offset) => offset > 0.07 * span && offset < 0.93 * span);
}

export function createPlane() {
  const drawing = svg("svg", { role: "img" });
  const node = el("div", "al-plane", {}, drawing);
  /** @type {Map<string, {handle: HTMLElement, arrow: Arrow}>} */
  const handles = new Map();
  /** @type {Frame} */
  let frame = { left: 0, bottom: 0, span: 0 };
  let [side, isDragging] = [1, false];

  /** Round numbers, which can be checked by hand. @param {number} value */
  const snapped = (value) => Number((Math.round(value / grain()) * grain()).toPrecision(12));
  const grain = () => 10 ** Math.floor(Math.log10(frame.span / 12));

  /** @param {string} id @param {Arrow} first */
  function addHandle(id, first) {
    const handle = el("div", "", { role: "slider", tabindex: 0, "data-handle": id });
    const held = { handle, arrow: first };
    let isKeyed = false;
    /** @param {Point} to */
    const move = (to) => String(to) === String(held.arrow.point) || held.arrow.grip?.move(to);
    handle.onpointerdown = (down) => {
      if (down.button) return;
      const from = held.arrow.point;
      handle.setPointerCapture(down.pointerId);
      isDragging = true;
      handle.onpointermove = ({ pageX, pageY }) => {
        const { left, bottom, span } = frame;
        const pixels = side * magnification(node);
        const x = clamp(from[0] + ((pageX - down.pageX) * span) / pixels, left, left + span);
        const y = clamp(from[1] - ((pageY - down.pageY) * span) / pixels, bottom, bottom + span);
        move([snapped(x), snapped(y)]);
      };
    };
    handle.onlostpointercapture = () => {
      [handle.onpointermove, isDragging] = [null, false];
      held.arrow.grip?.end();
    };
    handle.onkeydown = (event) => {
      if (!(event.key in ARROWS) || event.altKey) return;
      event.preventDefault();
      const [down, right] = ARROWS[event.key].map((by) => by * grain() * (event.shiftKey ? 5 : 1));
      const [x, y] = held.arrow.point;
      isKeyed = true;
      move([right ? snapped(x + right) : x, down ? snapped(y - down) : y]);
    };
    handle.onkeyup = handle.onblur = () => {
      if (isKeyed) held.arrow.grip?.end();
      isKeyed = false;
    };
    node.append(handle);
    handles.set(id, held);
    return held;
  }

  /** @type {Lens["at"]} */
  const at = ([x, y]) => [((x - frame.left) * side) / frame.span, side - ((y - frame.bottom) * side) / frame.span];
  /** @type {Lens["path"]} */
  const path = (points) => `M${points.map((point) => at(point).map((pixels) => pixels.toFixed(1))).join("L")}`;

  function axes() {
    const { left, bottom, span } = frame;
    const power = 10 ** Math.floor(Math.log10(span / 2));
    const gap = power * ([1, 2].find((times) => span / (power * times) <= side / 32) ?? 5);
    const [originX, originY] = at([0, 0]);
    const marks = [];
    for (const [axis, low] of [left, bottom].entries()) {
      for (let i = Math.ceil(low / gap); i * gap < low + span; i++) {
        const place = at([i * gap, i * gap])[axis];
        const d = axis ? `M0,${place}H${side}` : `M${place},0V${side}`;
        marks.push(svg("path", { d, class: i ? "al-rule" : "al-axis" }));
        const where = axis ? { x: originX - 11, y: place } : { x: place, y: originY + 11 };
        if (i && side > 140) marks.push(svg("text", { ...where, class: "al-tick" }, number(+(i * gap).toPrecision(6))));
      }
    }
    return marks;
  }

  /** @param {Arrow} arrow @param {Point[] | null} taken where names already stand; null: leave this one out */
  function drawn({ point, name, role, look, grip }, taken) {
    const [[x, y], [x0, y0]] = [at(point), at([0, 0])];
    const [length, turn] = [Math.hypot(x - x0, y - y0), Math.atan2(y - y0, x - x0)];
    const group = svg("g", { class: `al-arrow al-${role} al-${look ?? "plain"}` });
    if (look === "dot" || look === "ring" || length < 4) {
      group.append(svg("circle", { cx: x, cy: y, r: look === "ring" ? 6 : 4 }));
    } else {
      const transform = `translate(${x} ${y}) rotate(${(turn * 180) / Math.PI})`;
      const head = Math.min(side > 200 ? 13 : 9, length);
      group.append(
        svg("path", { d: `M${-length},0H${1 - head}`, transform, class: "al-shaft" }),
        svg("path", { d: `M0,0l${-head},${head / 2.4}v${-head / 1.2}z`, transform }),
      );
    }
    if (!taken || !name) return group;
    // The name goes beyond the tip, or around it if another name is there.
    const text = [...name].length > 10 ? `${[...name].slice(0, 9).join("")}…` : name;
    const [half, away] = [4 * text.length, (grip && side > 200) || look === "ring" ? 22 : 13];
    const spots = [0, -1, 1, -2, 2, 3].map((swing) => [
      clamp(x + (away + half - 8) * Math.cos(turn + swing), half + 2, side - half - 2),
      clamp(y + away * Math.sin(turn + swing), 9, side - 9),
      half,
    ]);
    const spot = spots.find(([a, b]) => taken.every(([c, d, w]) => Math.abs(a - c) > half + w || Math.abs(b - d) > 14));
    const [textX, textY] = spot ?? spots[0];
    taken.push([textX, textY, half]);
    group.append(svg("text", { x: textX, y: textY }, text));
    return group;
  }

  /** @param {Scene} scene */
  function draw({ arrows, label, under, side: pixels }) {
    const points = [[0, 0], ...arrows.map(({ point }) => point)];
    const fitting = frameAround(points);
    // The axes hold still for as long as they can, and always under a drag.
    const isFit = points.every((point) => holds(frame, point)) && fitting.span > frame.span / 2;
    if (!isDragging && !isFit) frame = fitting;
    side = pixels;
    setAttributes(drawing, { width: side, height: side, "aria-label": label });
    /** @type {Point[]} */
    const taken = [];
    const isNamed = (/** @type {Arrow} */ { look }) =>
      arrows.length <= MOST_NAMES || look === "bold" || look === "ring";
    const reach = Math.hypot(Math.abs(frame.left) + frame.span, Math.abs(frame.bottom) + frame.span);
    const marks = arrows.map((arrow) => drawn(arrow, isNamed(arrow) ? taken : null));
    drawing.replaceChildren(...axes(), ...(under?.({ at, path, reach }) ?? []), ...marks);

    for (const [id, { handle }] of handles) {
      if (arrows.some(({ grip }) => grip?.id === id)) continue;
      handles.delete(id);
      handle.remove();
    }
    for (const arrow of arrows) {
      if (!arrow.grip) continue;
      const held = Object.assign(handles.get(arrow.grip.id) ?? addHandle(arrow.grip.id, arrow), { arrow });
      const [x, y] = at(arrow.point);
      setAttributes(held.handle, {
        class: `al-handle al-${arrow.role}`,
        style: `translate:${x}px ${y}px`,
        "aria-label": arrow.grip.label,
        "aria-valuenow": arrow.point[0],
        "aria-valuemin": frame.left,
        "aria-valuemax": frame.left + frame.span,
        "aria-valuetext": arrow.point.map(number).join(", "),
      });
    }
  }
  return { node, draw };
}

/** The corners, in order, of the smallest convex shape around some points. @param {Point[]} points */
export function convexHull(points) {
  /** @param {Point[]} ordered */
  function half(ordered) {
    /** @type {Point[]} */
    const corners = [];
    for (const [x, y] of ordered) {
      while (corners.length > 1) {
        const [[ax, ay], [bx, by]] = corners.slice(-2);
        if ((bx - ax) * (y - ay) > (by - ay) * (x - ax)) break;
        corners.pop();
      }
      corners.push([x, y]);
    }
    return corners;
  }
  const sorted = [...points].sort((a, b) => a[0] - b[0] || a[1] - b[1]);
  return [...half(sorted), ...half(sorted.reverse())];
}
