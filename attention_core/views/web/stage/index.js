// Presenting (`present=1`) and embeds (`embed=true`): the picture without the app around it.
// This outlives any one page, so that the app does not flash between the stops of a lesson.
import { caughtUp } from "../app/clicks.js";
import { app, isIdle, openAddress, PARTS, whenIdle } from "../app/internals.js";
import { oncePerFrame } from "../dom.js";
import { createBar } from "./bar.js";
import { fitAfresh, fitWhole, isSearching, keepFitting, unfit } from "./fit.js";
import { stage } from "./staging.js";
import { buttonFor, CLICKER, directionOf } from "./steps.js";
import "./view.css";

const root = document.documentElement;
const findSlide = () => /** @type {HTMLElement | null} */ (document.querySelector(`${PARTS.page} > *`));
const isPresenting = () => root.dataset.mode === "present";

let showsControls = false;
let isBare = false; // the page has ended without a picture, so its controls are all that there is
let isDragging = false;
/** What the scale was last found for. @type {unknown[]} */
let fitted = [];

export const bar = createBar({
  leave,
  toggleControls() {
    showsControls = !showsControls;
    arrange();
  },
});
const arrangeSoon = oncePerFrame(arrange);
const [changes, sizes] = [new MutationObserver(arrangeSoon), new ResizeObserver(arrangeSoon)];
/** @type {HTMLElement | null} */
let watched = null;

/** The address says which mode this is. */
export function followAddress() {
  const query = new URLSearchParams(location.search);
  const mode = query.get("present") === "1" ? "present" : query.get("embed")?.toLowerCase() === "true" ? "embed" : "";
  if (mode === (root.dataset.mode ?? "")) return;
  showsControls = false;
  bar.dialog.close();
  if (mode) {
    root.dataset.mode = mode;
    app().append(bar.node);
    changes.observe(app(), {
      childList: true,
      subtree: true,
      attributeFilter: ["data-lead", "data-shows", "data-ready"],
    });
    if (mode === "present") window.focus(); // in Community Cloud's frame, a clicker is not heard until then
  } else {
    delete root.dataset.mode;
    bar.node.remove();
    changes.disconnect();
  }
  arrange();
}

function arrange() {
  const slide = findSlide();
  if (slide !== watched) {
    sizes.disconnect();
    if (slide) sizes.observe(slide);
    watched = slide;
  }
  if (!slide) return;
  // A lesson's question may cover the picture, and leave only the inputs.
  const hasPicture = Boolean(slide.querySelector("[data-lead]") && !slide.querySelector(".al-covered"));
  if (hasPicture || isIdle()) isBare = !hasPicture;
  const isWhole = !root.dataset.mode || showsControls || isBare;
  const picture = stage(slide, isWhole);
  bar.show({ canStep: Boolean(buttonFor(1) ?? buttonFor(-1)), hasPicture, showsControls });
  const screen = slide.parentElement;
  const room = { width: screen?.clientWidth ?? 0, height: innerHeight - bar.node.offsetHeight };
  let isDue = false;
  if (!isPresenting() || isWhole) {
    fitted = [];
    if (isPresenting()) fitWhole(slide, room);
    else unfit(slide);
  } else if (!isDragging) {
    const views = picture.filter((part) => part.matches(".al"));
    const now = [slide, ...views, slide.querySelector(".al-stop")?.textContent, innerWidth, innerHeight];
    isDue = views.length > 0 && (now.length !== fitted.length || now.some((part, i) => part !== fitted[i]));
    const isPainted = !slide.querySelector("[data-staged=shown] [data-ready=false]");
    if (isDue && isPainted && (isIdle() || !fitted.length)) {
      fitted = now;
      fitAfresh(slide, room).then(arrangeSoon);
    } else keepFitting(slide, room);
  }
  const isReady = String(!isDue && !isSearching());
  if (bar.node.dataset.ready !== isReady) bar.node.dataset.ready = isReady; // which is itself a change
}

async function leave() {
  await caughtUp(); // or the server would write an address that still presents
  if (!isPresenting()) return;
  const rest = location.search.split(/[?&]/).filter((part) => part && !part.startsWith("present="));
  history.pushState({}, "", `${location.pathname}${rest.length ? `?${rest.join("&")}` : ""}`);
  openAddress();
  if (document.fullscreenElement) document.exitFullscreen();
}

/** @param {KeyboardEvent} event */
function step(event) {
  const direction = isPresenting() && directionOf(event);
  if (!direction) return;
  event.preventDefault();
  event.stopPropagation();
  if (bar.dialog.open) bar.dialog.close();
  else buttonFor(direction)?.click();
}

/** Escape first closes a menu or leaves a field. @param {KeyboardEvent} event */
function onEscape(event) {
  if (!isPresenting()) return;
  if (document.querySelector(`dialog[open], [role=dialog], [role=listbox], ${PARTS.popoverBody}`)) return;
  const { target } = event;
  const isField = target instanceof HTMLElement && target.matches("textarea, input:not([type=range], [type=checkbox])");
  setTimeout(() => (isField ? target.blur() : event.defaultPrevented || leave())); // once the picture has had its turn
}

// A clicker is heard before a focused picture, and the arrows after it.
addEventListener("keydown", (event) => event.key in CLICKER && step(event), true);
addEventListener("keydown", step);
addEventListener("keydown", (event) => event.key === "Escape" && onEscape(event), true);
addEventListener("popstate", followAddress);
whenIdle(() => root.dataset.mode && arrangeSoon());
addEventListener("resize", () => isPresenting() && arrangeSoon());
for (const type of ["pointerdown", "pointerup", "pointercancel"]) {
  addEventListener(
    type,
    () => {
      isDragging = type === "pointerdown";
      if (isPresenting()) arrangeSoon();
    },
    true,
  );
}
followAddress();
