// Point at a word, and the picture lights where it looked. Point at a patch, and the words that looked at it light up.
import "./view.css";
import { leveller, ramp, themeOf } from "../colour.js";
import { ARROWS, clamp, el, format, markPainted } from "../dom.js";
import { createLitPicture } from "../shared/lit_picture.js";
import { sum } from "../shared/numbers.js";
import { createPlayer } from "../shared/player.js";
import { fill, quoted } from "../shared/words.js";
import { createHeads } from "./heads.js";
import { largestAt, mapOf, percent, placeOf } from "./maps.js";

/** @import { Data } from "./types.js" */
/** @typedef {{word: number, patch: number | null, choice: string}} Shown */

/** @param {HTMLElement} root @param {Host} host @returns {View<Data>} */
export default function createLooks(root, host) {
  root.dataset.view = "looks";
  /** @type {Data} */
  let data;
  /** @type {Shown} */
  const pinned = { word: 0, patch: null, choice: "" };
  /** @type {Partial<Shown>} what is under the pointer, which is shown instead while it is there */
  let pointed = {};

  const picture = createLitPicture();
  const mark = el("span", "al-looks-mark");
  const frame = el("div", "al-looks-frame", { role: "group", tabindex: 0 }, picture.canvas, mark);
  const [heading, words] = [el("p", "al-looks-label"), el("div", "al-looks-words", { role: "listbox", tabindex: 0 })];
  const sentence = el("p", "al-takeaway", { "aria-live": "polite" });
  const buttons = ["finders", "mean", "head"].map((name) => el("button", "", { type: "button", name }));
  const heads = createHeads((choice) => point(choice ? { choice } : {}), choose);
  const player = createPlayer(host, (word) => {
    Object.assign(pinned, { word, patch: word === data.frames.index ? pinned.patch : null });
    paint();
  });
  const tools = el("div", "al-looks-tools", {}, el("div", "al-looks-choices", {}, ...buttons), player.node);
  const answer = el("div", "al-looks-answer", {}, heading, words);
  root.append(el("div", "al-looks", {}, frame, answer, sentence, tools, heads.node));

  /** @param {Partial<Shown>} what */
  function point(what) {
    if (JSON.stringify(what) === JSON.stringify(pointed)) return;
    pointed = what;
    paint();
  }

  /** @param {string} choice @param {boolean} isByKey */
  function choose(choice, isByKey) {
    [pinned.choice, pointed] = [choice, {}];
    paint();
    const [layer, head] = choice.split(".");
    host[isByKey ? "commitSoon" : "commit"](head ? { looks: "head", layer, head } : { looks: choice });
  }

  /** @param {number} word @param {Host["commit"]} commit */
  function pinWord(word, commit) {
    [pinned.patch, pointed] = [null, {}];
    data.frames = { ...data.frames, index: word };
    player.update(data.frames);
    commit({ [data.frames.name]: String(word), patch: null });
  }

  /** @param {number | null} patch @param {Host["commit"]} commit */
  function pinPatch(patch, commit) {
    [pinned.patch, pointed] = [patch, {}];
    paint();
    commit({ patch: patch === null ? null : String(patch) });
  }

  for (const button of buttons.slice(0, 2)) button.onclick = () => choose(button.name, false);

  const wordUnder = (/** @type {Event} */ { target }) => [...words.children].indexOf(/** @type {Element} */ (target));
  words.onpointerover = (event) => wordUnder(event) >= 0 && point({ word: wordUnder(event), patch: null });
  words.onpointerleave = frame.onpointerleave = () => point({});
  words.onclick = (event) => wordUnder(event) >= 0 && pinWord(wordUnder(event), host.commit);
  words.onkeydown = (event) => {
    if (!ARROWS[event.key]?.[1]) return;
    event.preventDefault();
    pinWord(clamp(pinned.word + ARROWS[event.key][1], 0, data.labels.length - 1), host.commitSoon);
  };

  /** @param {number} row @param {number} column */
  function patchAt(row, column) {
    const [, , , rows, columns] = data.shape;
    return clamp(Math.floor(row), 0, rows - 1) * columns + clamp(Math.floor(column), 0, columns - 1);
  }
  /** @param {MouseEvent} event */
  function patchUnder({ clientX, clientY }) {
    const { x, y, width, height } = frame.getBoundingClientRect();
    return patchAt((data.shape[3] * (clientY - y)) / height, (data.shape[4] * (clientX - x)) / width);
  }
  frame.onpointermove = (event) => event.pointerType !== "touch" && point({ patch: patchUnder(event) });
  frame.onclick = (event) => pinPatch(patchUnder(event) === pinned.patch ? null : patchUnder(event), host.commit);
  frame.onkeydown = (event) => {
    if (!(event.key in ARROWS) && (event.key !== "Escape" || pinned.patch === null)) return;
    event.preventDefault();
    if (event.key === "Escape") return pinPatch(null, host.commit);
    if (pinned.patch === null) return pinPatch(largestAt(mapOf(data, pinned.choice, pinned.word)), host.commitSoon);
    const [[down, right], columns] = [ARROWS[event.key], data.shape[4]];
    pinPatch(patchAt(Math.floor(pinned.patch / columns) + down, (pinned.patch % columns) + right), host.commitSoon);
  };

  function paint() {
    const { word, patch, choice } = { ...pinned, ...pointed };
    const [theme, [, , , rows, columns]] = [themeOf(root), data.shape];
    const maps = data.labels.map((_, each) => mapOf(data, choice, each));
    const onPatch = patch === null ? null : maps.map((map) => map[patch]);
    const [colours, level] = [
      ramp(theme, "weights"),
      leveller({ scheme: "weights", low: 0, high: Math.max(...(onPatch ?? [1])) }),
    ];
    /** @type {HTMLElement[]} */ ([...words.children]).forEach((chip, each) => {
      const at = onPatch && level(onPatch[each]);
      chip.style.cssText = at === null ? "" : `background:${colours.css[at]};color:${colours.text[at]}`;
      chip.ariaSelected = String(!onPatch && each === word);
    });
    mark.hidden = patch === null;
    if (patch === null || !onPatch) {
      picture.paint(maps[word], columns, data.overlay);
      const place = placeOf(data, maps[word]);
      const values = { word: quoted(data.labels[word]), share: percent(sum(maps[word])), place: place ?? "" };
      sentence.textContent = fill(place ? data.words.gives : data.words.spread, values);
    } else {
      const [row, column, most] = [Math.floor(patch / columns), patch % columns, largestAt(onPatch)];
      picture.paint([], columns, data.overlay);
      mark.style.cssText = `width:${100 / columns}%;height:${100 / rows}%;translate:${100 * column}% ${100 * row}%`;
      const values = { row, column, word: quoted(data.labels[most]), weight: format(onPatch[most], 3) };
      sentence.textContent = fill(data.words.patch, values);
    }
    const [layer, head] = choice.split(".");
    for (const button of buttons) button.ariaPressed = String(button.name === (head ? "head" : choice));
    buttons[2].textContent = head ? fill(data.words.head, { layer, head }) : "";
    heads.paint(word, pinned.choice, theme);
    root.dataset.showing = `${choice} ${word} ${patch ?? "-"}`;
  }

  return {
    update(next) {
      const isSameAnswer = JSON.stringify([data?.labels, data?.shape]) === JSON.stringify([next.labels, next.shape]);
      data = next;
      if (!isSameAnswer) {
        pointed = {};
        words.replaceChildren(...data.labels.map((label) => el("bdi", "", { role: "option" }, label)));
      }
      words.classList.toggle("al-looks-long", data.labels.join(" ").length > 110);
      Object.assign(pinned, { patch: data.patch, choice: data.choice });
      picture.load(data);
      heads.build(data);
      frame.style.setProperty("--al-aspect", String(data.pixels_size[0] / data.pixels_size[1]));
      frame.ariaLabel = data.words.picture;
      words.ariaLabel = heading.textContent = data.words.heading;
      Object.assign(buttons[0], { textContent: data.words.finders, hidden: !data.finders.length });
      buttons[1].textContent = data.words.mean;
      player.update(data.frames);
      markPainted(root, data.shows);
    },
    destroy: player.destroy,
  };
}
