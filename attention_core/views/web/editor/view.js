import { createEditor } from "../editor.js";

/** @type {(root: HTMLElement, host: Host) => View} */
export default (root, host) => createEditor(root, host.emit);
