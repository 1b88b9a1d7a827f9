// softmax(QKᵀ / √dₖ + M) V in the product's colours. Given the names of the steps, its terms choose between them.
import { ARROWS, el } from "../dom.js";
import "./formula.css";

/** @typedef {"score" | "scale" | "softmax" | "mix"} Step */
/** @type {Step[]} */
export const STEPS = ["score", "scale", "softmax", "mix"];

/** @param {string} text @param {string} role */
const symbol = (text, role) => el("i", `al-${role}`, {}, text);

/**
 * @param {{label: string, steps?: Record<Step, string>}} words from `figures.formula.words()`
 * @param {(step: Step) => void} [onStep] left out, the formula is only a picture
 */
export function createFormula({ label, steps }, onStep) {
  /** @param {Step} step @param {(Node | string)[]} symbols */
  function term(step, ...symbols) {
    const maths = el("span", "al-maths", { "aria-hidden": true }, ...symbols);
    const node = el(onStep ? "button" : "span", "al-term", { "data-step": step }, maths);
    if (onStep) Object.assign(node, { type: "button", role: "radio", onclick: () => onStep(step) });
    if (steps) node.append(el("small", "", {}, steps[step]));
    return node;
  }
  /** @param {(Node | string)[]} symbols */
  const plain = (...symbols) => el("span", "al-maths", { "aria-hidden": true }, ...symbols);

  const terms = {
    score: term("score", symbol("Q", "query"), symbol("K", "key"), el("sup", "", {}, "T")),
    scale: term("scale", "/ √", el("span", "al-radicand", {}, el("i", "", {}, "d"), el("sub", "", {}, "k"))),
    softmax: term("softmax", el("span", "al-accent", {}, "softmax")),
    mix: term("mix", symbol("V", "value")),
  };
  const mask = plain("+ ", symbol("M", "alert"));
  const node = el("div", "al-formula", { role: onStep ? "radiogroup" : "img", "aria-label": label });
  node.append(terms.softmax, plain("("), terms.score, terms.scale, mask, plain(")"), terms.mix);

  node.onkeydown = (event) => {
    const from = STEPS.findIndex((step) => terms[step] === event.target);
    if (!onStep || !(event.key in ARROWS)) return;
    event.preventDefault();
    const [down, right] = ARROWS[event.key];
    const step = STEPS[(from + down + right + STEPS.length) % STEPS.length];
    onStep(step);
    terms[step].focus();
  };

  /** Light one step, strike out an unused divisor, and add the mask's term. @param {Shown} shown */
  function show({ step = null, isScaled = true, isMasked = false }) {
    for (const name of STEPS) {
      terms[name].classList.toggle("al-current", name === step);
      if (onStep) Object.assign(terms[name], { ariaChecked: String(name === step), tabIndex: name === step ? 0 : -1 });
    }
    terms.scale.classList.toggle("al-unused", !isScaled);
    mask.hidden = !isMasked;
  }
  show({});
  return { node, show };
}

/** @typedef {{step?: Step | null, isScaled?: boolean, isMasked?: boolean}} Shown */
