// The bars, and the controls that reshape them and draw from them.
import { el, isolated } from "../dom.js";
import { fill } from "../shared/words.js";
import { asPercent } from "./data.js";
import { reshaped } from "./sampling.js";
import { createSlider } from "./slider.js";

/** @param {Host} host @param {(change: Partial<import("./data.js").Sampler>) => void} onSampler */
export function createAnswers(host, onSampler) {
  const list = el("div", "al-journey-bars", { role: "group" });
  const [temperature, topK, topP] = ["temperature", "top_k", "top_p"].map((name) =>
    createSlider(host, name, (value) => onSampler({ [name]: value })),
  );
  const sample = el("button", "al-journey-button", { type: "button" });
  const seed = el("input", "", { type: "number", min: 0, max: 2 ** 32 - 1, step: 1, required: true });
  const seedTitle = el("span");
  const drawing = el("div", "al-journey-draw", {}, sample, el("label", "", {}, seedTitle, seed));
  const knobs = el("div", "", {}, temperature.node, topK.node, topP.node);
  sample.onclick = () => host.emit({ act: "sample" });
  seed.onchange = () => seed.reportValidity() && host.commit({ seed: String(seed.valueAsNumber) });

  function createBar() {
    const [label, bar, mark, number] = [el("bdi"), el("i"), el("u"), el("span", "al-journey-chance")];
    const track = el("span", "al-journey-track", {}, bar, mark);
    const node = el("button", "al-journey-bar", { type: "button" }, label, track, number);
    return { node, label, bar, mark, number };
  }
  /** @type {ReturnType<typeof createBar>[]} */
  const bars = [];

  /** Python's probabilities, or a preview while the sampler is ahead of it. @param {import("./data.js").Journey} journey @param {import("./data.js").Sampler} sampler */
  function show(journey, sampler) {
    const { words, answers } = journey;
    const isPreview = JSON.stringify(sampler) !== JSON.stringify(journey.choice.sampler);
    const chances = isPreview ? reshaped(journey.groups, sampler) : answers.map((answer) => answer.probability);
    while (bars.length < answers.length) bars.push(createBar());
    for (const extra of bars.splice(answers.length)) extra.node.remove();
    for (const [i, { id, label: name, before }] of answers.entries()) {
      const { node, label, bar, mark, number } = bars[i];
      if (!node.parentNode) list.append(node);
      const values = { answer: isolated(name), chance: asPercent(chances[i]), before: asPercent(before ?? 0) };
      [label.textContent, number.textContent] = [name, values.chance];
      label.classList.toggle("al-journey-long", name.length > 12);
      bar.style.width = `${100 * chances[i]}%`;
      mark.hidden = before === null || isPreview;
      mark.style.left = `${100 * (before ?? 0)}%`;
      node.title = fill(mark.hidden ? words.bar : words.bar_moved, values);
      node.classList.toggle("al-journey-cut", chances[i] === 0);
      node.disabled = !journey.can_write;
      node.onclick = ({ detail }) => detail < 2 && host.emit({ act: "write", id }); // a double click is one choice
    }
    list.ariaLabel = journey.stages.answer.title;
    temperature.show(words.temperature, [0.1, 3, 0.05], sampler.temperature, sampler.temperature.toFixed(2));
    topK.show(words.top_k, [0, journey.max_top_k, 1], sampler.top_k, String(sampler.top_k || words.all));
    topP.show(words.top_p, [0.05, 1, 0.01], sampler.top_p, sampler.top_p.toFixed(2));
    [sample.textContent, seedTitle.textContent] = [words.sample, words.seed];
    if (document.activeElement !== seed) seed.value = String(journey.seed);
    knobs.hidden = journey.task === "classify";
    drawing.hidden = !journey.can_write;
    return chances.slice(0, answers.length);
  }

  return { node: el("div", "al-journey-answers", {}, list, knobs, drawing), list, show };
}
