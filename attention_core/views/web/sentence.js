// The text itself, with each key shaded by the weight that the focused query gives it.
import { ARROWS, el } from "./dom.js";

export function createSentence(head) {
  const node = el("div", "al-sentences");
  let queries = [];
  let keys = [];
  let built, shadedRow, revealed;

  const rowOf = ({ target }) => queries.indexOf(target.closest("button"));
  node.onpointerover = (event) => rowOf(event) >= 0 && head.hover({ row: rowOf(event), column: null });
  node.onpointerleave = () => head.hover(null);
  node.onclick = (event) => rowOf(event) >= 0 && head.pin({ row: rowOf(event), column: null });
  node.onkeydown = (event) => {
    if (!(event.key in ARROWS) || rowOf(event) < 0) return;
    event.preventDefault();
    const row = rowOf(event) + ARROWS[event.key][0] + ARROWS[event.key][1];
    queries[row]?.focus();
    if (queries[row]) head.hover({ row, column: null });
  };

  function strip(axis, tag, count, name) {
    const tokens = axis.labels.slice(0, count).map((label, i) => {
      const classes = `al-token ${axis.spaced[i] ? "al-spaced" : ""} ${i === axis.boundary ? "al-boundary" : ""}`;
      return el(tag, classes, tag === "button" ? { type: "button", tabindex: -1 } : {}, label);
    });
    const attributes = { role: "group", "aria-label": name, ...(tag === "span" && { tabindex: 0 }) };
    node.append(el("div", "al-sentence", attributes, ...tokens));
    return tokens;
  }

  return {
    node,
    draw() {
      const { rows, columns, is_self: isSelf, picture_grid: grid, first_key: firstKey } = head.data;
      shadedRow = undefined;
      if (!head.data.sentence) return;
      const key = JSON.stringify([rows, columns, grid]);
      if (key === built) return;
      built = key;
      node.replaceChildren();
      // Patches and frames are on the picture, so only the tokens before them are listed.
      const count = grid && isSelf ? firstKey : head.n;
      queries = count ? strip(rows, "button", count, "Queries") : [];
      keys = isSelf ? queries : grid ? [] : strip(columns, "span", head.m, "Keys");
    },
    drawFocus() {
      const row = head.focusedRow();
      if (row === shadedRow) return;
      shadedRow = row;
      keys.forEach((token, column) => {
        const value = row == null ? NaN : head.data.weights[row * head.m + column];
        const level = Number.isNaN(value) ? -1 : head.level(value);
        if (token.level === level + head.theme.name) return;
        token.level = level + head.theme.name;
        token.style.cssText = level < 0 ? "" : `background:${head.colours.css[level]};color:${head.colours.text[level]}`;
      });
      for (const token of node.querySelectorAll(".al-focused, button[tabindex='0']")) {
        token.classList.remove("al-focused");
        token.tabIndex = -1;
      }
      queries[row]?.classList.add("al-focused");
      if (!head.hovered && queries[row] && head.pinned !== revealed) reveal(queries[row]);
      revealed = head.pinned;
      if (queries.length) (queries[row] ?? queries[0]).tabIndex = 0;
    },
  };
}

// Scroll a long sentence to this token. scrollIntoView would move the page as well.
function reveal(token) {
  const [own, frame] = [token, token.parentElement].map((each) => each.getBoundingClientRect());
  if (own.top < frame.top || own.bottom > frame.bottom) token.parentElement.scrollTop += own.top - frame.top - 33;
}
