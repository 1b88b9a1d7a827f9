// One head's attention as a connected picture: the formula, the vectors, every stage, and one cell written out.
import { themeOf } from "../colour.js";
import { el, markPainted, onWidthChange } from "../dom.js";
import { createFormula } from "../shared/formula.js";
import { areEqual, digest, unpacked } from "../shared/numbers.js";
import { createPlane } from "../shared/plane.js";
import { readingOfRow } from "../shared/reading.js";
import * as sheet from "../shared/sheet.js";
import { previewOf } from "../shared/trace.js";
import { fill, quoted } from "../shared/words.js";
import { asAngle, explain, workingNodes } from "../shared/working.js";
import { angleScene, hullScene, plainScene } from "./arrows.js";
import { createFlow } from "./flow.js";
import "./view.css";

/**
 * @typedef {import("../shared/trace.js").Trace} Trace
 * @typedef {import("../shared/formula.js").Step} Step
 * @typedef {{step: Step, row: number, column: number}} Choice
 * @typedef {{trace: Trace, queries: string[], keys: string[], is_self: boolean}} Shown
 * @typedef {object} Data from `TraceFigure.data`
 * @property {Uint8Array} numbers
 * @property {Record<string, number[]>} shapes
 * @property {number[][]} weights
 * @property {number} scale
 * @property {number | null} softcap
 * @property {number | null} sink
 * @property {string[]} queries
 * @property {string[]} keys
 * @property {boolean} is_self
 * @property {Step} step
 * @property {[number, number]} cell
 * @property {Record<string, string[]>} captions
 * @property {Record<"q" | "k" | "v", string> | null} sources
 * @property {boolean} keeps_choice
 * @property {string[] | null} only the stacks to show
 * @property {Record<"step" | "key" | "dimension", string> | null} choice_names
 * @property {Record<string, string> & Words} words
 * @typedef {{formula: Parameters<typeof createFormula>[0]} & Record<"reading" | "working", Record<string, string>>} Words
 */

const ROLES = { q: "query", k: "key", v: "value" };

