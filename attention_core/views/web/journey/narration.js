// The picture in words, from the numbers on screen.
import { isolated } from "../dom.js";
import { fill } from "../shared/words.js";
import { asPercent, headName, keyHeadOf, percentsOf } from "./data.js";

/** What the templates may name. @param {import("./data.js").Journey} journey @param {import("./data.js").Choice} choice @param {number} row @param {number[]} chances */
export function valuesOf(journey, choice, row, chances) {
  /** @param {number} first @param {number} last */
  const range = (first, last) => (first > last ? "" : first === last ? `${first}` : `${first}–${last}`);
  return {
    token: isolated(journey.labels[row]),
    id: journey.ids[row],
    layer: choice.layer,
    head: headName(choice),
    shared: keyHeadOf(journey, choice.head),
    before: range(0, choice.layer - 1),
    after: range(choice.layer + 1, journey.layers - 1),
    answer: isolated(journey.answers[0].label),
    chance: asPercent(chances[0]),
  };
}

/** Where the followed token looks. @param {import("./data.js").Journey} journey @param {import("./data.js").Choice} choice @param {number} row */
export function lookOf(journey, choice, row) {
  const { words, labels } = journey;
  const percents = [...percentsOf(journey, choice, row)];
  const outside = percents.pop() ?? 0;
  const most = Math.max(...percents);
  const tied = labels.filter((_, key) => percents[key] === most);
  const values = { head: headName(choice), token: isolated(labels[row]), key: isolated(tied[0]), count: tied.length };
  if (choice.off.includes(values.head)) return fill(words.is_off, values);
  if (outside > most) return fill(words.looks_outside, { ...values, percent: outside });
  return fill(tied.length > 1 ? words.looks_evenly : words.looks, { ...values, percent: most });
}

/** Every weight of one token, for a screen reader. @param {import("./data.js").Journey} journey @param {import("./data.js").Choice} choice @param {number} row */
export function weightsOf(journey, choice, row) {
  const percents = percentsOf(journey, choice, row);
  const listed = journey.labels.flatMap((label, key) =>
    percents[key] ? [`${isolated(label)} ${percents[key]}%`] : [],
  );
  return fill(journey.words.picture, {
    head: headName(choice),
    token: isolated(journey.labels[row]),
    weights: listed.join(", "),
  });
}
