import { createMatrices } from "../matrices.js";

/** @type {(root: HTMLElement, host: Host) => View} */
export default (root, host) => createMatrices(root, host.emit);
