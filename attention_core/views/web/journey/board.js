// The canvas, with the stages' headings and the tokens laid over it as buttons.
import { ARROWS, clamp, el, isolated } from "../dom.js";
import { pointer } from "../shared/magnified.js";
import { fill } from "../shared/words.js";
import { STAGES } from "./data.js";
import { paint } from "./paint.js";

/** @param {{point(row: number | null): void, follow(row: number): void, open(stage: string): void}} on */
export function createBoard(on) {
  const canvas = el("canvas", "", { role: "img" });
  const tokens = el("div", "al-journey-tokens", { role: "radiogroup" });
  const sheet = el("div", "al-journey-sheet", {}, canvas, tokens);
  const scroller = el("div", "al-journey-scroller", {}, sheet);
  const headings = STAGES.map((stage) => {
    const button = el("button", "al-journey-heading", { type: "button", "data-stage": stage }, el("b"), el("small"));
    button.onclick = () => on.open(stage);
    return button;
  });
  const node = el("div", "al-journey-board", {}, ...headings, scroller);
  /** @type {import("./paint.js").Scene} */
  let scene;
  let built = "";

  /** @param {MouseEvent} event */
  function laneAt(event) {
    const { isDown, first, pitch } = scene.layout;
    const row = Math.floor((pointer(event, sheet)[isDown ? 0 : 1] - first) / pitch);
    return row >= 0 && row < scene.journey.labels.length ? row : null;
  }
  sheet.onpointermove = (event) => event.pointerType === "mouse" && on.point(laneAt(event));
  sheet.onpointerleave = () => on.point(null);
  canvas.onclick = (event) => {
    const row = laneAt(event);
    if (row !== null) on.follow(row);
  };
  tokens.onkeydown = (event) => {
    if (!(event.key in ARROWS)) return;
    event.preventDefault();
    const [down, right] = ARROWS[event.key];
    const row = clamp(scene.choice.token - scene.journey.start + down + right, 0, tokens.children.length - 1);
    on.follow(row);
    /** @type {HTMLElement} */ (tokens.children[row]).focus();
  };

  function buildTokens() {
    const { journey, layout, lit } = scene;
    tokens.ariaLabel = journey.stages.tokens.title;
    tokens.replaceChildren(
      ...journey.labels.map((label, row) => {
        const name = fill(journey.words.token, {
          token: isolated(label),
          position: journey.start + row,
          id: journey.ids[row],
        });
        const attributes = { type: "button", role: "radio", "aria-label": name, title: name };
        const button = el(
          "button",
          "",
          attributes,
          el("bdi", "", {}, label),
          el("small", "", {}, `${journey.ids[row]}`),
        );
        button.onclick = () => on.follow(row);
        return button;
      }),
    );
    scroller.scrollLeft = layout.isDown ? layout.lane(lit) - scroller.clientWidth / 2 : 0;
  }

  /** @param {import("./paint.js").Scene} given @param {Record<string, string | number>} values @param {string} description */
  function show(given, values, description) {
    scene = given;
    const { journey, layout, choice, lit, told } = scene;
    const sizes = { first: layout.first, pitch: layout.pitch, tokens: layout.spans.tokens[1] };
    for (const [name, size] of Object.entries(sizes)) node.style.setProperty(`--al-${name}`, `${size}px`);
    paint(canvas, scene);
    canvas.ariaLabel = description;
    const content = JSON.stringify([journey.labels, journey.ids, journey.start, journey.words.token, layout.isDown]);
    if (content !== built) buildTokens();
    built = content;
    for (const [row, button] of [...tokens.querySelectorAll("button")].entries()) {
      const isChosen = row === choice.token - journey.start;
      Object.assign(button, { ariaChecked: String(isChosen), tabIndex: isChosen ? 0 : -1 });
      button.classList.toggle("al-journey-lit", row === lit);
    }
    for (const [i, stage] of STAGES.entries()) {
      const [heading, [from, to]] = [headings[i], layout.spans[stage]];
      heading.style.setProperty("--al-from", `${from}px`);
      heading.style.setProperty("--al-length", `${to - from}px`);
      heading.children[0].textContent = fill(journey.stages[stage].title, values);
      heading.children[1].textContent = fill(journey.stages[stage].note, values);
      heading.hidden = values[stage] === ""; // there are no layers before the first, or after the last
      heading.ariaExpanded = String(stage === choice.open);
      heading.classList.toggle("al-journey-told", stage === told);
    }
  }

  return { node, canvas, scroller, headings, show };
}
