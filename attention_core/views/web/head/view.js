import { createHead } from "../head.js";

/** @type {(root: HTMLElement, host: Host) => View} */
export default (root, host) => createHead(root, host.emit);
