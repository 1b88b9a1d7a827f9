"""The connected picture, and what its buttons do to the sentence."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from attention_core.analysis.stream.journey import Journey
from attention_core.figures.fields import digest
from attention_core.figures.frames import Frames
from attention_core.figures.journey import JourneyFigure, JourneyNumbers
from attention_core.figures.scale import UNIT
from attention_core.figures.table import Table
from attention_core.phrases import say
from attention_core.text.tokens import Tokens
from attention_core.ui.screens.follow_sentence import stages, words, writing
from attention_core.ui.screens.follow_sentence.subject import Subject, probabilities, with_all_heads
from attention_core.ui.visit import serving, state
from attention_core.ui.visit.calls import call
from attention_core.ui.visit.exports import Offer, exports
from attention_core.ui.widgets import show

if TYPE_CHECKING:
    import pandas as pd

_SECONDS_A_STAGE = 5


def draw(subject: Subject) -> None:
    card, journey, window = subject.card, subject.journey, subject.journey.window
    assert card.anatomy is not None
    numbers = serving.answer(call(_numbers_of, subject.following).run_in("here"))
    chances = serving.answer(probabilities(subject))
    before = subject.sampler.probabilities(with_all_heads(subject).logits) if subject.sentence.off else None
    opened, told = state.option("open", ["", *words.OPENS], ""), words.stages(card, card.anatomy)
    can_write = journey.has_blank or (card.task == "next_token" and not subject.sentence.max_tokens)
    if not can_write:
        told["answer"]["note"] = ""
    choice = {
        "layer": subject.layer,
        "head": subject.head,
        "token": subject.token,
        "open": opened,
        "off": [f"{layer}.{head}" for layer, head in subject.sentence.off],
        "sampler": asdict(subject.sampler),
    }
    scene = numbers | {
        "answer_at": journey.answer_at,
        "answers": [
            {
                "id": each.id,
                "label": each.label,
                "probability": chances[each.id],
                "before": None if before is None else before[each.id],
            }
            for each in journey.answers
        ],
        "task": card.task,
        "can_write": can_write,
        "can_hide": [
            card.task == "fill_mask"
            and not journey.tokens.special[position]
            and subject.label(position) != card.mask_token
            for position in window
        ],
        "anatomy": asdict(card.anatomy),
        "choice": choice,
        "seed": writing.seed(),
        **(stages.opened(subject, opened) if opened else {"detail": None}),
        "frames": _narration(len(told)).data(),
        "stages": told,
        "words": words.words(card, card.anatomy),
        "shows": digest((card.name, subject.sentence, choice)),
    }
    labels, shown = [each.label for each in journey.answers], chances[[each.id for each in journey.answers]]
    show.figure(JourneyFigure(scene, labels, shown, _weights(subject)), writing.note_act)
    exports().tables["tokens"] = Offer(say("Tokens"), lambda: _tokens(journey.tokens))
    exports().add_array("logits", say("Logits"), journey.logits)
    exports().add_array("probabilities", say("Probabilities"), chances)


def _numbers_of(journey: Journey) -> dict[str, Any]:
    window = journey.window
    ids = journey.tokens.ids[window.start : window.stop]
    return JourneyNumbers(journey.labels, ids, window.start, journey.weights, journey.strips, journey.logits).data()


def _narration(count: int) -> Frames:
    steps = range(count + 1)
    captions = [say("Play each step"), *(say("{step} of {count}", step=step, count=count) for step in steps[1:])]
    return Frames(
        "step", say("Step of the calculation"), steps, captions, state.integer("step", 0, 0, count), _SECONDS_A_STAGE
    )


def _weights(subject: Subject) -> Table:
    title, journey = say("Weights of head {layer}.{head}", layer=subject.layer, head=subject.head), subject.journey
    weights = journey.weights[subject.layer, subject.head, :, :-1]
    titles = say("query"), say("key"), say("weight")
    return Table("weights", title, weights, journey.labels, journey.labels, scale=UNIT, digits=2, chart_titles=titles)


def _tokens(tokens: Tokens) -> pd.DataFrame:
    import pandas as pd

    return pd.DataFrame({"label": tokens.labels, "id": tokens.ids}).reset_index(names="position")
