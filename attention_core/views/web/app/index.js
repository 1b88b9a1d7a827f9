// The entry for the dashboard. It loads once. Each component is then only a stub that passes its calls here.
import "../views.css";
import "../page.css";
import "./shell.css";
import "./language.css";
import "./lessons.css";
import "./undo.css";
import "../stage/index.js";
import "./model_menu.js";
import "./prompt_field.js";
import { isUnmounted } from "./internals.js";
import { keep } from "./keeper.js";
import { unmount, update } from "./mount.js";

/**
 * What Streamlit gives a component.
 * @typedef {{parentElement: HTMLElement, data: Uint8Array, setTriggerValue(name: string, value: unknown): void}} Call
 * @typedef {["keep" | "update" | "unmount", Call]} Message
 */

const JOBS = { keep, update, unmount: (/** @type {Call} */ call) => isUnmounted(call.parentElement) && unmount(call) };
const page = /** @type {{attentionLab?: Message[] | {push(message: Message): void}}} */ (globalThis);

// Stubs that ran before this script have left their calls in a list.
const early = page.attentionLab ?? [];
if (Array.isArray(early)) {
  page.attentionLab = { push: (/** @type {Message} */ [job, call]) => void JOBS[job](call) };
  for (const message of early) page.attentionLab.push(message);
}
