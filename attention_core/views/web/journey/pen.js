// Drawing in (along, across), whichever way the picture runs.
import { context } from "../shared/magnified.js";

/** @typedef {ReturnType<typeof penFor>} Pen */

/** @param {HTMLCanvasElement} canvas @param {import("./layout.js").Layout} layout @param {import("../colour.js").Theme} theme */
export function penFor(canvas, { isDown, length, breadth, pitch }, theme) {
  const ctx = isDown ? context(canvas, breadth, length) : context(canvas, length, breadth);
  const swapAxes = () => isDown && ctx.transform(0, 1, 1, 0, 0, 0);
  swapAxes();
  const paper = theme.weights[0];

  /** @param {string | CanvasGradient} colour @param {number} alpha */
  function fill(colour, alpha = 1) {
    Object.assign(ctx, { fillStyle: colour, globalAlpha: alpha });
    ctx.fill();
  }

  /** @param {string} colour @param {number} width @param {number} alpha */
  function stroke(colour, width, alpha = 1) {
    Object.assign(ctx, { strokeStyle: colour, lineWidth: width, globalAlpha: alpha });
    ctx.stroke();
  }

  /** @param {number} from @param {number} to @param {number} across @param {number} thickness @param {number} radius */
  function box(from, to, across, thickness, radius = 0) {
    ctx.beginPath();
    ctx.roundRect(from, across - thickness / 2, to - from, thickness, radius);
  }

  /** @param {number[]} start along, across and thickness @param {number[]} end */
  function ribbon([a, x, s], [b, y, t]) {
    const middle = (a + b) / 2;
    ctx.beginPath();
    ctx.moveTo(a, x - s / 2);
    ctx.bezierCurveTo(middle, x - s / 2, middle, y - t / 2, b, y - t / 2);
    ctx.lineTo(b, y + t / 2);
    ctx.bezierCurveTo(middle, y + t / 2, middle, x + s / 2, a, x + s / 2);
    ctx.closePath();
  }

  /** @param {number} from @param {number} to @param {string} first @param {string} last */
  function gradient(from, to, first, last) {
    const blend = ctx.createLinearGradient(from, 0, to, 0);
    blend.addColorStop(0, first);
    blend.addColorStop(1, last);
    return blend;
  }

  /** A vector's first numbers. @param {Uint8Array | null} levels @param {number[]} span @param {number} across @param {string} colour @param {number} alpha */
  function strip(levels, [from, to], across, colour, alpha) {
    if (!levels) return;
    const thickness = Math.min(pitch - 4, 22);
    box(from, to, across, thickness, 2);
    fill(paper);
    const step = (to - from) / levels.length;
    for (const [i, level] of levels.entries()) {
      box(from + i * step, from + (i + 1) * step, across, thickness);
      fill(colour, alpha * (0.08 + level / 280));
    }
  }

  /** Centred, and upright unless it is to follow the lanes. @param {string} label @param {number} along @param {number} across */
  function text(label, along, across, { size = 13, weight = 600, colour = theme.ink(0.8), follows = false } = {}) {
    ctx.save();
    ctx.translate(along, across);
    swapAxes();
    if (isDown && follows) ctx.rotate(Math.PI / 2);
    Object.assign(ctx, { font: theme.font(size, weight), textAlign: "center", globalAlpha: 1, lineJoin: "round" });
    Object.assign(ctx, { strokeStyle: paper, lineWidth: 3, fillStyle: colour });
    ctx.strokeText(label, 0, 1);
    ctx.fillText(label, 0, 1);
    ctx.restore();
  }

  return { ctx, paper, fill, stroke, box, ribbon, gradient, strip, text };
}
