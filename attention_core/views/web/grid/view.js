import { createGrid } from "../grid.js";

/** @type {(root: HTMLElement, host: Host) => View} */
export default (root, host) => createGrid(root, host.emit);
