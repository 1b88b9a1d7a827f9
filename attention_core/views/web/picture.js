// An image or a spectrogram, lit where the focused query looks.
import { context, el, imageCanvas, pointer, rgbCanvas } from "./dom.js";

export function createPicture(head) {
  const canvas = el("canvas", "", { role: "img", "aria-label": "The input, lit where the selected query looks" });
  const node = el("div", "al-stage", {}, canvas);
  let width, height, image;

  function cellAt(event) {
    const { picture_grid: [rows, columns], first_key: firstKey, is_self: isSelf } = head.data;
    const [x, y] = pointer(event, canvas);
    const [row, column] = [Math.floor((y / height) * rows), Math.floor((x / width) * columns)];
    if (row < 0 || row >= rows || column < 0 || column >= columns) return null;
    const key = firstKey + row * columns + column;
    return isSelf ? { row: key, column: null } : { row: head.pinned?.row ?? 0, column: key };
  }
  canvas.onpointermove = (event) => head.hover(cellAt(event));
  canvas.onpointerleave = () => head.hover(null);
  canvas.onclick = (event) => cellAt(event) && head.pin(cellAt(event));

  return {
    node,
    draw(...size) {
      [width, height] = size;
      image = rgbCanvas(head.data.picture, ...head.data.picture_size);
    },
    drawFocus() {
      const { weights, picture_grid: [rows, columns], first_key: firstKey, is_self: isSelf } = head.data;
      const ctx = context(canvas, width, height);
      ctx.imageSmoothingEnabled = true;
      ctx.drawImage(image, 0, 0, width, height);
      const query = head.focusedRow();
      if (query == null) return;
      const lit = weights.subarray(query * head.m + firstKey, query * head.m + firstKey + rows * columns);
      const brightest = Math.max(...lit) || 1;
      const darkest = rows > 1 ? 235 : 150; // a spectrogram stays readable where it is not lit
      const veil = imageCanvas(columns, rows, (pixels) => {
        lit.forEach((value, i) => (pixels[i] = 0x180c10 | ((darkest * (1 - Math.sqrt(value / brightest))) << 24)));
      });
      ctx.imageSmoothingEnabled = false;
      ctx.drawImage(veil, 0, 0, width, height);
      const [w, h] = [width / columns, height / rows];
      Object.assign(ctx, { strokeStyle: PALETTE.dark.query, lineWidth: 2 });
      if (rows === 1) {
        ctx.beginPath();
        lit.forEach((value, i) => ctx.lineTo((i + 0.5) * w, height - 2 - (value / brightest) * (height - 6)));
        ctx.stroke();
      }
      const patch = query - firstKey;
      if (isSelf && patch >= 0) ctx.strokeRect((patch % columns) * w, Math.floor(patch / columns) * h, w, h);
    },
  };
}
