// Play, pause, step and scrub over frames that Python computed. Painting needs no server.
// The frame is committed once, when the visitor stops on it, so that Share, Export and Back give what is on screen.
import "./player.css";
import { clamp, el } from "../dom.js";
import { svg } from "./svg.js";

/**
 * What figures/frames.py sends.
 * @typedef {object} Frames
 * @property {string} name the name in the page's state that holds the frame
 * @property {string} label
 * @property {string[]} values what that name is set to at each frame
 * @property {string[]} captions what is written beside the slider at each frame
 * @property {number} index
 * @property {number} seconds how long each frame lasts in play
 * @property {Record<"play" | "pause" | "previous" | "next", string>} words
 */

const ICONS = {
  play: "M8 5v14l11-7z",
  pause: "M6 5h4v14H6zM14 5h4v14h-4z",
  previous: "M6 6h2v12H6zM18 6v12l-9-6z",
  next: "M16 6h2v12h-2zM6 6v12l9-6z",
};

/**
 * Put `node` in the view once, and call `update` from the view's own. It calls `paint` with the frame to show.
 * @param {Host} host
 * @param {(index: number) => void} paint
 */
export function createPlayer(host, paint) {
  /** @type {Frames} */
  let frames;
  let index = 0;
  let committed = 0;
  let isDragging = false;
  /** @type {ReturnType<typeof setInterval> | null} */
  let timer = null;

  const toggle = el("button", "al-player-toggle", { type: "button" });
  const [previous, next] = [el("button", "", { type: "button" }), el("button", "", { type: "button" })];
  const slider = el("input", "", { type: "range", min: 0, step: 1 });
  const caption = el("span", "al-player-caption", { "aria-hidden": true });
  const node = el("div", "al-player", {}, toggle, previous, slider, next, caption);
  const last = () => frames.values.length - 1;

  /** @param {HTMLElement} button @param {keyof typeof ICONS} action */
  function dress(button, action) {
    button.title = frames.words[action];
    button.setAttribute("aria-label", frames.words[action]);
    if (button.dataset.action === action) return; // a click is lost if its target goes between press and release
    button.dataset.action = action;
    button.replaceChildren(
      svg("svg", { viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: ICONS[action] })),
    );
  }

  /** @param {number} wanted */
  function show(wanted) {
    index = clamp(wanted, 0, last());
    slider.value = String(index);
    slider.setAttribute("aria-valuetext", frames.captions[index]);
    slider.style.setProperty("--al-played", `${(100 * index) / (last() || 1)}%`);
    caption.textContent = frames.captions[index];
    paint(index);
  }

  /** @param {"commit" | "commitSoon"} when */
  function commit(when) {
    if (index === committed) return;
    committed = index;
    host[when]({ [frames.name]: frames.values[index] });
  }

  function halt() {
    if (timer === null) return;
    clearInterval(timer);
    timer = null;
    dress(toggle, "play");
  }

  function pause() {
    halt();
    commit("commit");
  }

  function play() {
    if (index === last()) show(0);
    timer = setInterval(() => {
      show(index + 1);
      if (index === last()) pause();
    }, 1000 * frames.seconds);
    dress(toggle, "pause");
  }

  /** @param {number} wanted */
  function move(wanted) {
    halt();
    show(wanted);
    if (!isDragging) commit("commitSoon");
  }

  function endDrag() {
    if (!isDragging) return;
    isDragging = false;
    commit("commit");
  }

  /** Reaching for anything else, such as Share, must find the frame already committed. @param {Event} event */
  function pauseIfElsewhere({ target }) {
    if (timer !== null && !(node.closest(".al") ?? node).contains(/** @type {Node} */ (target))) pause();
  }

  const togglePlay = () => (timer === null ? play() : pause());
  toggle.addEventListener("click", togglePlay);
  previous.addEventListener("click", () => move(index - 1));
  next.addEventListener("click", () => move(index + 1));
  slider.addEventListener("input", () => move(slider.valueAsNumber));
  slider.addEventListener("pointerdown", () => {
    halt();
    isDragging = true;
  });
  slider.addEventListener("keydown", (event) => {
    if (event.key !== " ") return;
    event.preventDefault();
    togglePlay();
  });
  const listening = new AbortController();
  const options = { signal: listening.signal, capture: true };
  for (const type of ["pointerup", "pointercancel"]) window.addEventListener(type, endDrag, options);
  for (const type of ["pointerdown", "focusin"]) window.addEventListener(type, pauseIfElsewhere, options);
  window.addEventListener("popstate", halt, options);

  return {
    node,
    /** New data never takes the frame from a visitor who is playing or dragging. @param {Frames} given */
    update(given) {
      frames = given;
      committed = given.index;
      slider.max = String(last());
      slider.setAttribute("aria-label", frames.label);
      caption.dataset.longest = frames.captions.reduce((a, b) => (b.length > a.length ? b : a));
      dress(toggle, timer === null ? "play" : "pause");
      dress(previous, "previous");
      dress(next, "next");
      show(timer !== null || isDragging ? index : given.index);
    },
    /** Paint the same frame again, as after a change of width. */
    repaint: () => frames && show(index),
    destroy() {
      halt();
      listening.abort();
    },
  };
}
