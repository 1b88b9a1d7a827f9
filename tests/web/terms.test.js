import assert from "node:assert/strict";
import { test } from "node:test";
import { finder } from "../../attention_core/views/web/glossary/terms.js";

const FORMS = [["Query", "queries"], ["Key", "キー"], ["Head", "ヘッド"], ["Induction head", "帰納ヘッド"], ["層"]];
const find = finder(
  FORMS.map((forms) => ({ title: forms[0], english: forms[0], meaning: "", forms, lookalikes: ["arrow key"] })),
);
const found = (text) => find(text).map(({ term, start, end }) => `${term.title}:${text.slice(start, end)}`);

test("a term is found in any case and in the plural, and the longest wins", () => {
  assert.deepEqual(found("Queries meet keys in an induction head."), [
    "Query:Queries",
    "Key:keys",
    "Induction head:induction head",
  ]);
  assert.deepEqual(found("帰納ヘッドは層5のキーを見ます。"), ["Induction head:帰納ヘッド", "層:層", "Key:キー"]);
});

test("a part of a longer word, or of a lookalike, is no term", () => {
  assert.deepEqual(found("ahead, keyboard, arrow keys, multi-head, キーボード, マルチヘッド, 階層"), []);
});

test("what is quoted is a visitor's, even if it closes the quotation itself", () => {
  assert.deepEqual(found("“key” has a query; “a” head” and 「キー」 do not."), ["Query:query"]);
});
