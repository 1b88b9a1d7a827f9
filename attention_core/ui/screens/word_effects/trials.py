"""The methods on trial, on the visitor's input and over a set. Each returns its lines of Python."""

import numpy as np

from attention_core.analysis.masking import RANDOM, SetTrialJob, TrialJob, Verdict
from attention_core.analysis.word_effects import Explanation
from attention_core.figures.curves import Curves, Line, Panels, Ruler
from attention_core.figures.palette import GREY
from attention_core.phrases import say, say_count, sentences
from attention_core.ui import prose
from attention_core.ui.screens.word_effects import readings
from attention_core.ui.screens.word_effects.subject import Subject
from attention_core.ui.visit import serving
from attention_core.ui.visit.exports import Offer, exports
from attention_core.ui.widgets import corpus_picker, set_picker, show

_FIRST_ROWS = 12


def on_this_input(subject: Subject, found: Explanation) -> list[str]:
    key = (subject.key, "trial", found.steps, *found.effects)
    job = serving.in_turn(key, lambda: TrialJob(found))
    verdict = serving.run_job(key, job, subject.card.name, say("masked inputs"))
    if verdict is None:
        return []
    prose.takeaway(readings.verdict(verdict))
    counts = verdict.masked
    ticks = list(range(int(counts.max()) + 1)) if counts.max() < 8 else None
    masked = Ruler(say("tokens masked") if subject.card.modality == "text" else say("patches masked"), ticks=ticks)
    show.figure(_falls("trial", verdict, counts, masked))
    prose.small(readings.mean_falls(verdict))
    exports().tables["trial"] = Offer(say("The trial"), verdict.table)
    prose.small(
        say(
            "Each method's highest-ranked tokens are masked first. A method that finds what matters makes the score "
            "fall early. The band spans the random orders. One input proves little."
        )
    )
    arguments = ", ".join(["model", "given", "methods", *subject.arguments])
    return [f"print(analysis.masking_trial({arguments}))"]


def over_a_set(subject: Subject, found: Explanation) -> list[str]:
    name, picked = subject.card.name, set_picker.pick_set(subject.card, _FIRST_ROWS)
    key = ("set trial", name, picked.key)
    job = serving.job_with_model(key, name, lambda model: SetTrialJob(model, picked.table))
    verdict = serving.run_job(key, job, name, say("texts"), lambda so_far: prose.small(_reading(so_far)))
    if verdict is None:
        return []
    prose.takeaway(_reading(verdict))
    shares, masked = np.array(verdict.shares), Ruler(say("share of tokens masked"), percent=True)
    panels = [_falls("set_trial", verdict, shares, masked)]
    if not np.isnan(verdict.flips).all():
        title, description = say("Flips"), say("The share of answers that change as tokens are masked")
        lines = _lines(verdict, shares, verdict.flips)
        panels.append(
            Curves("set_flips", title, description, masked, Ruler(say("answers that change"), percent=True), lines)
        )
    show.figure(Panels(*panels))
    prose.small(readings.mean_falls(verdict))
    exports().tables["set_trial"] = Offer(say("The trial over the set"), verdict.table)
    prose.small(say("The trial masks tokens, as occlusion does, so it plays to that method's strength."))
    corpus_picker.list_skipped(verdict.skipped)
    return [f"print(analysis.masking_trial(model, {picked.source}))"]


def _reading(verdict: Verdict) -> str:
    size = say_count("{count:,} text was tried.", "{count:,} texts were tried.", verdict.texts)
    return sentences(size, readings.verdict(verdict))


def _falls(id: str, verdict: Verdict, x: np.ndarray, masked: Ruler) -> Curves:
    description = say("How far the score falls as the tokens that each method ranks highest are masked")
    lines = _lines(verdict, x, verdict.falls)
    return Curves(id, say("The trial"), description, masked, Ruler(say("fall in the score")), lines, height=260)


def _lines(verdict: Verdict, x: np.ndarray, values: np.ndarray) -> list[Line]:
    """From nothing masked. In a short text, several shares round to one count."""
    x, first = np.unique(np.r_[0, x], return_index=True)
    values, count = np.pad(values, ((0, 0), (1, 0)))[:, first], len(verdict.methods)
    lines = [Line(readings.titles()[method], x, row) for method, row in zip(verdict.methods, values, strict=False)]
    chance = values[count:]
    return [*lines, Line(readings.titles()[RANDOM], x, chance.mean(0), chance.min(0), chance.max(0), colour=GREY)]