/** @type {(root: HTMLElement, host: Host) => View<Data>} */
export default (root, host) => {
  root.classList.add("al-trace");
  root.dataset.view = "matrices";
  /** @type {Data} */
  let data;
  /** @type {Shown} Python's numbers */
  let served;
  /** @type {Shown} those, or a preview of an edit that Python has yet to answer */
  let shown;
  /** @type {Choice} */
  let choice;
  /** @type {Choice | null} Python's, held back while it may be older than a drag's */
  let waiting = null;
  /** @type {ReturnType<typeof createFormula>} */
  let formula;
  let numbersDigest = "";

  const plane = createPlane();
  const flow = createFlow(({ table, row, column }) => choose({ step: /** @type {Step} */ (table), row, column }));
  const takeaway = el("p", "al-takeaway", { "aria-live": "polite" });
  const [hint, about, working] = [el("p", "al-small"), el("p", "al-small al-about"), el("dl", "al-working")];
  const vectors = el("div", "al-vectors", {}, plane.node);
  const stages = el("div", "al-stages", {}, flow.node, el("div", "al-written", {}, about, working));

  /** @returns {Record<string, string>} */
  function choiceAsText() {
    const [{ step, row, column }, names] = [choice, data.choice_names];
    if (!names) return { step, row: String(row), column: String(column) };
    return { [names.step]: step, [step === "mix" ? names.dimension : names.key]: String(column) };
  }

  /** @param {Partial<Choice>} change */
  function choose(change) {
    [choice, waiting] = [{ ...choice, ...change }, null];
    paintChoice();
    if (data.keeps_choice) host.commitSoon(choiceAsText());
  }

  /** @type {import("./arrows.js").GripOf} */
  function gripOf(stage, index) {
    const { sources, words } = data;
    if (!sources) return undefined;
    const token = quoted((stage === "q" ? shown.queries : shown.keys)[index]);
    return {
      id: `${sources[stage]}-${index}`,
      label: fill(words[sources.q === sources.k ? "vector" : ROLES[stage]], { token }),
      move(point) {
        // The arithmetic on show is then about the arrow in the hand.
        if (stage !== "v") choice = { ...choice, [stage === "q" ? "row" : "column"]: index };
        waiting = null;
        sheet.preview({ matrix: sources[stage], row: index, column: 0, texts: point.map(String) });
      },
      end: () => void sheet.commit(choiceAsText()),
    };
  }

  /** What the editors hold now, or null if only Python can work it out. @returns {Shown | null} */
  function edited() {
    if (!data.sources) return served;
    const { trace } = served;
    const [q, k, v] = Object.values(data.sources).map((name) => sheet.numbersOf(name));
    if (!q || !k || !v) return sheet.isAhead() ? null : served;
    if (areEqual(q, trace.q) && areEqual(k, trace.k) && areEqual(v, trace.v)) return served;
    // A change of shape changes the mask and the divisor too.
    if (q.length !== trace.q.length || k.length !== trace.k.length || q[0].length !== trace.q[0].length) return null;
    const allowed = trace.logits.map((row) => row.map(Number.isFinite));
    const preview = previewOf(q, k, v, { allowed, scale: trace.scale });
    return preview && { ...served, trace: preview };
  }

  function paintNumbers() {
    shown = edited() ?? (sheet.isAhead() && shown ? shown : served);
    if (waiting && (!choice || !data.sources || !sheet.isAhead())) [choice, waiting] = [waiting, null];
    const { trace, queries, keys } = shown;
    numbersDigest = digest([
      trace.q,
      trace.k,
      trace.v,
      trace.scale,
      trace.logits.map((row) => row.map(Number.isFinite)),
      queries,
      keys,
    ]);
    flow.showNumbers(shown, data.captions, themeOf(root));
    paintChoice();
  }

  function paintChoice() {
    const [{ trace, queries, keys }, { words, sources }, width] = [shown, data, root.clientWidth];
    const { step } = choice;
    const row = Math.min(choice.row, trace.q.length - 1);
    const column = Math.min(choice.column, (step === "mix" ? trace.v[0] : trace.k).length - 1);
    const [isNarrow, isFlat] = [width < 760, (step === "mix" ? trace.v : trace.q)[0].length === 2];
    const side = Math.round(isNarrow ? Math.min(width, 220) : Math.min(0.25 * width, 380));
    const isJustVectors = data.only?.length === 1;

    root.classList.toggle("al-narrow", isNarrow);
    if (data.only) root.dataset.only = data.only.at(-1);
    else delete root.dataset.only;
    formula.show({
      step,
      isScaled: trace.scale !== 1,
      isMasked: trace.logits.some((each) => each.includes(-Infinity)),
    });
    takeaway.textContent = readingOfRow(trace, row, shown, words.reading);
    vectors.hidden = !isFlat;
    if (isFlat && step === "mix") {
      plane.draw({ ...hullScene(shown, row, gripOf, words.output), side, label: words.hull });
    } else if (isFlat && isJustVectors) {
      plane.draw({ ...plainScene(shown, gripOf), side, label: words.arrows });
    } else if (isFlat) {
      const scene = angleScene(shown, { step, row, column }, gripOf, Boolean(sources) && sources?.q === sources?.k);
      plane.draw({ ...scene, side, label: words.angles });
    }
    hint.textContent = sources ? words[isFlat ? "drag" : "no_plane"] : "";
    (isFlat ? vectors : stages).append(hint);
    flow.showChoice(
      shown,
      { step, row, column },
      width - (isFlat && !isNarrow ? side + 24 : 0),
      innerWidth <= 640 ? 46 : 52,
      data.only,
    );

    const names = { query: quoted(queries[row]), key: quoted(keys[column] ?? ""), column: column + 1 };
    about.textContent = fill(step === "mix" ? words.of_dimension : words.of_key, names);
    const angle = !data.only && (step === "score" || step === "scale") ? asAngle(trace.q[row], trace.k[column]) : [];
    working.replaceChildren(...workingNodes([...explain(trace, step, row, column, words.working), ...angle]));
    markPainted(root, `${numbersDigest}-${step}-${row}-${column}`);
  }

  const stopListening = sheet.listen(() => data?.sources && paintNumbers());
  const stopWatching = onWidthChange(root, () => data && paintChoice());
  return {
    update(next) {
      // A read-only picture keeps the visitor's choice for as long as Python asks for the same cell.
      const isNewChoice = !data || next.keeps_choice || `${next.step}${next.cell}` !== `${data.step}${data.cell}`;
      data = next;
      const { scale, softcap, sink, queries, keys, is_self, step, cell } = data;
      const matrices = /** @type {import("../shared/trace.js").Stages} */ (unpacked(data));
      served = { trace: { ...matrices, weights: data.weights, scale, softcap, sink }, queries, keys, is_self };
      if (isNewChoice) waiting = { step, row: cell[0], column: cell[1] };
      if (!formula) {
        formula = createFormula(data.words.formula, (chosen) => choose({ step: chosen }));
        root.append(el("div", "al-top", {}, formula.node, takeaway), el("div", "al-body", {}, vectors, stages));
      }
      paintNumbers();
    },
    destroy() {
      stopListening();
      stopWatching();
    },
  };
};
