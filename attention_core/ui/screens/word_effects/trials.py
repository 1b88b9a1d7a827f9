"""The methods on trial, on the visitor's input and over a set. Each returns the call that it shows."""

import numpy as np
import pandas as pd

from attention_core import analysis
from attention_core.analysis.words.masking_trial import RANDOM
from attention_core.figures.curves import Curves, Line, Panels, Ruler
from attention_core.figures.palette import GREY
from attention_core.phrases import say, say_count, sentences
from attention_core.ui import prose
from attention_core.ui.screens.word_effects import readings
from attention_core.ui.screens.word_effects.explained import Explanation
from attention_core.ui.screens.word_effects.subject import Subject
from attention_core.ui.visit import serving
from attention_core.ui.visit.calls import Call, call
from attention_core.ui.visit.exports import exports
from attention_core.ui.widgets import corpus_picker, set_picker, show

_USUAL_ROWS = 12


def on_this_input(subject: Subject, found: Explanation) -> Call[pd.DataFrame]:
    trial = subject.call(analysis.masking_trial, found.calls)
    verdict = serving.follow(trial, say("masked inputs"), ask_first=say("Run the masking test")).result
    if verdict is None:
        return trial
    prose.takeaway(readings.verdict(verdict))
    counts = _rows(verdict, "masked")[0]
    ticks = list(range(int(counts.max()) + 1)) if counts.max() < 8 else None
    masked = Ruler(say("tokens masked") if subject.card.modality == "text" else say("patches masked"), ticks=ticks)
    show.figure(_falls("trial", verdict, counts, masked))
    prose.small(readings.mean_falls(verdict))
    exports().add_table("trial", say("Masking test"), verdict)
    prose.small(
        say(
            "Each method's highest-ranked tokens are masked first. A method that finds what matters makes the score "
            "fall early. The band spans the random orders. One input proves little."
        )
    )
    return trial


def over_a_set(subject: Subject, found: Explanation) -> Call[pd.DataFrame]:
    rows = set_picker.pick_set(subject.card, _USUAL_ROWS).rows
    if subject.card.task == "fill_mask":
        rows = call(analysis.with_blanks, rows, subject.card.mask_token).run_in("here").named("rows")
        prose.small(
            say("This model fills a blank. In a text that has none, the longest word is hidden for it to fill.")
        )
    trial = call(analysis.masking_trial, subject.asked.model, rows)
    verdict = set_picker.follow(
        trial, say("texts"), lambda so_far: prose.small(_reading(so_far)), say("Run the masking test")
    )
    if verdict is None:
        return trial
    prose.takeaway(_reading(verdict))
    shares, masked = _rows(verdict, "share")[0], Ruler(say("share of tokens masked"), percent=True)
    panels = [_falls("set_trial", verdict, shares, masked)]
    if not verdict["flipped"].isna().all():
        title, description = say("Changed answers"), say("The share of answers that change as tokens are masked")
        lines = _lines(verdict, shares, "flipped")
        panels.append(
            Curves("set_flips", title, description, masked, Ruler(say("answers that change"), percent=True), lines)
        )
    show.figure(Panels(*panels))
    prose.small(readings.mean_falls(verdict))
    exports().add_table("set_trial", say("Masking test on many texts"), verdict)
    prose.small(say("This test masks tokens, just as occlusion does, so it favours that method."))
    corpus_picker.list_skipped(verdict.attrs["skipped"])
    return trial


def _reading(verdict: pd.DataFrame) -> str:
    size = say_count("{count:,} text was tried.", "{count:,} texts were tried.", verdict.attrs["texts"])
    return sentences(size, readings.verdict(verdict))


def _falls(id: str, verdict: pd.DataFrame, x: np.ndarray, masked: Ruler) -> Curves:
    description = say("How far the score falls as the tokens that each method ranks highest are masked")
    lines = _lines(verdict, x, "fall")
    return Curves(id, say("Masking test"), description, masked, Ruler(say("fall in the score")), lines, height=260)


def _lines(verdict: pd.DataFrame, x: np.ndarray, column: str) -> list[Line]:
    """From nothing masked. In a short text, several shares round to one count."""
    x, first = np.unique(np.r_[0, x], return_index=True)
    own, chance = (
        np.pad(each, ((0, 0), (1, 0)))[:, first] for each in (_rows(verdict, column), verdict.attrs[RANDOM][column])
    )
    *lines, _ = (
        Line(readings.titles()[name], x, row) for name, row in zip(verdict["method"].unique(), own, strict=True)
    )
    return [*lines, Line(readings.titles()[RANDOM], x, chance.mean(0), chance.min(0), chance.max(0), colour=GREY)]


def _rows(verdict: pd.DataFrame, column: str) -> np.ndarray:
    """(methods, shares)."""
    return verdict[column].to_numpy().reshape(verdict["method"].nunique(), -1)
