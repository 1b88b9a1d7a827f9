// What the plane shows at each step: the angle behind a score, or the outputs inside the hull of the values.
import { convexHull } from "../shared/plane.js";
import { svg } from "../shared/svg.js";

/**
 * @typedef {import("../shared/plane.js").Arrow} Arrow
 * @typedef {import("./view.js").Shown} Shown
 * @typedef {(stage: "q" | "k" | "v", index: number) => Arrow["grip"]} GripOf
 */

/** Before anything is called a query or a key. @param {Shown} shown @param {GripOf} gripOf */
export function plainScene({ trace: { q }, queries }, gripOf) {
  /** @type {Arrow[]} */
  const arrows = q.map((point, i) => ({ point, name: queries[i], role: "accent", look: "bold", grip: gripOf("q", i) }));
  return { arrows, under: () => [] };
}

/** @param {Shown} shown @param {import("./view.js").Choice} choice @param {GripOf} gripOf @param {boolean} isOneMatrix */
export function angleScene({ trace: { q, k }, queries, keys }, { row, column }, gripOf, isOneMatrix) {
  /** @param {"q" | "k"} stage @param {number} i @returns {Arrow} */
  const arrow = (stage, i) => ({
    point: (stage === "q" ? q : k)[i],
    name: (stage === "q" ? queries : keys)[i],
    role: stage === "q" ? "query" : "key",
    look: i === (stage === "q" ? row : column) ? "bold" : "faint",
    grip: gripOf(stage, i),
  });
  // Where one matrix is both Q and K, each token has one arrow, in the colour of the part that it plays now.
  const arrows = isOneMatrix
    ? k.map((_, i) => arrow(i === row ? "q" : "k", i))
    : [...k.map((_, i) => arrow("k", i)), ...q.map((_, i) => arrow("q", i))];

  /** @param {import("../shared/plane.js").Lens} lens */
  function under({ at, path }) {
    const [[a, b], [c, d]] = [q[row], k[column]];
    const radius = 0.42 * Math.min(Math.hypot(a, b), Math.hypot(c, d));
    const [start, turn] = [Math.atan2(b, a), Math.atan2(a * d - b * c, a * c + b * d)];
    if (!radius || !turn) return [];
    /** @param {number} share of the turn @param {number} reach */
    const along = (share, reach) => [Math.cos, Math.sin].map((of) => reach * of(start + share * turn));
    const arc = Array.from({ length: 25 }, (_, i) => along(i / 24, radius));
    const [x, y] = at(along(0.5, 1.45 * radius));
    return [
      svg("path", { d: `${path([[0, 0], ...arc])}z`, class: "al-region al-accent" }),
      svg("text", { x, y, class: "al-accent" }, `${Math.abs((turn * 180) / Math.PI).toFixed(0)}°`),
    ];
  }
  return { arrows, under };
}

/**
 * Lines show how hard each value pulls on the chosen output.
 * @param {Shown} shown @param {number} row @param {GripOf} gripOf @param {string} outputName
 */
export function hullScene({ trace: { v, weights, output }, keys }, row, gripOf, outputName) {
  /** @type {Arrow[]} */
  const arrows = v.map((point, i) => ({ point, name: keys[i], role: "value", grip: gripOf("v", i) }));
  for (const [i, point] of output.entries()) {
    arrows.push({ point, name: i === row ? outputName : "", role: "accent", look: i === row ? "ring" : "dot" });
  }
  /** @param {import("../shared/plane.js").Lens} lens */
  const under = ({ path }) => [
    svg("path", { d: `${path(convexHull(v))}z`, class: "al-region al-value" }),
    ...v.map((point, i) =>
      svg("path", { d: path([point, output[row]]), class: "al-pull al-accent", "stroke-width": 16 * weights[row][i] }),
    ),
  ];
  return { arrows, under };
}
