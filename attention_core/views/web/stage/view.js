// Brings Python's words and links to the bar. It draws nothing where it is mounted.
import { bar, followAddress } from "./index.js";

/** @type {(root: HTMLElement) => View<import("./bar.js").Data>} */
export default (root) => {
  root.dataset.stage = "";
  return {
    update(data) {
      followAddress(); // the Present button changes the address from the server, which fires no event
      bar.update(data);
      root.dataset.ready = "true";
    },
  };
};
