// Stepping presses the button that a visitor would, so the address, Back and Share follow as they always do.
import { STEPS } from "../shared/formula.js";
import { PAGE_STEPS } from "./staging.js";

/** @type {Record<string, 1 | -1>} */
export const CLICKER = { PageDown: 1, PageUp: -1 };
/** @type {Record<string, 1 | -1>} */
const ARROWS = { ArrowRight: 1, ArrowLeft: -1 };
const USES_ARROWS = "input, textarea, select, [contenteditable], [role=slider], [role=menu], [role=listbox]";

/** The way that a key steps, if it does. A clicker's always do, and arrows unless they were used. @param {KeyboardEvent} event */
export function directionOf(event) {
  if (event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return undefined;
  const isTaken = event.defaultPrevented || (event.target instanceof Element && event.target.closest(USES_ARROWS));
  return CLICKER[event.key] ?? (isTaken ? undefined : ARROWS[event.key]);
}

/**
 * To the next stop of a lesson; or else the next frame, term of the formula, step of the page or word of the sentence.
 * @param {1 | -1} direction
 * @returns {HTMLElement | null | undefined}
 */
export function buttonFor(direction) {
  if (document.querySelector(".st-key-tour")) {
    return document.querySelector(`.st-key-lesson-${direction > 0 ? "next" : "back"} button`);
  }
  const view = document.querySelector("[data-lead]")?.closest(".al");
  if (view?.querySelector(".al-player")) {
    return view.querySelector(`.al-player [data-action=${direction > 0 ? "next" : "previous"}]`);
  }
  const terms = STEPS.flatMap((step) => view?.querySelector(`button[data-step=${step}]`) ?? []);
  const words = view?.matches(".al-glance") ? view.querySelectorAll("button.al-token") : [];
  const steps = /** @type {HTMLElement[]} */ ([
    ...terms,
    ...words,
    ...document.querySelectorAll(`${PAGE_STEPS} [role=radio]`),
  ]);
  return steps[steps.findIndex((step) => step.matches("[aria-checked=true], [aria-pressed=true]")) + direction];
}
