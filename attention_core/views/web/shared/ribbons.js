// Ribbons between the parts, measured from where the page has put them.
import { boxOf } from "./magnified.js";
import { svg } from "./svg.js";

/**
 * @typedef {{node: Element, from?: number, to?: number}} End the share of the node's edge that a ribbon covers
 * @typedef {{source: End, target: End, role: string, paths: string[], isDown: boolean}} Ribbon
 */

/** The `index`-th of `count` equal shares of an edge. @param {Element} node @param {number} index @param {number} count */
export const share = (node, index, count) => ({ node, from: index / count, to: (index + 1) / count });

/** A band from the edge a0..a1 at `start` to the edge b0..b1 at `end`. @param {number[]} edges @param {boolean} isDown */
export function band([start, a0, a1, end, b0, b1], isDown) {
  const middle = (start + end) / 2;
  /** @param {number} along @param {number} across */
  const at = (along, across) => (isDown ? [across, along] : [along, across]).map((value) => value.toFixed(1)).join(",");
  return (
    `M${at(start, a0)}C${at(middle, a0)} ${at(middle, b0)} ${at(end, b0)}` +
    `L${at(end, b1)}C${at(middle, b1)} ${at(middle, a1)} ${at(start, a1)}Z`
  );
}

/** @param {SVGSVGElement} layer @param {Ribbon[]} ribbons */
export function drawRibbons(layer, ribbons) {
  const origin = boxOf(layer);
  /** A ribbon stops at the card that holds its node. @param {End} end @param {boolean} isDown @param {boolean} isSource */
  function edge({ node, from = 0, to = 1 }, isDown, isSource) {
    const [box, card] = [node, node.closest(".al-block") ?? node].map(boxOf);
    const along = isDown ? card[isSource ? "bottom" : "top"] - origin.y : card[isSource ? "right" : "left"] - origin.x;
    const [low, size] = isDown ? [box.x - origin.x, box.width] : [box.y - origin.y, box.height];
    return [along, low + from * size + 0.5, low + to * size - 0.5];
  }
  layer.replaceChildren(
    ...ribbons.map(({ source, target, role, paths, isDown }) =>
      svg("path", {
        class: `al-${role}`,
        d: band([...edge(source, isDown, true), ...edge(target, isDown, false)], isDown),
        "data-paths": paths.join(" "),
      }),
    ),
  );
}
