// A slide is laid out at one width and then scaled to the screen, so that the scale never changes its layout.
import { PARTS } from "../app/internals.js";
import { clamp } from "../dom.js";

const WIDTH = 1060;
/** Pictures that need more width than that, or would leave much of it empty. @type {[string, number][]} */
const OWN_WIDTHS = [
  ["[data-lead]:is(.al-projection, .al-flow)", 1170],
  ["[data-lead][data-view=arcs]", 760],
  [`${PARTS.column}:not(:has(~ [data-staged])) [data-lead][data-view=head-grid]`, 860], // with nothing beside it
];
const WIDE = 1240; // where height is short: under a lesson's note, or with the controls on show
const NARROWEST_SCREEN = 900; // a phone gains nothing, and keeps its own layout
const SMALLEST = 0.8; // of the scale that fills the width. A taller slide scrolls
const MARGIN = 12;

let tallest = 0;

/** Measure afresh. Until then the scale only falls, so that a sentence that comes and goes cannot make it jump. */
export function forgetHeight() {
  tallest = 0;
}

/** @param {HTMLElement} slide @param {{width: number, height: number}} room @param {boolean} isWhole */
export function fit(slide, room, isWhole) {
  if (room.width < NARROWEST_SCREEN) return unfit(slide);
  const hasNote = Boolean(slide.querySelector(".st-key-tour"));
  const width =
    isWhole || hasNote ? WIDE : (OWN_WIDTHS.find(([picture]) => slide.querySelector(picture))?.[1] ?? WIDTH);
  slide.style.width = `${width}px`;
  const height = slide.offsetHeight;
  tallest = Math.max(tallest, height);
  const [across, down] = [(room.width - 2 * MARGIN) / width, (room.height - 2 * MARGIN) / tallest];
  const times = isWhole ? across : clamp(down, SMALLEST * Math.min(across, room.width / WIDE), across);
  const top = isWhole || hasNote ? MARGIN : Math.max(MARGIN, (room.height - tallest * times) / 2);
  slide.dataset.magnified = String(times);
  slide.style.transform = `scale(${times})`;
  // The margins make the box that the page scrolls over equal to the one that is seen.
  const [right, bottom] = [width * (times - 1), height * (times - 1)];
  slide.style.margin = `${top}px ${right}px ${bottom}px ${(room.width - width * times) / 2}px`;
}

/** @param {HTMLElement} slide */
export function unfit(slide) {
  delete slide.dataset.magnified;
  Object.assign(slide.style, { width: "", transform: "", margin: "" });
}
