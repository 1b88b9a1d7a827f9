// The switches of Inspect heads, as plain menus and boxes.
import { el } from "../dom.js";
import { range } from "./maps.js";

/** @import { Saved, State } from "./types.js" */

/** Rollout is saved for one layer alone. @param {Saved} saved @param {State} state @param {string} measure */
export function canShow({ stacks, start }, state, measure) {
  return measure in stacks[state.kind].measures && (measure !== "rollout" || state.layer === start.layer);
}

/** @param {Saved} saved @param {State} state @param {(change: Partial<State>) => void} change */
export function controls(saved, state, change) {
  const [stack, { words }] = [saved.stacks[state.kind], saved];

  /** @param {keyof State} name @param {[unknown, string][]} options values with their labels */
  function menu(name, options) {
    const select = el("select", "", { name }, ...options.map(([, label]) => el("option", "", {}, label)));
    select.ariaLabel = words[name];
    select.selectedIndex = options.findIndex(([value]) => value === state[name]);
    select.onchange = () => change({ [name]: options[select.selectedIndex][0] });
    return options.length > 1 ? el("label", "", {}, words[name], select) : "";
  }
  /** @param {"words" | "hide" | "log"} name */
  function box(name) {
    const input = Object.assign(el("input", "", { type: "checkbox", name }), { checked: state[name] });
    input.onchange = () => change({ [name]: input.checked });
    return el("label", "", {}, input, words[name]);
  }
  /** @param {number} count @returns {[number, string][]} */
  const numbers = (count) => range(count).map((i) => [i, String(i)]);
  /** @template Item @param {Record<string, Item>} items @param {(item: Item) => string} label @returns {[string, string][]} */
  const named = (items, label) => Object.entries(items).map(([name, item]) => [name, label(item)]);

  const kinds = named(saved.stacks, (each) => each.label);
  const measures = named(stack.measures, (each) => each.label).filter(([name]) => canShow(saved, state, name));
  const statistics = named(stack.statistics, (each) => each.value_title ?? "");
  return [
    menu("kind", kinds),
    menu(
      "layer",
      numbers(stack.layers.length).filter(([layer]) => !stack.empty_layers.includes(layer)),
    ),
    menu("head", [...numbers(stack.shape[0]), [null, words.mean]]),
    menu("measure", measures),
    menu("sort", [["none", words.layer], ...statistics]),
    menu("tint", [["none", words.nothing], ...statistics]),
    ...stack.switches.map(box),
    box("log"),
  ];
}
