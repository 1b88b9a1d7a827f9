// A prompt and its answer as running text. Each frame writes one token, and shows what the cache held just then.
import "./view.css";
import { el, markPainted } from "../dom.js";
import { createPlayer } from "../shared/player.js";
import { fill } from "../shared/words.js";

/**
 * @typedef {object} Data
 * @property {string} title
 * @property {string[]} prompt labels, in which a leading ␣ is a space
 * @property {boolean[]} special
 * @property {string[]} answer
 * @property {Uint8Array} kept (frames, tokens): 255 if every head keeps it
 * @property {import("../shared/player.js").Frames} frames
 * @property {Record<"answer" | "all" | "some" | "none" | "share", string>} words
 * @property {string} shows
 */

/** @param {HTMLElement} root @param {Host} host @returns {View<Data>} */
export default function createKeptTokens(root, host) {
  root.dataset.view = "kept-tokens";
  const prompt = el("div", "al-kept al-kept-prompt", { tabindex: 0, role: "group" });
  const answer = el("div", "al-kept al-kept-answer");
  const key = el("div", "al-footer");
  const player = createPlayer(host, paint);
  root.append(prompt, answer, player.node, key);
  /** @type {Data} */
  let data;
  /** @type {HTMLElement[]} */
  let tokens = [];
  let drawn = "";

  /** @param {number} frame */
  function paint(frame) {
    const newest = data.prompt.length + frame;
    tokens.forEach((token, at) => {
      const share = data.kept[frame * tokens.length + at] / 255;
      token.dataset.state = at > newest ? "unwritten" : at === newest ? "newest" : share ? "kept" : "dropped";
      token.style.setProperty("--al-share", share.toFixed(2));
      token.title = at < newest ? fill(data.words.share, { share: `${Math.round(100 * share)}%` }) : "";
    });
  }

  return {
    update(next) {
      data = next;
      const content = JSON.stringify([data.prompt, data.answer]);
      if (content !== drawn) {
        drawn = content;
        const read = data.prompt.map((label, at) => tokenOf(label, data.special[at]));
        const written = data.answer.map((label) => tokenOf(label, false));
        tokens = [...read, ...written];
        prompt.replaceChildren(...read.flatMap((token, at) => (endsLine(data.prompt, at) ? [token, el("br")] : token)));
        answer.replaceChildren(el("b", "al-muted", {}, data.words.answer), ...written);
        key.replaceChildren(
          ...Object.entries({ all: 1, some: 0.35, none: 0 }).map(([name, share]) => {
            const look = { "data-state": share ? "kept" : "dropped", style: `--al-share:${share}` };
            return el("span", "al-kept", {}, el("span", "", look, data.words[/** @type {"all"} */ (name)]));
          }),
        );
      }
      prompt.ariaLabel = data.title;
      player.update(data.frames);
      markPainted(root, data.shows);
    },
    destroy: player.destroy,
  };
}

/** @param {string} label @param {boolean} isSpecial */
function tokenOf(label, isSpecial) {
  const isSpaced = label.length > 1 && label.startsWith("␣");
  const look = `${isSpaced ? "al-kept-spaced" : ""} ${isSpecial ? "al-kept-special" : ""}`;
  return el("span", look, {}, isSpaced ? label.slice(1) : label);
}

/** Only a blank line breaks the line, so that a chat's template takes little room. @param {string[]} labels @param {number} at */
function endsLine(labels, at) {
  return /↵␣?↵$/.test(`${labels[at - 1]}${labels[at]}`) && !/^␣?↵/.test(labels[at + 1] ?? "");
}
