// A stage opened in place: its real numbers and its arithmetic, which Python works out.
import { el } from "../dom.js";
import createMatrices from "../matrices/view.js";
import createTrace from "../trace/view.js";

/** @param {Host} host @param {() => void} onClose */
export function createCard(host, onClose) {
  const close = el("button", "al-journey-close", { type: "button" }, "×");
  const [text, tables, working] = [el("p"), el("div", "al"), el("dl", "al-working")];
  const steps = el("div", "al");
  const node = el("section", "al-journey-card", { hidden: true }, close, text, tables, working, steps);
  const trace = createTrace(steps, host);
  const matrices = createMatrices(tables, host);
  /** @type {import("./data.js").Detail | null} */
  let drawn = null;
  close.onclick = onClose;

  /** @param {import("./data.js").Journey} journey @param {import("./data.js").Choice} choice */
  function show({ detail, stages, words, shows, trace_numbers }, { open, layer, head, token }) {
    node.hidden = !open;
    if (!open) return;
    node.ariaLabel = stages[/** @type {import("./data.js").Stage} */ (open)].title;
    close.title = close.ariaLabel = words.close;
    node.ariaBusy = String(detail?.of !== [open, layer, head, token].join());
    const fitting = detail?.of.startsWith(`${open},`) ? detail : null;
    text.textContent = fitting?.text ?? words.working;
    tables.hidden = working.hidden = !fitting?.tables.length;
    steps.hidden = !fitting?.trace;
    if (!fitting || fitting === drawn) return;
    drawn = fitting;
    if (fitting.trace) return trace.update({ ...fitting.trace, numbers: trace_numbers });
    matrices.update({ tables: fitting.tables, selectable: false, shows });
    working.replaceChildren(
      ...fitting.lines.flatMap(({ title, parts }) => [
        el("dt", "", {}, title),
        el("dd", "", {}, ...parts.map(([part, role]) => (role ? el("b", `al-${role}`, {}, part) : part))),
      ]),
    );
  }

  function destroy() {
    matrices.destroy?.();
    trace.destroy?.();
  }

  return { node, show, destroy };
}
