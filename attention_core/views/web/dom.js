// Small helpers shared by the views. Users' text only ever reaches the page as text nodes.

export function el(tag, className = "", attributes = {}, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

export const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

export function format(value, digits = 4) {
  const isTiny = value !== 0 && Math.abs(value) < 10 ** (1 - digits);
  return (isTiny ? value.toExponential(2) : value.toFixed(digits)).replaceAll("-", "−");
}

// Isolates a label, so that right-to-left text cannot reorder the words around it.
export const isolated = (label) => `\u2068${label}\u2069`;

// A cleared 2D context that draws in CSS pixels at the screen's resolution.
export function context(canvas, width, height) {
  const ratio = window.devicePixelRatio || 1;
  const [w, h] = [Math.round(width * ratio), Math.round(height * ratio)];
  if (canvas.width !== w || canvas.height !== h) {
    Object.assign(canvas, { width: w, height: h });
    Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
  }
  const ctx = canvas.getContext("2d");
  ctx.setTransform(ratio, 0, 0, ratio, 0, 0);
  ctx.clearRect(0, 0, width, height);
  ctx.textBaseline = "middle";
  return ctx;
}

export function imageCanvas(width, height, fill) {
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  const image = new ImageData(width, height);
  fill(new Uint32Array(image.data.buffer));
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

export function rgbCanvas(bytes, width, height) {
  return imageCanvas(width, height, (pixels) => {
    for (let i = 0; i < pixels.length; i++) {
      pixels[i] = bytes[3 * i] | (bytes[3 * i + 1] << 8) | (bytes[3 * i + 2] << 16) | (255 << 24);
    }
  });
}

export function shortened(ctx, label, width) {
  if (ctx.measureText(label).width <= width) return label;
  const characters = [...label].slice(0, 40);
  while (characters.length > 1 && ctx.measureText(`${characters.join("")}…`).width > width) characters.pop();
  return `${characters.join("")}…`;
}

export function pointer(event, node) {
  const box = node.getBoundingClientRect();
  return [event.clientX - box.left, event.clientY - box.top];
}

export function place(node, x, y, width, height) {
  node.style.cssText = `transform:translate(${x}px,${y}px);width:${width}px;height:${height}px`;
}

export function onWidthChange(node, redraw) {
  let width = node.clientWidth;
  const observer = new ResizeObserver(() => {
    if (node.clientWidth === width) return;
    width = node.clientWidth;
    requestAnimationFrame(() => node.isConnected && redraw()); // not at once: redrawing changes the height that is being observed
  });
  observer.observe(node);
  return () => observer.disconnect();
}

export function markPainted(node, shows) {
  node.dataset.ready = "false";
  requestAnimationFrame(() => Object.assign(node.dataset, { shows, ready: "true" }));
}

// A function that runs `draw` at most once a frame, however often it is called.
export function oncePerFrame(draw) {
  let waiting = false;
  return () => {
    if (waiting) return;
    waiting = true;
    requestAnimationFrame(() => {
      waiting = false;
      draw();
    });
  };
}
