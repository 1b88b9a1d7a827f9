"""Taking a picture away from the model: the heads that find things, or all its tokens after one layer."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import streamlit as st

from attention_core import analysis
from attention_core.analysis.pictures.blocking import ANSWER_TOKENS, picture_of
from attention_core.figures.curves import Curves, Line, Ruler
from attention_core.phrases import say
from attention_core.ui import prose
from attention_core.ui.visit import serving
from attention_core.ui.visit.calls import Call, call
from attention_core.ui.visit.exports import Offer, exports
from attention_core.ui.widgets import controls, picture_results, show
from attention_core.ui.widgets.answer_picker import Picked
from attention_core.ui.widgets.prompt_input import Asked

if TYPE_CHECKING:
    import pandas as pd

_KEPT = 0.8  # of the answer's probability


def take_the_picture_away(asked: Asked, picked: Picked) -> list[Call[Any]]:
    """Draws it, and returns the calls that compute it."""
    if asked.prompt.image is None:
        prose.halt(say("This experiment needs a picture. Give the model one under Picture."))
    finders, last = picture_results.finders(asked), asked.card.shape()[0] - 1
    thumbnail, choices, curve = st.columns([1, 2, 3], gap="medium")
    pixels = serving.answer(call(picture_of, asked.model, asked.argument)).pixels
    thumbnail.image(pixels, width=180, alt=say("The picture that the model is given"))
    with choices, prose.errors_in(choices):
        label = say("Switch off the heads that locate objects ({heads})", heads=picture_results.names(finders))
        is_off = bool(finders) and controls.toggle("finders_off", label)
        after = controls.slider("drop_after", say("Drop the picture's tokens after layer"), 0, last, last // 2)
        changing = call(analysis.changed_answer, asked.model, asked.argument, picked.target).but(
            after_layer=after, heads_off=list(finders) if is_off else (), count=asked.generate or ANSWER_TOKENS
        )
        picture_results.show_change(serving.answer(changing))
        prose.small(say("After the last layer, {last}, nothing is dropped.", last=last))
    depth = call(analysis.picture_depth, asked.model, asked.argument, picked.target)
    with curve, prose.errors_in(curve):
        so_far = serving.follow(depth, say("layers"), ask_first=say("Try every layer"))
        if so_far.result is not None:
            _show_depth(so_far.result, is_whole=so_far.done == so_far.total)
    return [changing, depth]


def _show_depth(table: pd.DataFrame, is_whole: bool) -> None:
    title = say("The answer's score when the picture is dropped after each layer")
    line = Line(say("with every head on"), table["layer"], table["score"])
    show.figure(Curves("picture_depth", title, title, Ruler(say("layer")), Ruler(say("score")), [line]), lead=True)
    exports().tables["picture_depth"] = Offer(title, lambda: table)
    if not is_whole:
        return
    hurt = table["layer"][table["score"] < table.attrs["score"] + np.log(_KEPT)]
    if hurt.empty:
        prose.takeaway(say("This answer hardly needs the picture: dropping it after any layer changes little."))
    else:
        prose.takeaway(
            say(
                "The model still reads the picture in layer {layer}. If the picture is dropped after that layer "
                "or a later one, the answer keeps at least {share:.0%} of its probability.",
                layer=int(hurt.max()) + 1,
                share=_KEPT,
            )
        )
