// What a model predicts, on one line: the likeliest answers with their bars, or a class beside each token.
import "./view.css";
import { el, markPainted } from "../dom.js";

/**
 * @typedef {{label: string, text: string, share: number | null, is_main: boolean}} Chip
 * @typedef {{title: string, chips: Chip[], selectable: boolean, shows: string}} Data
 */

/** @type {(root: HTMLElement, host: Host) => View<Data>} */
export default (root, host) => {
  root.dataset.view = "prediction";
  const line = root.appendChild(el("div", "al-prediction"));
  return {
    update({ title, chips, selectable, shows }) {
      const drawn = chips.map(({ label, text, share, is_main }) => {
        const look = {
          style: `--share:${100 * (share ?? 0)}%`,
          ...(selectable && { "aria-pressed": String(is_main) }),
        };
        const chip = el(
          selectable ? "button" : "span",
          is_main ? "al-prediction-main" : "",
          look,
          el("bdi", "", {}, label),
          " ",
          el("b", "", {}, text),
        );
        if (selectable) chip.addEventListener("click", () => host.emit({ label }));
        return chip;
      });
      line.replaceChildren(el("b", "al-prediction-title", {}, title), ...drawn);
      markPainted(root, shows);
    },
  };
};
