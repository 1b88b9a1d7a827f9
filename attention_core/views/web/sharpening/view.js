// One row of weights as bars, unscaled and scaled, at whichever of Python's frames the slider is on.
import { el, markPainted, onWidthChange } from "../dom.js";
import { createFormula } from "../shared/formula.js";
import { createPlayer } from "../shared/player.js";
import { fitted } from "../shared/word_table.js";
import "./view.css";

/**
 * @typedef {{id: string, title: string, scores: number[][], weights: number[][], notes: string[]}} Twin
 * @typedef {object} Data as figures/sharpening.py writes it
 * @property {string[]} keys
 * @property {Twin[]} twins
 * @property {string[]} takeaways
 * @property {import("../shared/player.js").Frames} frames
 * @property {{label: string}} formula
 * @property {Record<string, string>} words
 * @property {string} shows
 */

/** The bars are a table's cells, so the picture is its own text equivalent. @param {Twin} twin @param {Data} data */
function createTwin(twin, { keys, words, formula }) {
  const digits = keys.map(() => el("span"));
  const bars = digits.map((text) => el("div", "al-bar", {}, text));
  const scores = keys.map(() => el("td"));
  /** @param {string} name @param {HTMLElement[]} cells */
  const row = (name, cells) => el("tr", `al-row-${name}`, {}, el("th", "", { scope: "row" }, words[name]), ...cells);
  const names = keys.map((key) => el("th", "al-key", { scope: "col" }, el("bdi", "", {}, key)));
  const heights = bars.map((bar) => el("td", "", {}, bar));
  const body = el("tbody", "", {}, row("weight", heights), row("key", names), row("score", scores));
  const table = el("table", "", { "data-id": twin.id, "aria-label": twin.title }, body);

  const maths = createFormula({ label: formula.label });
  maths.show({ isScaled: twin.id === "scaled" });
  const note = el("span", "al-row-note");
  const caption = el("figcaption", "", {}, el("b", "", {}, twin.title), maths.node, note);
  return { node: el("figure", `al-row-${twin.id}`, {}, caption, table), bars, digits, scores, note };
}

/** @param {HTMLElement} root @param {Host} host @returns {View<Data>} */
export default function (root, host) {
  root.dataset.view = "sharpening";
  root.classList.add("al-sharpening");
  /** @type {Data} */
  let data;
  /** @type {ReturnType<typeof createTwin>[]} */
  let twins = [];
  let columnWidth = 0;

  const pair = el("div", "al-row-pair");
  const sentence = el("p", "al-takeaway");
  const player = createPlayer(host, paint);
  root.append(player.node, pair, sentence);

  /** @param {number} frame */
  function paint(frame) {
    data.twins.forEach((twin, t) => {
      twin.weights[frame].forEach((weight, key) => {
        const score = twin.scores[frame][key];
        twins[t].bars[key].style.height = `${100 * weight}%`;
        twins[t].digits[key].textContent = fitted(weight, columnWidth);
        twins[t].scores[key].textContent = fitted(score, 48, Math.abs(score) < 100 ? 1 : 0);
      });
      twins[t].note.textContent = twin.notes[frame];
    });
    sentence.textContent = data.takeaways[frame];
    root.dataset.frame = data.frames.values[frame];
  }

  function layOut() {
    const abreast = root.clientWidth >= 700 && data.keys.length <= 12 ? 2 : 1;
    columnWidth = (root.clientWidth / abreast - 76) / data.keys.length;
    root.dataset.abreast = String(abreast);
    root.dataset.bars = columnWidth >= 56 ? "wide" : columnWidth >= 30 ? "medium" : "thin";
  }

  const stopWatching = onWidthChange(root, () => {
    if (!data) return;
    layOut();
    player.repaint();
  });
  return {
    update(next) {
      if (JSON.stringify([data?.keys, data?.words]) !== JSON.stringify([next.keys, next.words])) {
        twins = next.twins.map((twin) => createTwin(twin, next));
        pair.replaceChildren(...twins.map((twin) => twin.node));
      }
      data = next;
      layOut();
      player.update(data.frames);
      markPainted(root, data.shows);
    },
    destroy() {
      stopWatching();
      player.destroy();
    },
  };
}
