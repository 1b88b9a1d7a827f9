// What the browser keeps for the visitor. An embed may forbid storage: then it lasts until the page closes.
import * as database from "idb-keyval";

const PREFIX = "attention-lab.";
const MOST_KEPT_CHARACTERS = 50_000_000;

/** @type {Map<string, string>} */
const inMemory = new Map();

/**
 * A small JSON object in web storage.
 * @template {object} T
 * @param {"localStorage" | "sessionStorage"} area
 * @param {string} name
 */
export function drawer(area, name) {
  const key = PREFIX + name;
  return {
    /** @returns {Partial<T>} */
    read() {
      try {
        return JSON.parse(inMemory.get(key) ?? window[area].getItem(key) ?? "{}");
      } catch {
        return {};
      }
    },
    /** @param {Partial<T>} value */
    write(value) {
      try {
        window[area].setItem(key, JSON.stringify(value));
        inMemory.delete(key);
      } catch {
        inMemory.set(key, JSON.stringify(value));
      }
    },
  };
}

/** @typedef {{text: string, time: number}} Kept */

/** Keep a value that is too large for an address. The oldest make room. @param {string} digest @param {string} text */
export async function keepLarge(digest, text) {
  try {
    await database.set(PREFIX + digest, { text, time: Date.now() });
    let total = 0;
    for (const [key, kept] of (await ourEntries()).sort((a, b) => b[1].time - a[1].time)) {
      total += kept.text.length;
      if (total > MOST_KEPT_CHARACTERS) await database.del(key);
    }
  } catch {
    inMemory.set(PREFIX + digest, text);
  }
}

/** @param {string} digest @returns {Promise<string | null>} */
export async function findLarge(digest) {
  try {
    return inMemory.get(PREFIX + digest) ?? (await database.get(PREFIX + digest))?.text ?? null;
  } catch {
    return null;
  }
}

export async function forgetLarge() {
  inMemory.clear();
  const entries = await ourEntries().catch(() => []);
  await Promise.all(entries.map(([key]) => database.del(key)));
}

/** @returns {Promise<[string, Kept][]>} */
async function ourEntries() {
  /** @type {[string, Kept][]} */
  const all = await database.entries();
  return all.filter(([key]) => String(key).startsWith(PREFIX));
}
