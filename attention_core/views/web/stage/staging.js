// Which parts of a page are on the stage. The rest stays in the page, out of sight, so that it keeps working.
import { PARTS } from "../app/internals.js";

const ROW = `${PARTS.row}:has(> ${PARTS.column})`;
/** What the visitor must not miss, wherever it is. */
const ALWAYS = [
  ".st-key-tour",
  ".st-key-undo",
  "[data-spotlight] [class*=st-key-prompt-text]", // the first lesson invites a sentence
  PARTS.problem,
  PARTS.progress,
  "[class*=st-key-stop-]",
  `${PARTS.row}:has(> [class*=st-key-go-])`,
].join();
export const PAGE_STEPS = "[class*=st-key-circuits-step-]";

/**
 * Mark what is shown, and each box on the way to it. view.css hides the other children of those boxes.
 * @param {HTMLElement} slide the page
 * @param {boolean} wantsWhole show everything below the heading, unless the first lesson is showing one thing
 * @returns {Element[]} the parts of the picture
 */
export function stage(slide, wantsWhole) {
  const isWhole = wantsWhole && !document.documentElement.hasAttribute("data-spotlight");
  const lead = slide.querySelector("[data-lead]")?.closest(".al");
  const views = lead && !isWhole ? [lead, ...beside(slide, lead)] : [];
  const picture = lead && !isWhole ? [...views, ...sentences(slide, lead), ...slide.querySelectorAll(PAGE_STEPS)] : [];
  /** @type {Map<Element, string>} */
  const marks = new Map();
  if (!isWhole) {
    const shown = [...picture, ...slide.querySelectorAll(ALWAYS)].map((node) => node.closest(PARTS.element) ?? node);
    marks.set(slide, "around");
    for (const node of shown.filter((node) => !shown.some((other) => other !== node && other.contains(node)))) {
      marks.set(node, "shown");
      for (let box = node.parentElement; box && !marks.has(box); box = box.parentElement) marks.set(box, "around");
    }
  }
  for (const node of [slide, ...slide.querySelectorAll("[data-staged]")]) {
    if (!marks.has(node)) node.removeAttribute("data-staged");
  }
  for (const [node, mark] of marks) node.setAttribute("data-staged", mark);
  return picture;
}

/** The first view in each column of the lead's row, and the rest of a series. @param {Element} slide @param {Element} lead */
function beside(slide, lead) {
  const columns = [...(lead.closest(ROW)?.children ?? [])].flatMap((column) => column.querySelector(".al") ?? []);
  const isPanels = columns.length > 1 && columns.every((view) => kindOf(view) === kindOf(lead));
  const isSeries = isPanels || kindOf(lead) === "arcs";
  return [...columns, ...(isSeries ? slide.querySelectorAll(`[data-view=${kindOf(lead)}]`) : [])];
}

/** @param {Element} view */
const kindOf = (view) => view.getAttribute("data-view");

/** What the page says about the picture: above it, or else first below it. @param {Element} slide @param {Element} lead */
function sentences(slide, lead) {
  const all = [...slide.querySelectorAll(`${PARTS.html} :is(.al-takeaway, .al-welcome), ${PARTS.heading} h3`)];
  const above = all.filter((node) => lead.compareDocumentPosition(node) & Node.DOCUMENT_POSITION_PRECEDING);
  if (above.length || lead.querySelector(".al-takeaway")) return above;
  return all.slice(0, 1).filter((node) => node.matches(".al-takeaway"));
}
