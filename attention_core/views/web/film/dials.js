// Pairs of dimensions as clock hands.
import { el } from "../dom.js";
import { svg } from "../shared/svg.js";

/** @typedef {{id: string, title: string, hands: Record<string, number>, captions: string[]}} Dials */

const [RADIUS, WEDGE] = [44, 0.7];

export function createDials() {
  const caption = el("figcaption");
  const faces = el("div");
  const node = el("figure", "al-film-dials", {}, caption, faces);

  /** @param {Dials} part @param {import("./view.js").Scene} scene */
  function show({ id, title, hands, captions }, { numbers }) {
    caption.replaceChildren(el("b", "", {}, title));
    node.dataset.id = id;
    node.dataset.hands = String(Object.keys(hands).length);
    const dials = captions.map((text, dial) => {
      const tips = Object.entries(hands).map(([role, start]) => ({
        role,
        x: RADIUS * numbers[start + 2 * dial],
        y: -RADIUS * numbers[start + 2 * dial + 1],
      }));
      const face = svg("svg", { viewBox: "-50 -50 100 100", "aria-hidden": "true" });
      face.append(svg("circle", { class: "al-film-face", r: RADIUS }));
      if (tips.length === 2) face.append(wedge(tips[0], tips[1]));
      for (const { role, x, y } of tips) {
        face.append(
          svg(
            "g",
            { class: `al-${role}` },
            svg("path", { d: `M0 0L${x} ${y}` }),
            svg("circle", { cx: x, cy: y, r: 5 }),
          ),
        );
      }
      return el("div", "", {}, face, text);
    });
    faces.replaceChildren(...dials);
  }

  return { node, show };
}

/** The smaller angle between two hands. @param {{x: number, y: number}} a @param {{x: number, y: number}} b */
function wedge(a, b) {
  const isClockwise = Number(a.x * b.y - a.y * b.x > 0);
  const arc = `A${RADIUS} ${RADIUS} 0 0 ${isClockwise} ${b.x} ${b.y}`;
  return svg("path", { class: "al-film-wedge", d: `M0 0L${a.x} ${a.y}${arc}Z`, transform: `scale(${WEDGE})` });
}
