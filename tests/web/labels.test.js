import assert from "node:assert/strict";
import { test } from "node:test";
import { labelled } from "../../attention_core/views/web/head/labels.js";

test("in a phone's 230 pixels, every token of a sentence has its label, and none overlaps", () => {
  for (let count = 1; count <= 23; count++) {
    const { positions, fontSize } = labelled({ start: 0, count, pitch: 230 / count }, 15, undefined);
    assert.equal(positions.length, count);
    assert.ok(fontSize <= 230 / count);
  }
});

test("where labels must be dropped, the pinned word keeps its own", () => {
  for (let pinned = 40; pinned < 140; pinned++) {
    const { positions, fontSize } = labelled({ start: 40, count: 100, pitch: 3 }, 12, pinned);
    assert.ok(positions.includes(pinned) && 3 * (positions[1] - positions[0]) >= fontSize);
  }
});
