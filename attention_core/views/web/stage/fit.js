// A slide is laid out at the screen's width divided by a scale, and then enlarged by that scale. Pictures rearrange
// themselves at each width, so the largest scale at which one fits is found by trying a few, out of sight.

const PROJECTOR = { width: 1280, height: 720 }; // sizes here and in view.css are for this, and grow with the screen
const [SMALLEST, LARGEST] = [0.75, 1.9]; // a slide that is too tall at the smallest scrolls
const TRIES = 5;
const NARROWEST_SCREEN = 900; // a phone gains nothing, and keeps its own layout
const MARGIN = 10;

/** @typedef {{width: number, height: number}} Room */

let scale = 1;
/** @type {object | null} */
let search = null;

export const isSearching = () => search !== null;

/** For a new picture, note or screen. @param {HTMLElement} slide @param {Room} room */
export async function fitAfresh(slide, room) {
  if (room.width < NARROWEST_SCREEN) return unfit(slide);
  const own = {};
  search = own;
  slide.dataset.fitting = "";
  let [fits, tooLarge] = [SMALLEST, LARGEST];
  let cutAtFirst = Infinity;
  for (let tried = 1, count = 0; count <= TRIES; tried = (fits + tooLarge) / 2, count++) {
    enlarge(slide, room, tried);
    await repainted();
    if (search !== own) return;
    if (!count) cutAtFirst = cutShort(slide);
    if (spare(slide, room) >= 0 && cutShort(slide) <= cutAtFirst) fits = tried;
    else tooLarge = tried;
  }
  enlarge(slide, room, fits);
  await repainted();
  if (search !== own) return;
  search = null;
  delete slide.dataset.fitting;
  keepFitting(slide, room);
}

/** The scale only falls, so that a sentence that comes and goes cannot make it jump. @param {HTMLElement} slide @param {Room} room */
export function keepFitting(slide, room) {
  if (room.width < NARROWEST_SCREEN) return unfit(slide);
  if (!search) enlarge(slide, room, spare(slide, room) < 0 ? Math.max(SMALLEST, scale - 0.02) : scale);
}

/** With its controls, a page keeps its usual width, and scrolls. @param {HTMLElement} slide @param {Room} room */
export function fitWhole(slide, room) {
  stopSearching(slide);
  if (room.width < NARROWEST_SCREEN) unfit(slide);
  else enlarge(slide, room, 1);
}

/** @param {HTMLElement} slide */
export function unfit(slide) {
  stopSearching(slide);
  delete slide.dataset.magnified;
  Object.assign(slide.style, { width: "", transform: "", margin: "" });
}

/** @param {HTMLElement} slide */
function stopSearching(slide) {
  search = null;
  delete slide.dataset.fitting;
}

/** @param {HTMLElement} slide @param {Room} room @param {number} by */
function enlarge(slide, room, by) {
  scale = by;
  const times = by * Math.min(innerWidth / PROJECTOR.width, innerHeight / PROJECTOR.height);
  const width = Math.floor((room.width - 2 * MARGIN) / times);
  slide.dataset.magnified = String(times);
  slide.style.setProperty("--al-scale", String(by));
  Object.assign(slide.style, { width: `${width}px`, transform: `scale(${times})` });
  // The margins make the box that the page scrolls over equal to the one that is seen.
  const top = slide.querySelector(".st-key-tour") ? MARGIN : MARGIN + Math.max(0, spare(slide, room) / 2);
  slide.style.margin = `${top}px ${width * (times - 1)}px ${slide.offsetHeight * (times - 1)}px ${MARGIN}px`;
}

/** The height that is left. @param {HTMLElement} slide @param {Room} room */
const spare = (slide, room) => room.height - 2 * MARGIN - slide.offsetHeight * Number(slide.dataset.magnified);

/** How many parts of the pictures are too narrow for what is in them. @param {HTMLElement} slide */
function cutShort(slide) {
  const tooFull = [...slide.querySelectorAll("[data-staged=shown] :is(.al, .al *)")].filter(
    (part) => part.clientWidth > 1 && part.scrollWidth > part.clientWidth + 2,
  );
  return tooFull.filter((part) => part.matches(".al, td") || getComputedStyle(part).overflowX !== "visible").length;
}

/** A view hears of its new width after one frame, and paints in the next. */
async function repainted() {
  for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
}
