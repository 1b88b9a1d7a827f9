// The browser's half of a visit: it keeps what must outlast the server's session. ui/visit/keeper.py is the other.
import { decode } from "../payload.js";
import { KEEPER, outbox, sendThrough, showPending } from "./connection.js";
import { destination } from "./destinations.js";
import { rememberedLanguage, showSwitch } from "./language.js";
import { forgetPreviews } from "./mount.js";
import { goTo, takeOverLinks } from "./navigation.js";
import { passOnStreamlitsStop } from "./stopping.js";
import { drawer, findLarge, forgetLarge, keepLarge } from "./storage.js";

/**
 * @typedef {object} Orders
 * @property {number} answered the latest act that the server has done
 * @property {Record<string, boolean>} pages whether each is a model page
 * @property {import("./language.js").Languages} languages
 * @property {Record<string, string>} left
 * @property {string | null} following
 * @property {Record<string, string>} record what this session has added to the learner's record
 * @property {Record<string, string>} keep large values, by digest
 * @property {{id: string, digests: string[]} | null} find
 * @property {{id: string} | null} send_record
 * @property {{id: string, page: string, query: string, prefers_left?: boolean} | null} go
 * @property {{id: string} | null} forget
 */

/** @type {ReturnType<typeof drawer<import("./destinations.js").Places>>} */
const places = drawer("sessionStorage", "places");
/** @type {ReturnType<typeof drawer<Record<string, string>>>} */
const record = drawer("localStorage", "record");
/** @type {Set<string>} */
const done = new Set();
/** @type {Orders["pages"]} */
let pages = {};

/** The server repeats an order until it has reason to stop. @param {string} id */
const isNew = (id) => !done.has(id) && Boolean(done.add(id));

/** @param {import("./index.js").Call} call */
export async function keep(call) {
  /** @type {Orders} */
  const orders = decode(call.data);
  pages = orders.pages;
  sendThrough(call);
  outbox.acknowledge(orders.answered);
  showPending();
  showSwitch(orders.languages);

  if (orders.forget && isNew(orders.forget.id)) {
    for (const each of [places, record, rememberedLanguage]) each.write({});
    forgetLarge();
  }
  const before = places.read();
  places.write({
    ...before,
    left: { ...before.left, ...orders.left },
    following: orders.following ?? before.following,
  });
  if (Object.keys(orders.record).length) record.write({ ...record.read(), ...orders.record });

  const stored = record.read();
  if (orders.send_record && isNew(orders.send_record.id) && Object.keys(stored).length) {
    outbox.add(KEEPER, { record: stored });
  }
  const large = Object.entries(orders.keep);
  const keeping = Promise.all(large.map(([digest, text]) => keepLarge(digest, text)));
  if (orders.go && isNew(orders.go.id)) {
    const { page, query, prefers_left } = orders.go;
    goTo(Object.keys(pages), page, (prefers_left && places.read().left?.[page]) || query);
  }
  if (orders.find && isNew(orders.find.id)) {
    const found = await Promise.all(orders.find.digests.map(async (digest) => [digest, await findLarge(digest)]));
    outbox.add(KEEPER, { found: Object.fromEntries(found) });
  }
  await keeping;
  if (large.length) outbox.add(KEEPER, { kept: Object.keys(orders.keep) });
}

passOnStreamlitsStop();
takeOverLinks(
  () => Object.keys(pages),
  (page) => {
    const chosen = destination(places.read(), page, pages[page]);
    places.write(chosen.places);
    return chosen.query;
  },
);

// Another tab has answered a question or edited the draft. The trace and bookmarks change too often to follow.
addEventListener("storage", ({ key, oldValue, newValue }) => {
  if (!key?.endsWith(".record")) return;
  const [before, after] = [oldValue, newValue].map((text) => JSON.parse(text ?? "{}"));
  const isNews = (/** @type {string} */ name) => /^(draft|seed|answer)/.test(name) && after[name] !== before[name];
  if (Object.keys(after).some(isNews)) outbox.add(KEEPER, { record: after });
});

// Only Back and Forward are trusted events. Acts that were still under way belong to the entry that was left.
addEventListener("popstate", (event) => {
  if (!event.isTrusted) return;
  outbox.clear();
  showPending();
  forgetPreviews();
});
