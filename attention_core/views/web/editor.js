// A matrix to type or paste into. Cells stay text here: Python reads them, and names any that it cannot.
import { themeOf } from "./colour.js";
import { el, markPainted } from "./dom.js";

const ECHO_PATIENCE_MS = 3000;

export function createEditor(root, emit) {
  root.classList.add("al-editor");
  root.dataset.view = "editor";
  let data = null;
  let shape = "";
  let sentAt = 0;

  // Every event carries the whole matrix, so that an edit survives a rerun that was cut short.
  function send(extra = {}) {
    sentAt = Date.now();
    emit({ cells: data.cells, rows: data.rows, stamp: sentAt, ...extra });
  }
  const inputAt = (row, column) => root.querySelector(`input[data-row="${row}"][data-column="${column}"]`);
  const typedIn = ({ dataset: { row, column } }) => (column < 0 ? data.rows[row] : data.cells[row][column]);
  const brief = (text) => (/^-?\d+\.\d{4,}$/.test(text) ? Number(text).toFixed(3) : text);

  function commit(input) {
    const { row, column } = input.dataset;
    delete input.dataset.typing;
    if (input.value === typedIn(input)) return;
    if (column < 0) data.rows[row] = input.value;
    else data.cells[row][column] = input.value;
    send();
  }

  const onInput = (type, handle) =>
    root.addEventListener(type, (event) => event.target.matches("input") && handle(event.target, event));
  onInput("input", (input) => (input.dataset.typing = "true"));
  onInput("focusin", (input) => {
    if (input.dataset.typing) return;
    input.value = typedIn(input);
    input.select();
  });
  onInput("focusout", (input) => {
    if (input.dataset.typing) commit(input);
    if (input.dataset.column >= 0 && data.cells[input.dataset.row]) input.value = brief(typedIn(input) ?? "");
  });
  onInput("keydown", (input, event) => {
    const step = { Enter: 0, ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step === undefined || event.isComposing) return;
    event.preventDefault();
    commit(input);
    inputAt(+input.dataset.row + step, input.dataset.column)?.focus();
    if (!step) input.select();
  });
  onInput("paste", (input, event) => {
    const text = event.clipboardData.getData("text");
    const isMatrix = input.dataset.column < 0 ? /[\t\n]/ : /[\t\n[;]|\d,?\s+[-+\d.]|,.*,/;
    if (!isMatrix.test(text.trim())) return;
    event.preventDefault();
    delete input.dataset.typing;
    send({ paste: text });
  });

  function build() {
    const field = (row, column, label) =>
      el("input", "", { "data-row": row, "data-column": column, "aria-label": label, maxlength: 40, dir: "auto" });
    const rows = data.cells.map((cells, row) => {
      const name = data.row_noun === "token" ? field(row, -1, `${data.title}: name of token ${row + 1}`) : data.rows[row];
      const inputs = cells.map((_, column) => field(row, column, `${data.title} row ${row + 1} column ${column + 1}`));
      return el("tr", "", {}, el("th", "", { scope: "row" }, name), ...inputs.map((input) => el("td", "", {}, input)));
    });
    const stepper = (axis, noun, size) => {
      const button = (change, sign, verb) => {
        const node = el("button", "", { type: "button", "aria-label": `${verb} a ${noun} (${data.title})` }, sign);
        node.disabled = size + change < 1 || size + change > data.limit;
        node.onclick = () => send({ [axis]: change });
        return node;
      };
      return noun ? el("span", "al-stepper", {}, button(-1, "−", "Remove"), `${noun}s`, button(1, "+", "Add")) : "";
    };
    const title = el("b", `al-${data.role}`, {}, data.title);
    const focusedLabel = root.contains(document.activeElement) && document.activeElement.ariaLabel;
    root.replaceChildren(
      el("div", "al-caption", {}, title, " ", el("span", "al-muted", {}, data.note)),
      el("div", "al-scroll", {}, el("table", "", { "aria-label": data.title }, el("tbody", "", {}, ...rows))),
      el("div", "al-steppers", {},
        stepper("addRows", data.row_noun === "token" ? "token" : "", data.cells.length),
        stepper("addColumns", data.column_noun, data.cells[0].length)),
    );
    [...root.querySelectorAll("[aria-label]")].find((node) => node.ariaLabel === focusedLabel)?.focus();
  }

  return {
    update(next) {
      themeOf(root);
      const isBehind = next.stamp < sentAt && Date.now() - sentAt < ECHO_PATIENCE_MS;
      if (isBehind) return;
      data = next;
      const nextShape = String([data.cells.map((row) => row.length), data.title, data.note]);
      if (shape !== nextShape) build();
      shape = nextShape;
      for (const input of root.querySelectorAll("input:not([data-typing])")) {
        const isWhole = input === document.activeElement || input.dataset.column < 0;
        const text = isWhole ? typedIn(input) : brief(typedIn(input));
        if (input.value !== text) input.value = text;
        input.ariaInvalid = String(String(data.invalid) === `${input.dataset.row},${input.dataset.column}`);
      }
      markPainted(root, data.shows);
    },
  };
}
