// Finding a control again after the page has been drawn afresh.
import { PARTS } from "./internals.js";

/**
 * `controls.tied` gives a key that ends in an id. A new widget for the same thing has the same name, and another id.
 * @param {Element} control
 */
export function keyOf(control) {
  const [, name = "", id = ""] =
    control.closest(PARTS.element)?.className.match(/st-key-(\S+?)(?:-([\da-f]{8}))?(?: |$)/) ?? [];
  return { name, id };
}

/** @param {Element} control */
export const labelOf = (control) => control.ariaLabel || control.closest("label")?.textContent || control.textContent;

/**
 * @param {HTMLElement} control
 * @param {string} kind a selector for controls like it
 * @returns {() => HTMLElement | undefined} gives the control or its successor, and nothing if it has gone
 */
export function follow(control, kind) {
  /** @param {Element} each */
  const identity = (each) => `${keyOf(each).name} ${labelOf(each)}`;
  const wanted = identity(control);
  const alike = () => [...document.querySelectorAll(kind)].filter((each) => identity(each) === wanted);
  const before = alike();
  return () => {
    if (control.isConnected) return control;
    const now = /** @type {HTMLElement[]} */ (alike());
    return now.length === before.length ? now[before.indexOf(control)] : undefined;
  };
}
