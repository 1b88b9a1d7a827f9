// The fields of one matrix. Column -1 holds the names of the tokens.
import { el } from "../dom.js";
import * as sheet from "../shared/sheet.js";
import { fill } from "../shared/words.js";

const SEVERAL_NUMBERS = /[\t\n[;]|\d,?\s+[-+−\d.]|,.*,/;

/** @param {string} text */
const brief = (text) => (/^-?\d+\.\d{4,}$/.test(text) && Math.abs(+text) >= 5e-4 ? Number(text).toFixed(3) : text);
/** @param {HTMLElement} input */
const placeOf = ({ dataset }) => ({ row: Number(dataset.row), column: Number(dataset.column) });

/** @param {Record<string, string>} words @param {number} limit */
export function createGrid(words, limit) {
  const node = el("div", "al-grid");
  /** @type {import("../shared/sheet.js").Editable} */
  let matrix;
  /** @type {HTMLInputElement[][]} each row's name, if it has one, and then its cells */
  let inputs = [];
  let [shape, isBuilding] = ["", false];

  /** @param {HTMLInputElement} input */
  function storedIn(input) {
    const { row, column } = placeOf(input);
    return (column < 0 ? sheet.namesOf(matrix.name)?.[row] : matrix.cells[row]?.[column]) ?? "";
  }
  /** @param {number} row @param {number} column */
  const inputAt = (row, column) => inputs[row]?.find((input) => placeOf(input).column === column);

  /** @param {HTMLInputElement} input */
  function commit(input) {
    if (!input.dataset.typing) return;
    delete input.dataset.typing;
    const { row, column } = placeOf(input);
    if (column >= 0) sheet.commit();
    else if (sheet.isAhead() || input.value !== storedIn(input)) sheet.rename(matrix, row, [input.value]);
  }

  /** @param {HTMLInputElement} input */
  function dropTyping(input) {
    delete input.dataset.typing;
    sheet.preview(null);
  }

  /**
   * @template {keyof HTMLElementEventMap} Type
   * @param {Type} type @param {(input: HTMLInputElement, event: HTMLElementEventMap[Type]) => void} handle
   */
  function on(type, handle) {
    node.addEventListener(type, (event) => {
      if (event.target instanceof HTMLInputElement && !isBuilding) handle(event.target, event);
    });
  }
  on("input", (input) => {
    input.dataset.typing = "true";
    if (placeOf(input).column >= 0) sheet.preview({ matrix: matrix.name, ...placeOf(input), texts: [input.value] });
  });
  on("focusin", (input) => {
    if (input.dataset.typing) return;
    input.value = storedIn(input);
    input.select();
  });
  on("focusout", (input) => {
    commit(input);
    if (placeOf(input).column >= 0) input.value = brief(storedIn(input));
  });
  on("keydown", (input, event) => {
    if (event.isComposing || event.keyCode === 229) return; // the second is Safari's Enter that confirms Japanese
    if (event.key === "Escape") return dropTyping(input);
    const down = { Enter: 0, ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (down === undefined) return;
    event.preventDefault();
    commit(input);
    inputAt(placeOf(input).row + down, placeOf(input).column)?.focus();
    if (!down) input.select();
  });
  on("paste", (input, event) => {
    const text = event.clipboardData?.getData("text") ?? "";
    const { row, column } = placeOf(input);
    if (!(column < 0 ? /[\t\n]/ : SEVERAL_NUMBERS).test(text.trim())) return;
    event.preventDefault();
    dropTyping(input);
    const lines = text.trim().split(/\r?\n/);
    if (column < 0 && !/[\t ,;]\s*[-−]?\.?\d/.test(text)) sheet.rename(matrix, row, lines);
    else sheet.send({ act: "paste", matrix: matrix.name, row, column: Math.max(column, 0), text });
  });

  /** @param {0 | 1} side @param {"tokens" | "dimensions"} noun @param {number} size */
  function stepper(side, noun, size) {
    const [less, more] = [-1, 1].map((change) => {
      const label = fill(words[`${change < 0 ? "remove" : "add"}_${noun}`], { matrix: matrix.title });
      const button = el("button", "", { type: "button", "aria-label": label }, change < 0 ? "−" : "+");
      button.disabled = size + change < 1 || size + change > limit;
      button.onclick = () => sheet.resize(matrix, side, change);
      return button;
    });
    return el("span", "al-stepper", {}, less, words[noun], more);
  }

  function build() {
    const { title, cells } = matrix;
    const hasNames = Boolean(sheet.namesOf(matrix.name));
    const focused = node.contains(document.activeElement) ? /** @type {HTMLElement} */ (document.activeElement) : null;
    /** The field in use is kept, with whatever is half typed in it. @param {number} row @param {number} column */
    function field(row, column) {
      const label = fill(column < 0 ? words.name : words.cell, { matrix: title, row: row + 1, column: column + 1 });
      if (focused instanceof HTMLInputElement && focused.ariaLabel === label) return focused;
      return el("input", "", {
        "data-row": row,
        "data-column": column,
        "aria-label": label,
        maxlength: 40,
        dir: "auto",
      });
    }
    isBuilding = true; // moving a field blurs it
    inputs = cells.map((texts, i) => [...(hasNames ? [field(i, -1)] : []), ...texts.map((_, j) => field(i, j))]);
    const rows = inputs.map((fields, i) => {
      const name = el("th", "", { scope: "row" }, hasNames ? fields[0] : String(i + 1));
      return el("tr", "", {}, name, ...fields.slice(+hasNames).map((input) => el("td", "", {}, input)));
    });
    const tokens = hasNames ? stepper(0, "tokens", cells.length) : "";
    const dimensions = matrix.columns === matrix.rows ? "" : stepper(1, "dimensions", cells[0].length);
    const note = el("span", "al-muted", {}, matrix.note);
    node.replaceChildren(
      el("div", "al-caption", {}, el("b", `al-${matrix.role}`, {}, title), " ", note),
      el("div", "al-scroll", {}, el("table", "", { "aria-label": title }, el("tbody", "", {}, ...rows))),
      el("div", "al-steppers", {}, tokens, dimensions),
    );
    const again = [...node.querySelectorAll("input, button")].find((each) => each.ariaLabel === focused?.ariaLabel);
    if (again instanceof HTMLElement) again.focus();
    isBuilding = false;
    if (focused?.dataset.typing && !again) queueMicrotask(() => commit(/** @type {HTMLInputElement} */ (focused)));
  }

  /** @param {import("../shared/sheet.js").Editable} next */
  function show(next) {
    matrix = next;
    const [cells, names] = [sheet.cellsOf(matrix), sheet.namesOf(matrix.name)];
    if (shape !== `${cells.length},${cells[0].length}`) build();
    shape = `${cells.length},${cells[0].length}`;
    for (const [row, fields] of inputs.entries()) {
      for (const [index, input] of fields.entries()) {
        const column = names ? index - 1 : index;
        const [typed, isFocused] = [cells[row][column] ?? names?.[row], input === document.activeElement];
        const text = column < 0 || isFocused ? typed : brief(typed);
        if (input.value !== text && !input.dataset.typing) {
          input.value = text;
          if (isFocused) input.select(); // so that the next key replaces it, as it would have replaced the old text
        }
        const invalid = matrix.invalid?.[0] === row && matrix.invalid[1] === column ? "true" : null;
        if (input.ariaInvalid !== invalid) input.ariaInvalid = invalid;
      }
    }
  }
  return { node, show };
}
