// The entry for notebooks and saved HTML, which have no server.
import "../views.css";
import { mountRun } from "./run.js";

for (const root of document.querySelectorAll(".al-run:not([data-theme])")) mountRun(/** @type {HTMLElement} */ (root));
