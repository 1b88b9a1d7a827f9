import assert from "node:assert/strict";
import { test } from "node:test";
import { createOutbox, PAUSE_MS } from "../../attention_core/views/web/app/outbox.js";

function watched() {
  const messages = [];
  return {
    outbox: createOutbox((acts) => messages.push(acts)),
    last: () => messages.at(-1).map((act) => act.event),
    messages,
  };
}

test("each message repeats, in order, what has not been acknowledged", () => {
  const { outbox, last } = watched();
  const first = outbox.add("v", { step: 1 });
  outbox.add("k", { step: 2 });
  assert.deepEqual(last(), [{ step: 1 }, { step: 2 }]);
  outbox.acknowledge(first);
  outbox.add("v", { step: 3 });
  assert.deepEqual(last(), [{ step: 2 }, { step: 3 }]);
});

test("a view is ahead of data that lacks its latest act, and no other view is", () => {
  const { outbox } = watched();
  const [first, second] = [outbox.add("v", {}), outbox.add("v", {})];
  assert.deepEqual(
    [outbox.isAhead("v", first), outbox.isAhead("v", second), outbox.isAhead("k", 0)],
    [true, false, false],
  );
});

test("a run of key presses is one act, sent when it pauses or before any other", async () => {
  const { outbox, last, messages } = watched();
  outbox.gather("grid", { layer: "1", head: "1" });
  outbox.gather("grid", { head: "2" });
  assert.equal(messages.length, 0);
  await new Promise((resume) => setTimeout(resume, PAUSE_MS + 1));
  outbox.gather("grid", { head: "3" });
  outbox.add("head", { row: 0 });
  assert.deepEqual(last(), [{ set: { layer: "1", head: "2" } }, { set: { head: "3" } }, { row: 0 }]);
});
