// A small picture of what each page shows, by the page's name, on a sheet of 160 x 80. They hold no real numbers.
import { arrow, box, dot, grid, label, line, ribbon, scatter, times } from "./shapes.js";

/** @type {import("./shapes.js").Role[]} */
const ROLES = ["query", "key", "value"];
/** @type {((row: number, column: number) => number)[]} Heads that look at themselves, one back, the start, anywhere. */
const HEADS = [
  (i, j) => Number(i === j),
  (i, j) => Number(Math.max(i - 1, 0) === j),
  (_, j) => (j ? 0 : 0.85),
  (i, j) => scatter(i, j) ** 3,
];

/** @param {(t: number) => number} height for t from 0 to 1 @param {number} left @param {number} width */
const curve = (height, left, width) => `M${times(49, (i) => `${left + (width * i) / 48} ${height(i / 48)}`).join("L")}`;

/** @type {Record<string, () => SVGElement[]>} */
export const SKETCHES = {
  hand_lab: () => [
    line("M22 10V66H76", "ink", 1, 0.25),
    arrow([22, 66], [68, 58], "query"),
    arrow([22, 66], [58, 26], "key"),
    arrow([22, 66], [28, 18], "key"),
    ...grid(90, 14, 54, 3, (i, j) => (i === j ? 0.9 : j === 2 ? 0.55 : 0.1)),
  ],
  follow_sentence: () => [
    ...times(4, (i) => [
      box(6, 13 + 15 * i, 20, 9, "ink", 0.3),
      ribbon([26, 17.5 + 15 * i], [46, 28 + 8 * i], "key", 4),
    ]),
    ...times(3, (i) => box(46 + 14 * i, 18, 11, 44, "accent", 0.35 + 0.25 * i)),
    ribbon([85, 52], [106, 18], "value"),
    ...[46, 24, 13, 7].map((width, i) => box(108, 13 + 15 * i, width, 9, "value", i ? 0.4 : 1)),
  ],
  projection_lab: () => [
    ...grid(16, 24, 34, 3, (i, j) => 0.4 * scatter(i, j), "ink"),
    ...ROLES.flatMap((role, i) => [
      ribbon([52, 34 + 6 * i], [102, 16 + 24 * i], role, 6),
      ...grid(104, 6 + 24 * i, 21, 2, (row, column) => scatter(row + i, column), role),
      label(137, 21 + 24 * i, "QKV"[i], role),
    ]),
  ],
  multi_head: () => [
    box(12, 24, 10, 32, "ink", 0.3),
    box(138, 24, 10, 32, "accent"),
    ...times(3, (i) => [
      ribbon([22, 30 + 10 * i], [66, 16 + 24 * i], "accent", 7, 0.25),
      ...grid(69, 5 + 24 * i, 23, 4, HEADS[i]),
      ribbon([94, 16 + 24 * i], [138, 30 + 10 * i], "accent", 7, 0.25),
    ]),
  ],
  scaling: () => [
    ...[2, 2, 56, 3, 2].map((height, i) => box(10 + 11 * i, 68 - height, 9, height, "hinders")),
    arrow([70, 42], [89, 42], "ink"),
    ...[14, 22, 38, 27, 12].map((height, i) => box(97 + 11 * i, 68 - height, 9, height, "accent")),
  ],
  masks: () => grid(47, 7, 68, 6, (i, j) => (j > i ? null : (0.4 + scatter(i, j)) / (1.4 + 0.4 * i))),
  positions: () => [
    ...times(3, (i) =>
      line(
        curve((t) => 14 + 17 * i + 6 * Math.sin((t * 30) / 2 ** i), 16, 128),
        ROLES[i],
        1.8,
      ),
    ),
    ...times(5, (i) => [box(16 + 26.5 * i, 61, 22, 14, "ink", 0.12), label(27 + 26.5 * i, 72, String(i), "ink")]),
  ],
  training: () => [
    line("M14 10V68H84", "ink", 1, 0.25),
    line(
      curve((t) => 16 + 46 / (1 + Math.exp(5 - 13 * t)), 17, 65),
      "query",
      2.2,
    ),
    ...grid(94, 13, 56, 6, (i, j) => (i + j === 5 ? 1 : 0.15 * scatter(i, j))),
  ],
  inspect_heads: () => [
    ...times(12, (n) => grid(6 + 20 * (n % 4), 11 + 20 * Math.floor(n / 4), 18, 4, HEADS[(n * 5 + (n >> 2)) % 4])),
    line("M44.5 29.5h20.5v20.5h-20.5z", "query"),
    ribbon([65, 40], [94, 40], "query", 1.5, 1),
    ...grid(96, 11, 60, 6, HEADS[3]),
  ],
  compare_heads: () => [
    ...grid(16, 12, 58, 5, (i, j) => (i === 3 ? Number(j === 0) : 0.4 * HEADS[0](i, j))),
    ...grid(88, 12, 58, 5, (i, j) => (i === 3 ? Number(j === 2) : 0.4 * HEADS[0](i, j))),
    ...[14.5, 86.5].map((x) => line(`M${x} 45.5h59.5v12.7h-59.5z`, "query")),
  ],
  head_atlas: () => [
    ...times(6, (i) => box(8, 13 + 10 * i, 20 + 16 * scatter(i, 3), 4, "ink", 0.3)),
    arrow([48, 40], [64, 40], "ink"),
    ...[
      [88, 22],
      [132, 30],
      [104, 58],
    ].flatMap(([x, y], role) =>
      times(11, (i) => dot(x + 32 * scatter(i, role) - 16, y + 24 * scatter(role + 7, i) - 12, 2.6, ROLES[role], 0.8)),
    ),
  ],
  word_effects: () =>
    [3, -14, 5, 36, 9].flatMap((effect, i) => [
      box(14 + 27 * i, 48, 24, 11, effect > 0 ? "helps" : "hinders", 0.2 + Math.abs(effect) / 45),
      box(22 + 27 * i, effect > 0 ? 45 - effect : 62, 8, Math.abs(effect), effect > 0 ? "helps" : "hinders"),
    ]),
  ablation: () => [
    ...grid(14, 12, 58, 4, (i, j) => (i === 2 && j === 1 ? 0 : 0.35)),
    line("M30 42.5l9.6 9.6m0 -9.6l-9.6 9.6", "hinders", 2.4),
    box(88, 22, 60, 13, "accent", 0.35),
    box(88, 45, 20, 13, "accent"),
    arrow([147, 51.5], [114, 51.5], "hinders"),
  ],
  circuits: () => [
    ribbon([24, 22], [62, 30], "value", 3, 0.7),
    ribbon([24, 58], [62, 30], "value", 2, 0.7),
    ribbon([24, 58], [62, 62], "key", 2, 0.7),
    ribbon([62, 30], [102, 18], "query", 3, 0.7),
    ribbon([62, 30], [102, 52], "query", 4, 0.7),
    ribbon([62, 62], [102, 52], "key", 2, 0.7),
    ...[18, 52].map((y) => ribbon([102, y], [134, 38], "helps", 4, 0.7)),
    ...[
      [24, 22],
      [24, 58],
      [62, 30],
      [62, 62],
      [102, 18],
      [102, 52],
    ].map(([x, y]) => dot(x, y, 6.5, "accent")),
    box(132, 31, 20, 14, "helps"),
  ],
  efficient_attention: () => [
    ...grid(8, 11, 60, 8, () => 0.6),
    arrow([72, 40], [88, 40], "ink"),
    ...grid(94, 11, 60, 8, (i, j) => (Math.abs(i - j) < 2 ? 0.8 : 0)),
  ],
  modern_attention: () => [
    ...times(8, (i) => [
      line(`M${24 + 16 * i} 24L${48 + 64 * (i >> 2)} 52`, "ink", 1.2, 0.3),
      box(18 + 16 * i, 12, 12, 12, "query"),
    ]),
    ...[32, 96].flatMap((x) => [box(x, 52, 15, 16, "key"), box(x + 17, 52, 15, 16, "value")]),
  ],
  long_context: () => [
    ...times(9, (i) => box(14, 8 + 7.4 * i, i % 3 === 2 ? 48 : 74, 4, ...shade(i >= 3 && i < 6))),
    ribbon([91, 39], [118, 58], "helps", 9),
    box(118, 50, 30, 16, "helps"),
    label(133, 36, "?", "query"),
  ],
};

/** @param {boolean} isUsed @returns {[import("./shapes.js").Role, number]} */
const shade = (isUsed) => (isUsed ? ["helps", 1] : ["ink", 0.25]);
