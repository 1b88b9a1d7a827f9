// What the sketches are made of. A role is one of the palette's colours, so each sketch follows the theme.
import { svg } from "../shared/svg.js";

/** @typedef {"query" | "key" | "value" | "accent" | "helps" | "hinders" | "ink"} Role */

/** @param {Role} role */
const colour = (role) => (role === "ink" ? "currentColor" : `var(--al-${role})`);

/** @template T @param {number} count @param {(i: number) => T | T[]} make @returns {T[]} */
export const times = (count, make) => Array.from({ length: count }, (_, i) => i).flatMap(make);

/** @param {number} x @param {number} y @param {number} width @param {number} height @param {Role} role */
export const box = (x, y, width, height, role, opacity = 1) =>
  svg("rect", { x, y, width, height, rx: Math.min(2.5, width / 5, height / 4), fill: colour(role), opacity });

/** @param {number} cx @param {number} cy @param {number} r @param {Role} role */
export const dot = (cx, cy, r, role, opacity = 1) => svg("circle", { cx, cy, r, fill: colour(role), opacity });

/** @param {string} d @param {Role} role */
export const line = (d, role, width = 1.5, opacity = 1) =>
  svg("path", { d, fill: "none", stroke: colour(role), "stroke-width": width, opacity });

/** @param {number} x @param {number} y @param {string} symbol @param {Role} role */
export const label = (x, y, symbol, role) => svg("text", { x, y, fill: colour(role) }, symbol);

/** From left to right. @param {number[]} from @param {number[]} to @param {Role} role */
export function ribbon([x1, y1], [x2, y2], role, width = 5, opacity = 0.4) {
  const middle = (x1 + x2) / 2;
  return line(`M${x1} ${y1}C${middle} ${y1} ${middle} ${y2} ${x2} ${y2}`, role, width, opacity);
}

/** @param {number[]} from @param {number[]} to @param {Role} role */
export function arrow([x1, y1], [x2, y2], role) {
  const angle = Math.atan2(y2 - y1, x2 - x1);
  const [left, right] = [0.5, -0.5].map((turn) => [x2 - 6 * Math.cos(angle + turn), y2 - 6 * Math.sin(angle + turn)]);
  return line(`M${x1} ${y1}L${x2} ${y2}M${left}L${x2} ${y2}L${right}`, role, 2);
}

/**
 * A square of weights, from 0 to 1. Null is a masked cell.
 * @param {number} x @param {number} y @param {number} side @param {number} count
 * @param {(row: number, column: number) => number | null} weight @param {Role} [role]
 */
export function grid(x, y, side, count, weight, role = "accent") {
  const [pitch, size] = [side / count, (0.87 * side) / count];
  return times(count ** 2, (cell) => {
    const [i, j] = [Math.floor(cell / count), cell % count];
    const [left, top, value] = [x + j * pitch, y + i * pitch, weight(i, j)];
    if (value === null) return line(`M${left + 1} ${top + size - 1}l${size - 2} ${2 - size}`, "ink", 1, 0.3);
    return box(left, top, size, size, role, 0.13 + 0.87 * value);
  });
}

/** Looks random, from 0 to 1, and is the same each time. @param {number} i @param {number} j */
export const scatter = (i, j) => Math.abs(Math.sin(12.9 * i + 78.2 * j + 1) * 437.5) % 1;
