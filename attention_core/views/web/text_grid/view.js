// Rows of text to type or paste into. Every edit sends all the rows as they stand, so none can land on another row.
import { el, markPainted } from "../dom.js";
import { fill } from "../shared/words.js";
import "./view.css";

/**
 * @typedef {object} Data
 * @property {string} title
 * @property {{title: string, is_wide: boolean}[]} columns
 * @property {string[][]} rows
 * @property {number} most_drawn rows. Any more are kept, out of sight
 * @property {{cell: string, remove: string}} words
 * @property {string} shows
 */

/** @type {(root: HTMLElement, host: Host) => View<Data>} */
export default (root, host) => {
  root.dataset.view = "text-grid";
  const [heading, list] = [
    el("div", "al-text-row", { "aria-hidden": true }),
    el("div", "al-text-rows", { role: "group" }),
  ];
  root.append(heading, list);
  /** @type {Data} */
  let data;
  /** @type {HTMLTextAreaElement[][]} */
  const fields = [];
  /** @type {HTMLTextAreaElement | null} */
  let typingIn = null;

  /** Rows that were passed over are added, and empty ones at the end are dropped. @param {number} row @param {number} column @param {string[][]} block */
  function write(row, column, block) {
    const { rows, columns } = data;
    for (const [i, texts] of block.entries()) {
      while (rows.length <= row + i) rows.push(columns.map(() => ""));
      rows[row + i] = rows[row + i].map((text, j) => texts[j - column] ?? text);
    }
    while (rows.at(-1)?.every((text) => !text)) rows.pop();
  }

  function send() {
    typingIn = null;
    host.emit({ rows: structuredClone(data.rows) });
    draw();
  }

  /** @param {number} row @param {number} column */
  function createField(row, column) {
    const { title, is_wide } = data.columns[column];
    const label = fill(data.words.cell, { column: title, row: row + 1 });
    const field = el("textarea", is_wide ? "al-wide" : "", {
      rows: 1,
      dir: "auto",
      "aria-label": label,
      placeholder: title,
    });
    const enter = () => {
      if (typingIn !== field) return;
      write(row, column, [[field.value]]);
      send();
    };
    field.oninput = () => {
      typingIn = field;
      draw();
    };
    field.onblur = enter;
    field.onkeydown = (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
      event.preventDefault();
      enter();
      fields[row + 1]?.[column].focus();
      fields[row + 1]?.[column].select();
    };
    field.onpaste = (event) => {
      const text = event.clipboardData?.getData("text").replace(/\r?\n$/, "") ?? "";
      if (!/[\t\n]/.test(text)) return;
      event.preventDefault();
      const block = text.split(/\r?\n/).map((line) => line.split("\t"));
      write(row, column, block);
      send();
    };
    return field;
  }

  /** @param {number} row */
  function addRow(row) {
    const label = fill(data.words.remove, { row: row + 1 });
    const remove = el("button", "", { type: "button", "aria-label": label, title: label }, "×");
    remove.onclick = () => {
      data.rows.splice(row, 1);
      send();
    };
    fields.push(data.columns.map((_, column) => createField(row, column)));
    list.append(el("div", "al-text-row", {}, el("span", "al-muted", {}, String(row + 1)), ...fields[row], remove));
  }

  /** There is always an empty row to go on in. No field is made anew, so the focus stays. */
  function draw() {
    const inUse = fields.findIndex((row) => row.some((field) => field === document.activeElement));
    const count = Math.min(Math.max(data.rows.length, inUse + (typingIn ? 1 : 0)) + 1, data.most_drawn);
    while (fields.length < count) addRow(fields.length);
    while (fields.length > count && fields.pop()) list.lastChild?.remove();
    for (const [i, row] of fields.entries()) {
      for (const [j, field] of row.entries()) {
        const text = data.rows[i]?.[j] ?? "";
        if (field !== typingIn && field.value !== text) field.value = text;
      }
    }
  }

  return {
    update(next) {
      data = structuredClone(next);
      list.ariaLabel = data.title;
      const titles = data.columns.map(({ title, is_wide }) => el("b", is_wide ? "al-wide" : "", {}, title));
      heading.replaceChildren(el("span"), ...titles, el("span"));
      draw();
      markPainted(root, data.shows);
    },
  };
};
