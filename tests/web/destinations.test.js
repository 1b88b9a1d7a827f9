import assert from "node:assert/strict";
import { test } from "node:test";
import { destination } from "../../attention_core/views/web/app/destinations.js";

test("what follows the visitor never replaces their own work", () => {
  const places = { left: { ablation: "target=x" }, following: "text=a" };
  assert.equal(destination(places, "ablation", true).query, "target=x");
  assert.equal(destination(places, "compare_heads", true).query, "text=a");
  assert.equal(destination(places, "masks", false).query, "");
});

test("a page that was only looked at follows again", () => {
  const { places } = destination({ following: "text=a" }, "ablation", true);
  const later = { ...places, left: { ablation: "text=a" }, following: "text=b" };
  assert.equal(destination(later, "ablation", true).query, "text=b");
});
