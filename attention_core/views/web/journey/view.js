// A sentence's way through a model. Tokens, layers, heads and the sampler all answer with no server.
import { themeOf } from "../colour.js";
import { el, markPainted, oncePerFrame, onWidthChange } from "../dom.js";
import { boxOf } from "../shared/magnified.js";
import { createPlayer } from "../shared/player.js";
import { fill } from "../shared/words.js";
import { createAnswers } from "./answers.js";
import { createBoard } from "./board.js";
import { createCard } from "./card.js";
import { headName, STAGES } from "./data.js";
import { GUTTER, layoutFor } from "./layout.js";
import { lookOf, valuesOf, weightsOf } from "./narration.js";
import { createSlider } from "./slider.js";
import "./view.css";

/** @param {HTMLElement} root @param {Host} host @returns {View<import("./data.js").Journey>} */
export default function (root, host) {
  /** @type {import("./data.js").Journey} */
  let journey;
  /** @type {import("./data.js").Choice} */
  let choice;
  /** @type {number | null} */
  let pointed = null;
  let step = 0;
  const drawSoon = oncePerFrame(draw);

  /** @param {Partial<import("./data.js").Choice>} change */
  function choose(change) {
    choice = { ...choice, ...change };
    draw();
  }

  /** @param {string} stage the open one closes */
  function open(stage) {
    choose({ open: stage === choice.open ? "" : stage });
    host.commit({ open: choice.open || null });
    if (choice.open) card.node.firstElementChild?.scrollIntoView({ block: "nearest" });
  }

  function close() {
    board.headings.find((heading) => heading.dataset.stage === choice.open)?.focus();
    open(choice.open);
  }

  const board = createBoard({
    open,
    point(row) {
      if (row === pointed) return;
      pointed = row;
      drawSoon();
    },
    follow(row) {
      pointed = null;
      choose({ token: journey.start + row });
      host.commitSoon({ token: String(choice.token) });
    },
  });
  const player = createPlayer(host, (index) => {
    step = index;
    draw();
  });
  const layers = createSlider(host, "layer", (layer) => choose({ layer }));
  const heads = createSlider(host, "head", (head) => choose({ head }));
  const answers = createAnswers(host, (change) => choose({ sampler: { ...choice.sampler, ...change } }));
  const card = createCard(host, close);
  const [power, restore, blank] = [0, 1, 2].map(() => el("button", "al-journey-button", { type: "button" }));
  const [caption, key] = [el("p", "al-takeaway", { "aria-live": "polite" }), el("p", "al-journey-key al-ours")];

  /** @param {string[]} off */
  function switchOff(off) {
    choose({ off });
    host.commit({ off: off.join() || null });
  }
  power.onclick = () => {
    const name = headName(choice);
    switchOff(choice.off.includes(name) ? choice.off.filter((each) => each !== name) : [...choice.off, name]);
  };
  restore.onclick = () => switchOff([]);
  blank.onclick = () => host.emit({ act: "blank", position: choice.token });
  root.onkeydown = (event) => {
    if (event.key !== "Escape" || !choice.open) return;
    event.preventDefault();
    close();
  };

  const controls = el("div", "al-journey-controls", {}, layers.node, heads.node, power, restore, blank);
  root.append(player.node, caption, board.node, controls, answers.node, card.node, key);
  root.classList.add("al-journey");
  root.dataset.view = "journey";
  board.node.dataset.lead = ""; // on a phone the bars and controls come after the first screen

  function draw() {
    if (!journey || !root.clientWidth) return;
    const { words } = journey;
    const layout = layoutFor(root.clientWidth, journey.labels.length);
    root.classList.toggle("al-journey-down", layout.isDown);
    root.style.setProperty("--al-gutter", `${GUTTER}px`);
    const lit = Math.min(pointed ?? choice.token - journey.start, journey.labels.length - 1);
    const told = STAGES[step - 1] ?? null;
    const chances = answers.show(journey, choice.sampler);
    const values = valuesOf(journey, choice, lit, chances);

    const { top } = boxOf(board.canvas);
    const bars = chances.map((probability, i) => {
      const box = boxOf(answers.list.children[i]);
      return { probability, across: layout.isDown ? board.scroller.scrollLeft + 70 : box.top + box.height / 2 - top };
    });
    board.show(
      { journey, choice, layout, theme: themeOf(root), lit, told, bars },
      values,
      weightsOf(journey, choice, lit),
    );
    card.show(journey, choice);

    const story =
      told && (values[/** @type {"before"} */ (told)] === "" ? words[`no_${told}`] : journey.stages[told].story);
    const look = !told || told === "weights" ? [lookOf(journey, choice, lit)] : [];
    const sentence = [fill(story ?? words.takeaway, values), ...look].join(" ");
    if (sentence !== caption.textContent) caption.textContent = sentence;
    layers.show(words.layer, [0, journey.layers - 1, 1], choice.layer);
    heads.show(words.head, [0, journey.heads - 1, 1], choice.head);
    const isOff = choice.off.includes(values.head);
    power.textContent = fill(isOff ? words.switch_on : words.switch_off, values);
    restore.textContent = fill(words.restore, { heads: choice.off.join(", ") });
    restore.hidden = choice.off.length === Number(isOff);
    blank.textContent = fill(words.blank, valuesOf(journey, choice, choice.token - journey.start, chances));
    blank.hidden = !journey.can_hide[choice.token - journey.start];
    key.textContent = words.key;
    root.style.setProperty("--al-opened", `${layout.spans[choice.open || "tokens"][1]}px`);
  }

  const stopWatching = onWidthChange(root, draw);
  return {
    update(data) {
      [journey, choice] = [data, data.choice];
      player.update(data.frames);
      markPainted(root, data.shows);
    },
    destroy() {
      stopWatching();
      player.destroy();
      card.destroy();
    },
  };
}
