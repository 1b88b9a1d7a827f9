import assert from "node:assert/strict";
import { test } from "node:test";
import { placer, stretches, tickLabel, written } from "../../attention_core/views/web/curves/axes.js";

test("a log axis gives each power of ten the same room", () => {
  const place = placer({ title: "", log: true, percent: false, span: [1, 100], ticks: [] }, 0, 200);
  assert.deepEqual(
    [1, 10, 100].map((value) => Math.round(place(value))),
    [0, 100, 200],
  );
});

test("a line breaks where a number is missing", () => {
  assert.deepEqual(stretches([1, 2, 3, 4], [5, null, 0, 7]), [[0], [2, 3]]);
});

test("numbers keep their digits", () => {
  const texts = [1048576, 0.01234, -2e-7, 0].map((value) => written(value, { percent: false }));
  assert.deepEqual(texts, ["1,048,576", "0.0123", "−2e−7", "0"]);
});

test("an axis writes all its ticks in one way", () => {
  const labels = (ticks) => ticks.map((tick) => tickLabel(tick, { ticks, percent: false }));
  assert.deepEqual(labels([100, 1e6, 1e8]), ["10²", "10⁶", "10⁸"]);
  assert.deepEqual(labels([0, 5e-4, 1e-3]), ["0", "5×10⁻⁴", "10⁻³"]);
  assert.deepEqual(labels([128, 1048576]), ["128", "1,048,576"]);
});
