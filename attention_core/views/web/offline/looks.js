// Where the answer looked in its picture, above the heads of a saved run.
import { el } from "../dom.js";
import createLooks from "../looks/view.js";

/** The view keeps its own choices, so there is nobody to tell of them. @type {Host} */
const NO_SERVER = { emit() {}, commit() {}, commitSoon() {}, hold() {} };

/** @param {HTMLElement} root @param {Record<string, unknown>} saved the view's data, in which each array is a function */
export function mountLooks(root, saved) {
  const fields = Object.entries(saved).map(([name, value]) => [name, typeof value === "function" ? value() : value]);
  const own = root.appendChild(el("div", "al", { style: "margin-bottom:24px" }));
  createLooks(own, NO_SERVER).update(Object.fromEntries(fields));
}
