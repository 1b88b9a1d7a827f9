// A class's marks: how each question went, beside a table of students by questions.
import { el, markPainted } from "../dom.js";
import "./view.css";

/**
 * @typedef {"right" | "wrong" | "unanswered" | "unchecked"} Verdict
 * @typedef {{label: string, text: string, share: number | null, lines: string[]}} Question
 * @typedef {object} Data
 * @property {Question[]} questions
 * @property {{name: string, total: string, cells: [Verdict, string, string][]}[]} students
 * @property {{student: string, total: string, table: string, expected: string, verdicts: Record<Verdict, string>}} words
 * @property {string} shows
 */

const SIGNS = { right: "✓", wrong: "✗", unanswered: "–", unchecked: "?" };
/** @param {string} words */
const text = (words) => el("bdi", "", {}, words);

/** @param {HTMLElement} root @returns {View<Data>} */
export default function (root) {
  root.classList.add("al-marks");
  root.dataset.view = "marks";
  return {
    update(data) {
      root.replaceChildren(el("ul", "al-marks-questions", {}, ...data.questions.map(summary)), table(data));
      markPainted(root, data.shows);
    },
  };
}

/** @param {Question} question */
function summary({ label, text: words, share, lines }) {
  const bar = el("b", "al-marks-share", {}, share === null ? "?" : `${Math.round(100 * share)}%`);
  bar.style.setProperty("--al-share", `${100 * (share ?? 0)}%`);
  const heading = el("p", "al-marks-question", {}, el("b", "", {}, label), " ", text(words));
  return el("li", "", {}, heading, bar, ...lines.map((line) => el("p", "", {}, line)));
}

/** @param {Data} data */
function table({ questions, students, words }) {
  /** @param {[Verdict, string, string]} cell */
  function mark([verdict, given, right]) {
    const sign = el("span", "", { role: "img", "aria-label": words.verdicts[verdict] }, SIGNS[verdict]);
    const expected = verdict === "wrong" && right ? [el("small", "", {}, `${words.expected}: `, text(right))] : [];
    return el("td", `al-marks-${verdict}`, { title: words.verdicts[verdict] }, sign, " ", text(given), ...expected);
  }
  const headings = [words.student, words.total, ...questions.map(({ label }) => label)];
  const head = el("tr", "", {}, ...headings.map((heading) => el("th", "", { scope: "col" }, heading)));
  const rows = students.map(({ name, total, cells }) =>
    el("tr", "", {}, el("th", "", { scope: "row" }, text(name)), el("td", "", {}, total), ...cells.map(mark)),
  );
  const whole = el("table", "", {}, el("thead", "", {}, head), el("tbody", "", {}, ...rows));
  return el("div", "al-marks-students", { role: "region", tabindex: 0, "aria-label": words.table }, whole);
}
