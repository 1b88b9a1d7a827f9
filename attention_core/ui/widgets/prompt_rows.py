"""How the rows of a set are put to the model, and one page's prompt as a row of Circuits' grid.

Each set has these choices for itself. Their names are those of one prompt, with the set's name after a dot.
"""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from attention_core import analysis
from attention_core.io import prompts
from attention_core.models.card import Card
from attention_core.models.prompt import Prompt
from attention_core.phrases import phrase, say, say_count
from attention_core.ui import prose
from attention_core.ui.visit import serving, state
from attention_core.ui.visit.calls import Call, call
from attention_core.ui.widgets import controls, conversation
from attention_core.ui.widgets.prompt_input import AUTO, brief

_OF_EVERY_ROW = ("pair", "chat", "turns", "start_token", "first", "part")


def as_a_row(link: Mapping[str, object], row: Mapping[str, object], after: str = "") -> dict[str, object]:
    """Circuits' state. `link` is the prompt as a page's state, and `after` the rows that are there already."""
    rows = prompts.to_text([*prompts.from_text(after), row])
    return _for_set("typed", link) | {"prompts": "typed", "rows": rows}


def copied(source: str, set_name: str) -> dict[str, object]:
    """The state that gives one set the choices of another."""
    chosen, suffix = state.current().chosen, f".{source}"
    return _for_set(set_name, {name.removesuffix(suffix): chosen[name] for name in chosen if name.endswith(suffix)})


def pick(card: Card, picked: Call[pd.DataFrame], set_name: str) -> Call[pd.DataFrame]:
    """Draws its More button, and beside it what is set there. So call it in a row."""
    suffix, stale, options = f".{set_name}", ("position",), dict[str, Any]()
    state.protect(*(name + suffix for name in _OF_EVERY_ROW))
    with controls.folded(say("More")):
        if card.has_chat_template and controls.toggle(f"chat{suffix}", say("Use the chat template"), resets=stale):
            options |= {"chat": True, "earlier": conversation.edit(stale, suffix, Prompt("")) or None}
        if card.causal:
            usual = (
                say("As given in the prompts")
                if "start_token" in serving.answer(picked)
                else say("As the tokenizer does")
            )
            choices = {AUTO: usual, "1": say("Add it"), "0": say("Leave it out")}
            hint = say("A special token that marks the start of a text. Some models work badly without it.")
            start = controls.menu(f"start_token{suffix}", say("Start token"), choices, AUTO, resets=stale, help=hint)
            options["start_token"] = None if start == AUTO else start == "1"
        controls.toggle("reads", say("Show what the model reads"))
    options |= {
        "pair": state.text(f"pair{suffix}") or None,
        "max_tokens": state.integer(f"first{suffix}", 0, 0, 10**6) or None,
        "stretch": _stretch(f"part{suffix}"),
    }
    options = {name: value for name, value in options.items() if value is not None}
    for name, label in _labels(options).items():
        unset = {"icon": ":material/close:", "type": "tertiary", "key": f"unset.{name}"}
        controls.action(prose.literal(label), dict.fromkeys([*stale, name + suffix]), **unset)
    return call(analysis.frame_prompts, picked, **options).run_in("here").named("prompts") if options else picked


def _for_set(set_name: str, values: Mapping[str, object]) -> dict[str, object]:
    messages = [name for name in values if name.startswith(conversation.PREFIXES) and name[-1].isdecimal()]
    return {f"{name}.{set_name}": values.get(name) for name in (*_OF_EVERY_ROW, *messages)}


def _stretch(name: str) -> tuple[int, int] | None:
    def checked(text: str) -> str:
        return text if not text or _ends(text) else ""

    text = state.read(name, "", checked, phrase("some tokens of the answer, such as 0-{count}", count=2))
    return _ends(text) if text else None


def _ends(text: str) -> tuple[int, int]:
    start, stop = map(int, text.split("-"))
    return start, stop


def _labels(options: Mapping[str, Any]) -> dict[str, str]:
    labels = {}
    if "chat" in options:
        labels["chat"] = say("The chat template is on")
    if "earlier" in options:
        labels["turns"] = say_count("{count} earlier message", "{count} earlier messages", len(options["earlier"]))
    if "start_token" in options:
        labels["start_token"] = say("With the start token") if options["start_token"] else say("With no start token")
    if "pair" in options:
        labels["pair"] = say("Second sentence: {text}", text=brief(options["pair"]))
    if "max_tokens" in options:
        labels["first"] = say("Only the first {count:,} tokens are used.", count=options["max_tokens"])
    if "stretch" in options:
        start, stop = options["stretch"]
        labels["part"] = say("Only tokens {first} to {last} of each answer are scored", first=start + 1, last=stop)
    return labels
