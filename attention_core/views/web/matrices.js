// Small matrices with their numbers written in, side by side. Cells can be selected by mouse or keyboard.
import { leveller, ramp, themeOf } from "./colour.js";
import { ARROWS, el, markPainted } from "./dom.js";

export function createMatrices(root, emit) {
  root.classList.add("al-matrices");
  root.dataset.view = "matrices";

  function choose(cell) {
    for (const other of root.querySelectorAll("[aria-selected=true]")) other.ariaSelected = "false";
    cell.ariaSelected = "true";
    emit({ table: cell.closest("table").dataset.id, row: +cell.dataset.row, column: +cell.dataset.column });
  }
  const cellAt = (table, row, column) => table?.querySelector(`[data-row="${row}"][data-column="${column}"]`);

  root.onclick = ({ target }) => target.matches("[role=gridcell]") && choose(target);
  root.onkeydown = (event) => {
    const { target, key } = event;
    if (!target.matches("[role=gridcell]") || !(key in ARROWS || key === "Enter" || key === " ")) return;
    event.preventDefault();
    if (!(key in ARROWS)) return choose(target);
    const [down, right] = ARROWS[key];
    cellAt(target.closest("table"), +target.dataset.row + down, +target.dataset.column + right)?.focus();
  };

  return {
    update({ tables, selectable, shows, masked }) {
      const theme = themeOf(root);
      const focused = root.contains(document.activeElement) ? document.activeElement : null;
      const focusedTable = focused?.closest("table")?.dataset.id;
      root.replaceChildren(...tables.map((table) => matrixFigure(table, theme, selectable, masked)));
      if (focusedTable) {
        const table = [...root.querySelectorAll("table")].find((each) => each.dataset.id === focusedTable);
        cellAt(table, focused.dataset.row, focused.dataset.column)?.focus();
      }
      markPainted(root, shows);
    },
  };
}

function matrixFigure(table, theme, selectable, masked) {
  const colours = ramp(theme, table.scale.scheme);
  const level = leveller(table.scale);
  const marked = new Set(table.marked.map(String));
  const [tabRow, tabColumn] = table.selected ?? [0, 0];
  const heading = (label, role, scope) =>
    el("th", `al-${role}`, { scope, title: label }, el("bdi", "", {}, label));

  const rows = table.cells.map((texts, row) => {
    const cells = texts.map((text, column) => {
      const value = table.values[row][column];
      const cell = el("td", value === null ? "al-masked" : "", { title: value ?? masked }, text);
      if (value !== null) {
        cell.style.cssText = `background:${colours.css[level(value)]};color:${colours.text[level(value)]}`;
      }
      if (marked.has(`${row},${column}`)) cell.classList.add("al-marked");
      const isAnchor = row === tabRow && column === tabColumn;
      if (isAnchor && table.selected) cell.classList.toggle("al-selected", !selectable);
      if (selectable) {
        Object.assign(cell, { role: "gridcell", tabIndex: isAnchor ? 0 : -1 });
        cell.ariaSelected = String(isAnchor && Boolean(table.selected));
        Object.assign(cell.dataset, { row, column });
      }
      return cell;
    });
    return el("tr", "", {}, heading(table.rows[row], table.row_role, "row"), ...cells);
  });
  const columns = table.columns.map((label) => heading(label, table.column_role, "col"));
  const head = el("thead", "", {}, el("tr", "", {}, el("td"), ...columns));
  const attributes = { "data-id": table.id, "aria-label": table.title, ...(selectable && { role: "grid" }) };
  const grid = el("table", table.compact ? "al-compact" : "", attributes, head, el("tbody", "", {}, ...rows));
  const title = el("b", `al-${table.role}`, {}, table.title);
  const caption = el("figcaption", "", {}, title, " ", el("span", "al-muted", {}, table.note));
  const scroller = el("div", "al-scroll", selectable ? {} : { tabindex: 0 }, grid);
  return el("figure", table.active ? "al-active" : "", {}, caption, scroller);
}
