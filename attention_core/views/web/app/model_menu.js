// A model's id that is typed into the Model menu counts with no Enter, as any other typing does.
import { keyOf } from "./identity.js";

/** @param {Element | null} field */
function chooseTyped(field) {
  if (!(field instanceof HTMLInputElement && /-model(_\w)?$/.test(keyOf(field).name))) return;
  const option = document.getElementById(field.getAttribute("aria-activedescendant") ?? "");
  if (!(field.value.includes("/") && option?.textContent.endsWith(field.value))) return;
  option.dispatchEvent(new KeyboardEvent("keyup", { bubbles: true })); // so that clicks.js holds the next click
  option.click();
}

addEventListener(
  "pointerdown",
  ({ target }) => {
    const isOutside = target instanceof Element && !target.closest("[role=listbox]");
    if (isOutside && target !== document.activeElement) chooseTyped(document.activeElement);
  },
  true,
);
addEventListener("keydown", ({ key }) => key === "Tab" && chooseTyped(document.activeElement), true);
// The focus also leaves for another window, from which the visitor will be back.
addEventListener("focusout", ({ target }) => document.hasFocus() && chooseTyped(/** @type {Element} */ (target)), true);
