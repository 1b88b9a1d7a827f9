import assert from "node:assert/strict";
import { test } from "node:test";
import { withGaps } from "../../attention_core/views/web/head/gaps.js";

test("weights go back to their rows and columns, with gaps between", () => {
  const axes = { rows: { labels: ["a", "∅", "b"] }, columns: { labels: ["∅", "a", "b"] } };
  const sent = { ...axes, weights: Float32Array.of(1, 2, 3, 4), places: { rows: [0, 2], columns: [1, 2] } };
  const gap = Number.NaN;
  assert.deepEqual([...withGaps(sent).weights], [gap, 1, 2, gap, gap, gap, gap, 3, 4]);
});
