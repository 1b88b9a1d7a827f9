import assert from "node:assert/strict";
import test from "node:test";
import { between, pressed } from "../../attention_core/views/web/tokens/stretches.js";

const LABELS = ["The", "␣bo", "ath", "ouse", "␣is", "␣", "7", "3", "4", "2", "."];

test("a press picks the whole word or number, and a second press one token", () => {
  assert.deepEqual(pressed(LABELS, 2, [0, 11]), [1, 4]);
  assert.deepEqual(pressed(LABELS, 8, [1, 4]), [6, 10]);
  assert.deepEqual(pressed(LABELS, 8, [6, 10]), [8, 9]);
  assert.deepEqual(pressed(LABELS, 10, [6, 10]), [10, 11]);
});

test("a drag picks the same stretch in either direction", () => {
  assert.deepEqual(between(7, 2), [2, 8]);
  assert.deepEqual(between(2, 7), [2, 8]);
});
