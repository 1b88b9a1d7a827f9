// Colour scales. PALETTE is written in by Python, so that charts and canvases share one definition.
import { clamp, el, imageCanvas } from "./dom.js";

const ramps = new Map();

export function themeOf(node) {
  const style = getComputedStyle(node);
  const [red, green, blue] = style.color.match(/[\d.]+/g).map(Number);
  const name = red + green + blue > 384 ? "dark" : "light";
  node.dataset.theme = name;
  const ink = (alpha) => `rgba(${red},${green},${blue},${alpha})`;
  return { ...PALETTE[name], name, ink, font: (size, weight = 400) => `${weight} ${size}px ${style.fontFamily}` };
}

// 256 colours, each as CSS, as a packed pixel, and with the text colour that reads best on it.
export function ramp(theme, scheme) {
  const key = theme.name + scheme;
  if (!ramps.has(key)) {
    const stops = theme[scheme].map((hex) => [1, 3, 5].map((i) => parseInt(hex.slice(i, i + 2), 16)));
    const colours = Array.from({ length: 256 }, (_, level) => {
      const at = (level / 255) * (stops.length - 1);
      const low = Math.min(Math.floor(at), stops.length - 2);
      return stops[low].map((from, c) => Math.round(from + (stops[low + 1][c] - from) * (at - low)));
    });
    const linear = (c) => ((c / 255 + 0.055) / 1.055) ** 2.4;
    const isLight = ([r, g, b]) => 0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b) > 0.179;
    ramps.set(key, {
      css: colours.map((rgb) => `rgb(${rgb})`),
      pixel: Uint32Array.from(colours, ([r, g, b]) => r | (g << 8) | (b << 16) | (255 << 24)),
      text: colours.map((rgb) => (isLight(rgb) ? "#000" : "#fff")),
      gradient: `linear-gradient(90deg,${theme[scheme]})`,
    });
  }
  return ramps.get(key);
}

// From a value to a level, 0 to 255. `scale` is { scheme, low, high, log }.
export function leveller({ low, high, log }) {
  const stretch = log ? Math.log : (value) => value;
  const [from, span] = [stretch(low), stretch(high) - stretch(low) || 1];
  return (value) => Math.round(255 * clamp((stretch(Math.max(value, low)) - from) / span, 0, 1));
}

export function legend(theme, scale, title) {
  const bar = el("span", "al-ramp");
  bar.style.background = ramp(theme, scale.scheme).gradient;
  const end = (value) => String(Number(value.toPrecision(3))).replace("-", "−");
  return el("span", "al-legend", {}, title, el("span", "", {}, end(scale.low)), bar, end(scale.high));
}

// Masked cells are striped, so that they never look like small ones.
export function stripes(ctx, theme) {
  const shade = theme.name === "dark" ? 0x38ffffff : 0x30000000;
  const tile = imageCanvas(6, 6, (pixels) => {
    for (let i = 0; i < 6; i++) pixels[i * 6 + (5 - i)] = shade;
  });
  return ctx.createPattern(tile, "repeat");
}
