// Line charts, side by side.
import "./view.css";
import { el, markPainted, onWidthChange } from "../dom.js";
import { createPanel } from "./panel.js";

/** @typedef {{panels: import("./panel.js").Curves[], mount: {lead: boolean}, shows: string}} Data */

/** @type {(root: HTMLElement) => View<Data>} */
export default (root) => {
  const row = root.appendChild(el("div", "al-curves-row"));
  /** @type {ReturnType<typeof createPanel>[]} */
  let panels = [];
  /** @type {Data} */
  let data;
  root.dataset.view = "curves";

  function draw() {
    for (const [i, panel] of panels.entries()) panel.show(data.panels[i]);
  }

  return {
    update(given) {
      data = given;
      if (panels.length !== data.panels.length) {
        panels = data.panels.map(createPanel);
        row.replaceChildren(...panels.map((panel) => panel.node));
      }
      // The first panel alone leads: on a phone the others come below it.
      root.removeAttribute("data-lead");
      panels[0].node.toggleAttribute("data-lead", data.mount.lead);
      draw();
      markPainted(root, data.shows);
    },
    destroy: onWidthChange(root, draw),
  };
};
