// A lesson's stops along a line. In the visitor's own lesson they can be chosen, reordered and removed.
import "./view.css";
import { clamp, el, markPainted } from "../dom.js";
import { fill } from "../shared/words.js";

/**
 * @typedef {{id: string, title: string, page: string, note: string, tags: string[], warning: string}} Station
 * @typedef {"up" | "down" | "remove" | "moved" | "removed"} Word
 * @typedef {object} Data
 * @property {string} title
 * @property {Station[]} stations
 * @property {number | null} chosen
 * @property {boolean} is_editable
 * @property {Record<Word, string>} words
 * @property {string} shows
 */

/** @type {Record<string, number>} */
const STEPS = { ArrowUp: -1, ArrowDown: 1 };
/** @param {Data} data */
const looks = (data) => JSON.stringify([data.stations, data.chosen, data.words, data.is_editable]);

/** @param {HTMLElement} root @param {Host} host @returns {View<Data>} */
export default function createOutline(root, host) {
  root.dataset.view = "outline";
  const list = root.appendChild(el("ol", "al-outline"));
  const news = root.appendChild(el("p", "al-outline-news", { role: "status" }));
  /** @type {Data} */
  let data;
  /** @type {{from: number, now: number} | null} */
  let drag = null;

  /** @param {number} index @param {string} act */
  const buttonAt = (index, act) => list.children[index]?.querySelector(`[data-act=${act}]`);

  /** @param {number} index @param {string} act */
  function focus(index, act) {
    const button = buttonAt(clamp(index, 0, data.stations.length - 1), act);
    if (button instanceof HTMLElement) button.focus();
  }

  /** @param {number} from @param {number} to */
  function reorder(from, to) {
    data.stations.splice(to, 0, ...data.stations.splice(from, 1));
    data.chosen = to;
    draw();
  }

  /** @param {number} to where the stop now stands */
  function commitMove(to) {
    news.textContent = fill(data.words.moved, { title: data.stations[to].title, number: to + 1 });
    host.emit({ act: "move", id: data.stations[to].id, to });
  }

  /** @param {number} index @param {number} step @param {string} act the button that keeps the focus */
  function move(index, step, act) {
    if (!data.stations[index + step]) return;
    reorder(index, index + step);
    commitMove(index + step);
    focus(index + step, act);
  }

  /** @param {number} index */
  function remove(index) {
    const [{ id, title }] = data.stations.splice(index, 1);
    news.textContent = fill(data.words.removed, { title });
    host.emit({ act: "remove", id });
    draw();
    focus(index, "open");
  }

  /** @param {number} index */
  function open(index) {
    data.chosen = index;
    host.emit({ act: "open", id: data.stations[index].id, index });
    draw();
  }

  /** @param {Station} station @param {number} index */
  function item({ title, page, note, tags, warning }, index) {
    const about = el(
      "span",
      "al-outline-tags",
      {},
      page === title ? "" : page,
      ...tags.map((tag) => el("i", "", {}, tag)),
    );
    const main = el("button", "al-outline-main", { type: "button", "data-act": "open" });
    main.append(el("b", "", { dir: "auto" }, title), about);
    if (note) main.append(el("span", "al-outline-note", { dir: "auto" }, note));
    if (warning) main.append(el("span", "al-alert", {}, warning));
    main.ariaCurrent = String(index === data.chosen);
    main.onclick = () => open(index);
    main.onkeydown = (event) => {
      if (!(event.key in STEPS)) return;
      event.preventDefault();
      if (event.altKey && data.is_editable) move(index, STEPS[event.key], "open");
      else focus(index + STEPS[event.key], "open");
    };
    const disc = el("span", "al-outline-disc", { "aria-hidden": true }, String(index + 1));
    const row = el("li", "", {}, disc, main);
    if (!data.is_editable) return row;

    disc.onpointerdown = (event) => {
      event.preventDefault();
      drag = { from: index, now: index };
      host.hold(true);
      list.setPointerCapture(event.pointerId);
    };
    /** @param {Word} act @param {string} sign @param {() => void} action @param {boolean} isIdle */
    const tool = (act, sign, action, isIdle = false) => {
      const name = fill(data.words[act], { number: index + 1 });
      const button = el("button", "al-outline-tool", { type: "button", "data-act": act, title: name }, sign);
      return Object.assign(button, { ariaLabel: name, ariaDisabled: String(isIdle), onclick: action });
    };
    row.append(
      tool("up", "↑", () => move(index, -1, "up"), index === 0),
      tool("down", "↓", () => move(index, 1, "down"), index === data.stations.length - 1),
      tool("remove", "×", () => remove(index)),
    );
    return row;
  }

  /** The focus stays where it was. */
  function draw() {
    const active = document.activeElement;
    const index = [...list.children].findIndex((row) => row.contains(active));
    list.replaceChildren(...data.stations.map(item));
    if (index >= 0 && active instanceof HTMLElement) focus(index, active.dataset.act ?? "open");
  }

  list.onpointermove = (event) => {
    if (!drag) return;
    const { now } = drag;
    const others = [...list.children].filter((_, i) => i !== now).map((row) => row.getBoundingClientRect());
    const to = others.filter((box) => box.top + box.height / 2 < event.clientY).length;
    if (to !== now) reorder(now, to);
    drag.now = to;
  };
  list.onlostpointercapture = (event) => {
    if (!drag || event.target !== list) return;
    if (drag.now !== drag.from) commitMove(drag.now);
    drag = null;
    host.hold(false);
  };

  return {
    update(next) {
      // Drawing again under a finger that is half-way through a click would lose the click.
      const isSame = data && looks(data) === looks(next);
      data = { ...next, stations: [...next.stations] };
      list.ariaLabel = data.title;
      list.classList.toggle("al-outline-editable", data.is_editable);
      if (!isSame) draw();
      markPainted(root, data.shows);
    },
  };
}
