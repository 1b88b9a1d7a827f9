import assert from "node:assert/strict";
import { test } from "node:test";
import { maskOf, valuesOf, withStroke } from "../../attention_core/views/web/mask_painter/painting.js";
import { takeaway } from "../../attention_core/views/web/mask_painter/sentences.js";
import { cellsBetween } from "../../attention_core/views/web/mask_painter/strokes.js";
import { fitted } from "../../attention_core/views/web/shared/word_table.js";

const words = { allows: "{count}/{total}", sealed: "sealed", one_leak: "{query}>{key}", one_empty: "empty {query}" };
/** @param {string} text */
const grid = (text) => text.split(" ").map((row) => [...row].map((cell) => cell === "1"));

test("a fast stroke leaves no gaps", () => {
  assert.equal(cellsBetween([3, 0], [0, 3]).join(" "), "3,0 2,1 1,2 0,3");
});

test("the sentence names a leak and a row that sees nothing", () => {
  assert.equal(takeaway(grid("10 11"), ["a", "b"], words), "3/4 sealed");
  assert.equal(takeaway(grid("01 00"), ["a", "b"], words), "1/4 “a”>“b” empty “b”");
});

test("a painted cell is what it was painted, under any rule, until it is painted back", () => {
  const [open, causal] = [grid("11 11"), grid("10 11")];
  const shut = withStroke(open, {}, cellsBetween([0, 0], [0, 1]), false);
  assert.deepEqual(maskOf(causal, shut), grid("00 11"));
  assert.deepEqual(valuesOf(withStroke(causal, shut, [[0, 1]], false)), { opened: null, shut: "0-0,0-1" });
  assert.deepEqual(valuesOf(withStroke(causal, shut, cellsBetween([0, 0], [0, 1]), true)), {
    opened: "0-1",
    shut: null,
  });
});

test("numbers shorten to fit their cells, with no negative zero", () => {
  assert.deepEqual(
    [fitted(0.2849, 60), fitted(0.2849, 30), fitted(0.999, 30), fitted(-1e-9, 60)],
    ["0.285", ".28", "1.0", "0.000"],
  );
});
