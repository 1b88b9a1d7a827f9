"""Testing a map of a picture: block a region and read the new answer, and set attention beside blocking."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import streamlit as st

from attention_core import analysis
from attention_core.analysis.pictures.blocking import ANSWER_TOKENS, picture_of
from attention_core.arrays import Bools
from attention_core.errors import InputError
from attention_core.figures.blocked_regions import BlockedRegions
from attention_core.figures.word_effects import Shading
from attention_core.phrases import phrase, say
from attention_core.text.numbers import number
from attention_core.text.picture import as_region, even_regions
from attention_core.ui import prose
from attention_core.ui.visit import serving, state
from attention_core.ui.visit.calls import Call, call
from attention_core.ui.widgets import answer_picker, controls, picture_results, prompt_input, show
from attention_core.ui.widgets.prompt_input import Asked

if TYPE_CHECKING:
    import pandas as pd

_SIDE = 4
_SLIGHT = 0.02  # a smaller fall changes the answer's probability by under 2%


def is_chosen(asked: Asked) -> bool:
    """With a picture, the page explains either its regions or the prompt's words."""
    return asked.prompt.image is not None and state.option("explain", ["picture", "words"], "picture") == "picture"


def offer_the_other(asked: Asked) -> None:
    if asked.prompt.image is not None:
        choices = {"picture": say("Regions of the picture"), "words": say("Words of the prompt")}
        controls.segments("explain", say("What to test"), choices, "picture")


def test_the_map(asked: Asked) -> list[Call[Any]]:
    """Draws it, and returns the calls that compute it."""
    asked.require_text(say("Type something above to see the model's attention."))
    with prompt_input.offering_a_cut():
        picture = serving.answer(call(picture_of, asked.model, asked.argument))
    target = answer_picker.pick(asked, say("Pick a word, or drag over several, to test just that.")).target
    heads = picture_results.finders(asked)
    region, blocked = _painted(picture.shape)
    effects = call(analysis.region_effects, asked.model, asked.argument, target, list(heads) or None, side=_SIDE)
    so_far = serving.follow(effects, say("regions"), ask_first=say("Block each region in turn"))
    regions, panels, table = list(even_regions(picture.shape, _SIDE).values()), [], so_far.result
    if table is not None:
        whose = say("Heads that locate objects") if heads else say("Mean of all heads")
        panels = [
            Shading(say("Attention"), whose, table["attention"].to_numpy(), is_signed=False),
            Shading(say("Blocking"), say("Fall in the answer's score"), table["effect"].to_numpy(), is_signed=True),
        ]
        regions = regions[: len(table)]
    title = say("Attention beside blocking")
    outcome = st.container(gap=None)  # above the picture, so that a phone shows both. It always has two lines
    show.figure(BlockedRegions("regions", title, picture.pixels, blocked, regions, panels, table), lead=True)
    calls: list[Call[Any]] = []
    if blocked.any():
        count = asked.generate or ANSWER_TOKENS
        changing = call(analysis.changed_answer, asked.model, asked.argument, target, region=region, count=count)
        changed = serving.answer(changing)
        with outcome:
            picture_results.show_change(changed)
        calls.append(changing)
    else:
        with outcome:
            prose.takeaway(say("Does the answer depend on where the model looked?"))
            prose.small(say("Paint over something in the picture, and the model answers again without it."))
    if table is not None and so_far.done == so_far.total:
        prose.takeaway(verdict(table))
    prose.small(
        say(
            "A blocked token cannot be looked at. But the vision tower has already mixed the patches, so other tokens "
            "may still tell what was there."
        )
    )
    return [*calls, effects]


def verdict(table: pd.DataFrame) -> str:
    """Rows and columns count from 0, at the top left."""
    looked, needed = (table.iloc[int(table[name].argmax())] for name in ("attention", "effect"))
    if needed["effect"] < _SLIGHT:
        return say("No one region is needed: whichever is blocked, the score hardly falls.")
    about = {"row": int(looked["row"]), "column": int(looked["column"]), "fall": number(looked["effect"], 2)}
    if looked["effect"] == needed["effect"]:
        return say(
            "Attention and blocking agree. The heads look most at row {row}, column {column} (from 0), and blocking "
            "that region lowers the score most, by {fall}.",
            **about,
        )
    return say(
        "Attention and blocking disagree. The heads look most at row {row}, column {column} (from 0), where blocking "
        "costs {fall}. Blocking row {other_row}, column {other_column} costs the most: {most}.",
        other_row=int(needed["row"]),
        other_column=int(needed["column"]),
        most=number(needed["effect"], 2),
        **about,
    )


def _painted(shape: tuple[int, int]) -> tuple[str, Bools]:
    def checked(text: str) -> str:
        try:
            as_region(text or "0", shape)
        except InputError as problem:
            raise ValueError(text) from problem
        return text

    state.protect("region")
    text = state.read("region", "", checked, phrase("rows of 0 and 1, such as 10/00"))
    return text, as_region(text, shape) if text else np.zeros(shape, bool)
