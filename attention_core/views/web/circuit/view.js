// A circuit as a graph: buttons for the heads, over ribbons for the paths. Pointing at a head picks out its paths.
import "./view.css";
import { ARROWS, clamp, el, markPainted, onWidthChange } from "../dom.js";
import { svg } from "../shared/svg.js";
import { fill } from "../shared/words.js";

/**
 * @typedef {{id: string, label: string, name: string, x: number, row: number, is_ghost: boolean}} Node
 * @typedef {{sender: string, receiver: string, site: string, sign: string, strength: number, reading: string}} Link
 * @typedef {object} Data
 * @property {string} title
 * @property {Node[]} nodes
 * @property {Link[]} links
 * @property {string[]} rows
 * @property {string | null} selected
 * @property {Record<string, string>} signs
 * @property {Record<string, string>} sites
 * @property {[string, string][]} groups
 * @property {Record<"head" | "ghost" | "hint", string>} words
 * @property {string} shows
 */

const [GUTTER, HEIGHT, THICKEST] = [56, 400, 11];
const LEAST_SLOT = 50; // a crowded layer scrolls sideways rather than overlap
const ROOM_FOR_A_NAME = 150;
/** @type {Record<string, number>} */
const PORTS = { query: -12, key: 0, value: 12 };

/** @param {HTMLElement} root @param {Host} host @returns {View<Data>} */
export default function createCircuit(root, host) {
  root.dataset.view = "circuit";
  const stage = el("div", "al-circuit", { role: "group" });
  const readout = el("div", "al-circuit-reading", { "aria-live": "polite" });
  const footer = el("div", "al-footer");
  root.append(el("div", "al-circuit-scroll", {}, stage), footer, readout);
  /** @type {Data} */
  let data;
  /** @type {Map<string, HTMLElement>} */
  let boxes = new Map();
  /** @type {SVGElement[]} */
  let ribbons = [];

  /** @param {string} id */
  const linksOf = (id) => data.links.filter((link) => link.sender === id || link.receiver === id).reverse();

  /** @param {string | null} pointed */
  function pickOut(pointed) {
    const own = pointed ? linksOf(pointed) : data.links;
    const near = new Set([pointed, ...own.flatMap((link) => [link.sender, link.receiver])]);
    for (const [index, link] of data.links.entries()) ribbons[index].classList.toggle("al-far", !own.includes(link));
    for (const [id, box] of boxes) {
      box.classList.toggle("al-far", pointed !== null && !near.has(id));
      if (box.tagName === "BUTTON") box.ariaPressed = String(id === data.selected);
    }
    const told = pointed ?? data.selected;
    const readings = told ? linksOf(told).map((link) => el("span", "", {}, link.reading)) : [];
    readout.replaceChildren(...(readings.length ? readings : [data.words.hint]));
  }

  /** @param {Node} node @param {boolean} showsName */
  function boxFor(node, showsName) {
    if (!node.row) return el("span", "al-circuit-node al-circuit-answer", {}, node.label);
    const title = fill(node.is_ghost ? data.words.ghost : data.words.head, { head: node.label });
    const label = [title, node.name].filter(Boolean).join(", ");
    const look = `al-circuit-node${node.is_ghost ? " al-circuit-ghost" : ""}`;
    const button = el(
      "button",
      look,
      { type: "button", "aria-label": label, title: label, value: node.id },
      node.label,
    );
    if (node.name && showsName) button.append(el("bdi", "", {}, node.name));
    button.onpointerenter = button.onfocus = () => pickOut(node.id);
    button.onpointerleave = button.onblur = () => pickOut(null);
    button.onclick = () => {
      data.selected = node.id;
      pickOut(node.id);
      host.emit({ head: node.id });
    };
    button.onkeydown = (event) => {
      if (!(event.key in ARROWS)) return;
      event.preventDefault();
      boxes.get(neighbour(data.nodes, node, ARROWS[event.key]).id)?.focus();
    };
    return button;
  }

  function draw() {
    if (!root.clientWidth) return;
    const focused = [...boxes].find(([, box]) => box === document.activeElement)?.[0];
    const counts = data.rows.map((_, row) => data.nodes.filter((node) => node.row === row).length);
    const width = Math.max(root.clientWidth - GUTTER, LEAST_SLOT * Math.max(...counts));
    const pitch = clamp(HEIGHT / data.rows.length, 38, 104);
    const sheet = svg("svg", { "aria-hidden": "true" });
    const bands = data.rows.map((label) => el("div", "al-circuit-layer", {}, label));
    for (const band of bands) band.style.height = `${pitch}px`;
    boxes = new Map(
      data.nodes.map((node) => {
        const box = boxFor(node, width / Math.max(counts[node.row], 3) >= ROOM_FOR_A_NAME);
        box.style.cssText = `left:${GUTTER + node.x * width}px;top:${(node.row + 0.5) * pitch}px`;
        return [node.id, box];
      }),
    );
    stage.ariaLabel = data.title;
    stage.style.width = `${GUTTER + width}px`;
    stage.replaceChildren(...bands, sheet, ...boxes.values());
    ribbons = data.links.map((link) => ribbon(link, boxes));
    sheet.append(...ribbons);
    footer.replaceChildren(
      ...Object.entries(data.signs).map(([sign, title]) => el("span", `al-circuit-key al-circuit-${sign}`, {}, title)),
      ...Object.entries(data.sites).map(([site, title]) => el("span", `al-${site}`, {}, `● ${title}`)),
      ...data.groups.map(([name, heads]) => el("span", "", {}, el("b", "", {}, el("bdi", "", {}, name)), ` ${heads}`)),
    );
    pickOut(null);
    if (focused) boxes.get(focused)?.focus({ preventScroll: true });
    markPainted(root, data.shows);
  }

  return {
    update(next) {
      data = next;
      draw();
    },
    destroy: onWidthChange(root, () => data && draw()),
  };
}

/** From the top of the sender to a port under the receiver. @param {Link} link @param {Map<string, HTMLElement>} boxes */
function ribbon(link, boxes) {
  const [from, to] = /** @type {HTMLElement[]} */ ([boxes.get(link.sender), boxes.get(link.receiver)]);
  const [x1, y1] = [from.offsetLeft, from.offsetTop - from.offsetHeight / 2];
  const port = PORTS[link.site] ?? clamp((x1 - to.offsetLeft) / 6, -32, 32);
  const [x2, y2] = [to.offsetLeft + port, to.offsetTop + to.offsetHeight / 2];
  const d = `M${x1} ${y1}C${x1} ${(y1 + y2) / 2} ${x2} ${(y1 + y2) / 2} ${x2} ${y2}`;
  const look = { "stroke-width": 0.8 + THICKEST * link.strength, opacity: Math.min(0.3 + link.strength, 0.85) };
  const group = svg("g", { class: `al-circuit-${link.sign}` }, svg("path", { d, ...look }));
  if (link.site) group.append(svg("circle", { class: `al-${link.site}`, cx: x2, cy: y2 + 2, r: 5 }));
  return group;
}

/** The next head in the row, or the nearest in the next row. @param {Node[]} nodes @param {Node} node @param {number[]} step */
function neighbour(nodes, node, [down, right]) {
  const isAhead = (/** @type {Node} */ other) => down || Math.sign(other.x - node.x) === right;
  const choices = nodes.filter((other) => other.row && other.row === node.row + down && isAhead(other));
  return choices.sort((a, b) => Math.abs(a.x - node.x) - Math.abs(b.x - node.x))[0] ?? node;
}
