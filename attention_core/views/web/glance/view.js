// The home page's picture: point at a word, and arcs show how it shares out its attention.
import "./view.css";
import { leveller, ramp, themeOf } from "../colour.js";
import { ARROWS, el, markPainted, onWidthChange } from "../dom.js";
import { setAttributes, svg } from "../shared/svg.js";

/**
 * @typedef {object} Data
 * @property {Record<string, {labels: string[], weights: number[][], readings: string[]}>} variants
 * @property {string} variant
 * @property {number} row
 * @property {number | null} column
 * @property {Record<"sentence" | "switch", string>} words
 */

const THICKEST = 22;
const HIGHEST = 104;
const level = leveller({ scheme: "weights", low: 0, high: 1 });

/** @param {HTMLElement} root @param {Host} host @returns {View<Data>} */
export default function createGlance(root, host) {
  root.dataset.view = "head";
  root.classList.add("al-glance");
  const arcs = svg("svg", { "aria-hidden": "true" });
  const sentence = el("div", "al-glance-words", { role: "group" });
  const reading = el("p", "al-takeaway", { "aria-live": "polite" });
  const switches = el("div", "al-glance-switch");
  root.append(el("div", "al-glance-stage", {}, arcs, sentence), reading, switches);
  /** @type {Data} */
  let data;
  /** @type {HTMLButtonElement[]} */
  let tokens = [];

  /** @param {number} row */
  function choose(row) {
    Object.assign(data, { row, column: null });
    draw();
    host.commitSoon({ token: String(row), key: null });
  }

  function build() {
    sentence.ariaLabel = data.words.sentence;
    tokens = data.variants[data.variant].labels.map((_, index) => {
      const token = el("button", "al-token", { type: "button" }, el("span"), el("small"));
      token.onpointerenter = () => draw(index);
      token.onclick = () => choose(index);
      token.onkeydown = (event) => {
        const next = index + (ARROWS[event.key]?.[1] ?? 0);
        if (next === index || !tokens[next]) return;
        event.preventDefault();
        choose(next);
        tokens[next].focus();
      };
      return token;
    });
    sentence.replaceChildren(...tokens);
    sentence.onpointerleave = () => draw();
    const buttons = Object.keys(data.variants).map((name) => {
      const button = el("button", "", { type: "button", value: name }, name);
      button.onclick = () => {
        data.variant = name;
        draw();
        host.commit({ ending: name });
      };
      return button;
    });
    switches.replaceChildren(...(buttons.length > 1 ? [el("span", "al-ours", {}, data.words.switch), ...buttons] : []));
    arcs.replaceChildren(...tokens.map(() => svg("path")));
  }

  function draw(row = data.row) {
    const { labels, weights, readings } = data.variants[data.variant];
    const colours = ramp(themeOf(root), "weights");
    tokens.forEach((token, column) => {
      const [word, share] = /** @type {HTMLElement[]} */ ([...token.children]);
      const weight = weights[row][column];
      word.textContent = labels[column];
      word.style.cssText = `background:${colours.css[level(weight)]};color:${colours.text[level(weight)]}`;
      share.textContent = weight < 0.005 ? "" : `${Math.round(100 * weight)}%`;
      token.classList.toggle("al-glance-query", column === row);
      token.classList.toggle("al-glance-key", row === data.row && column === data.column);
      token.classList.toggle("al-glance-special", /^\[.+\]$/.test(labels[column]));
      token.ariaPressed = String(column === data.row);
      token.tabIndex = column === data.row ? 0 : -1;
    });
    tokens.forEach((token, column) => {
      const weight = weights[row][column];
      const look = { "stroke-width": 1 + THICKEST * weight, opacity: Math.min(0.12 + 1.4 * weight, 0.85) };
      setAttributes(arcs.children[column], { d: arc(tokens[row], token), ...look });
    });
    reading.textContent = readings[row];
    for (const button of switches.querySelectorAll("button"))
      button.ariaPressed = String(button.value === data.variant);
    markPainted(root, `${data.variant} ${row} ${weights[row][0]}`);
  }

  return {
    update(next) {
      const isNew = !data || String(Object.keys(next.variants)) !== String(Object.keys(data.variants));
      data = next;
      if (isNew) build();
      draw();
    },
    destroy: onWidthChange(root, () => data && draw()),
  };
}

/** From the top of one word to the top of another, or a small loop back to itself. @param {HTMLElement} from @param {HTMLElement} to */
function arc(from, to) {
  const [[x1, y1], [x2, y2]] = [from, to].map((token) => [token.offsetLeft + token.offsetWidth / 2, token.offsetTop]);
  if (y1 !== y2) {
    // On a narrow screen the words are on different lines, and the arc crosses the gap between them.
    const [start, end] = y1 < y2 ? [y1 + from.offsetHeight, y2] : [y1, y2 + to.offsetHeight];
    return `M${x1} ${start}C${x1} ${(start + end) / 2} ${x2} ${(start + end) / 2} ${x2} ${end}`;
  }
  const spread = from === to ? 20 : 0;
  const top = y1 - Math.min(36 + Math.abs(x2 - x1) / 4, HIGHEST, y1 > HIGHEST ? 44 : y1);
  return `M${x1} ${y1}C${x1 - spread} ${top} ${x2 + spread} ${top} ${x2} ${y2}`;
}
