"""The questions that Compare heads asks of every head."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from attention_core import analysis
from attention_core.analysis.comparing.similarity import Fingerprints, are_related, fingerprints
from attention_core.errors import BusyError, InputError
from attention_core.figures.curves import Curves, Ruler, lines_of
from attention_core.figures.head_points import HeadPoints
from attention_core.models.card import Head
from attention_core.models.catalogue import CAT, title_of
from attention_core.models.run import Run
from attention_core.phrases import phrase, said, say, say_as
from attention_core.text.numbers import number
from attention_core.ui import prose
from attention_core.ui.screens.compare_heads.link_check import does_it_hold
from attention_core.ui.screens.compare_heads.panels import Panel
from attention_core.ui.visit import serving, state
from attention_core.ui.visit.calls import Call, call
from attention_core.ui.visit.exports import exports
from attention_core.ui.widgets import controls, head_results, show
from attention_core.ui.widgets.head_results import name_of
from attention_core.ui.widgets.model_picker import default_head

_BANK = "He put his money in the bank.\nShe opened an account at the bank.\nWe sat on the grassy river bank."
_SCORES = {  # the column that ranks the heads: its name in a legend, and its heading
    "weight": (phrase("weight"), phrase("Weight")),
    "moved": (phrase("change"), phrase("Change")),
    "divergence": (phrase("divergence"), phrase("Divergence")),
    "similarity": (phrase("similarity"), phrase("Similarity")),
}
_PRONOUNS = {"he", "she", "it", "they", "him", "her", "them", "his", "its", "their"}


def _likely_link(run: Run) -> tuple[int, int]:
    """Two words to open on: a pronoun if there is one, and the word that the model's example head sends it to."""
    shown = analysis.head_map(run, *max(default_head(run.card.name), run.card.heads()[0]), merge_words=True)
    pronouns = [i for i, word in enumerate(shown.rows.labels) if word.lower() in _PRONOUNS]
    source = pronouns[-1] if pronouns else shown.telling_row()
    is_candidate = ~np.array(shown.columns.resting) & (np.arange(len(shown.values)) != source)
    return source, int((shown.values[source] * is_candidate).argmax())


def _answer(
    title: str, panel: Panel, ranked: pd.DataFrame, score: str, suffixes: Sequence[str], **columns: str
) -> None:
    def pick(head: Head) -> None:
        state.update(
            {
                f"{part}{suffix}": value
                for suffix in suffixes
                for part, value in zip(("layer", "head"), head, strict=True)
            }
        )

    noun, heading = _SCORES[score]
    pictures, numbers = st.columns(2, gap="medium")
    with pictures:
        head_results.ranking(title, ranked, (score, noun), panel.run, pick)
    with numbers:
        shown = {score: show.decimals(heading), **columns}
        if panel.opened:  # no link can carry a file
            show.csv_table("ranked", title, ranked, {"layer": say("Layer"), "head": say("Head"), **shown}, height=250)
        else:
            head_results.table(
                "ranked", title, head_results.with_links(ranked, panel.card, panel.link), shown, height=250
            )


def which_link(a: Panel, b: Panel) -> Call[Any]:
    words = a.run.stack().keys.words
    likely, pin = _likely_link(a.run), ("row", "column")
    with st.container(horizontal=True):
        source = controls.index_menu("from", say("From (query), in A"), words, likely[0], resets=pin, width=220)
        target = controls.index_menu("to", say("To (key)"), words, likely[1], resets=pin, width=220)
    linking = call(analysis.linking_heads, a.running, source, target)
    ranked = serving.answer(linking)
    best, pair = ranked.iloc[0], {"query": prose.quoted(words[source]), "key": prose.quoted(words[target])}
    if best["weight"] > 0:
        sentence = say(
            "Head {head} gives the most weight from {query} to {key}: {weight}.",
            head=name_of(best),
            weight=number(best["weight"]),
            **pair,
        )
        prose.takeaway(head_results.with_ties(sentence, ranked["weight"]))
        _answer(say("Heads that link the words"), a, ranked, "weight", [""])
    else:
        prose.takeaway(say("No head links {query} to {key}: this model cannot look ahead. Swap the two words.", **pair))
    return linking


def which_change(a: Panel, b: Panel) -> Call[Any] | None:
    if a.running == b.running:
        prose.takeaway(
            say("Panels A and B have the same text and model, so no head changes. Change the text or the model of B.")
        )
        return None
    if a.card.heads() != b.card.heads():
        prose.takeaway(
            say(
                "These models have different numbers of layers or heads, so their heads cannot be paired. Choose "
                "“Which heads are similar?” instead."
            )
        )
        return None
    if a.card.name != b.card.name and not (a.opened or b.opened) and not _are_related(a, b):
        prose.takeaway(
            say(
                "Neither model seems to be a fine-tuned version of the other, so heads with the same number are "
                "unrelated. Choose “Which heads are similar?” instead."
            )
        )
        return None
    if a.card.name != b.card.name and a.text == b.text:
        moving = call(analysis.moved_heads, _fingerprints(a), _fingerprints(b)).run_in("here")
        moved = serving.answer(moving)
        best = moved.iloc[0]
        prose.takeaway(
            say(
                "Over the built-in sentences, head {head} differs most between the two models ({most:.3f}, where 0 is "
                "not at all), and head {steadiest} least ({least:.3f}).",
                head=name_of(best),
                most=best["moved"],
                steadiest=name_of(moved.iloc[-1]),
                least=moved["moved"].iloc[-1],
            )
        )
        _answer(say("Heads that moved"), b, moved, "moved", ["", "_b"])
        return moving
    words = a.run.stack().keys.words
    default = words.index("it") if a.text == CAT and "it" in words else None
    word = controls.index_or_all(
        "changed",
        say("Word to compare between A and B"),
        words,
        default,
        say("All the words"),
        resets=("row", "column"),
        width=220,
    )
    changing = call(analysis.changed_heads, a.running, b.running, word)
    ranked = serving.answer(changing)
    best = ranked.iloc[0]
    turn = {name: prose.quoted(best[name]) for name in ("word", "before", "after")}
    sentence = say(
        "Head {head} changes most: {word} looks less at {before} and more at {after}.", head=name_of(best), **turn
    )
    prose.takeaway(
        head_results.with_ties(sentence, ranked["divergence"]) if best["divergence"] > 1e-9 else say("No head changes.")
    )
    _answer(
        say("Heads that change most"),
        b,
        ranked,
        "divergence",
        ["", "_b"],
        word=say("Word"),
        before=say_as("the word that a head looked at before", "Looks less at"),
        after=say("Looks more at"),
    )
    return changing


def which_are_alike(a: Panel, b: Panel) -> Call[Any]:
    prints = {panel.card.name: _fingerprints(panel) for panel in (a, b)}
    ranking = call(analysis.similar_heads, prints[a.card.name], *a.head, prints[b.card.name]).run_in("here")
    if len(prints) == 1:  # a head is most like itself
        ranking = call(pd.DataFrame.tail, ranking, -1).run_in("each time")
    others = serving.answer(ranking)
    if others.empty:
        prose.halt(say("This model has only one head. Give B another model."))
    prose.takeaway(
        say(
            "Over the built-in sentences, A's head {layer}.{head} is most like {other} of {model} ({similarity:.3f}, "
            "where 1 is the same). Change B's model to search another.",
            layer=a.head[0],
            head=a.head[1],
            other=name_of(others.iloc[0]),
            model=title_of(b.card.name),
            similarity=others["similarity"].iloc[0],
        )
    )
    _answer(say("Heads that are alike"), b, others, "similarity", ["_b"])
    points = serving.answer(call(analysis.similarity_map, *prints.values()).run_in("here"))
    by_model = {panel.card.name: panel for panel in (b, a)}
    linked = pd.concat(
        [
            head_results.with_links(points[points["model"] == name], panel.card, panel.link)
            for name, panel in by_model.items()
        ]
    )
    shown = {(panel.card.name, *panel.head) for panel in (a, b)}
    chosen = [row in shown for row in zip(linked["model"], linked["layer"], linked["head"], strict=True)]
    prose.small(say("Heads that are alike lie close together. A and B are ringed. Click a point to inspect it."))
    show.figure(
        HeadPoints(
            "similarity_map",
            say("Map of heads"),
            linked.assign(model=linked["model"].map(lambda name: said(title_of(name)))),
            ("x", say("first component")),
            ("y", say("second component")),
            chosen,
            named=10,
            height=380,
        )
    )
    exports().add_table("similarity_map", say("Map of heads"), points)
    return ranking


def word_in_context(a: Panel, b: Panel) -> Call[Any]:
    inputs, picture = st.columns([2, 3], gap="medium")
    with inputs:
        word = controls.text("word", say("Word"), "bank")
        lines = controls.text(
            "sentences", say("Sentences, one on each line. The others are compared with the first."), _BANK, lines=5
        )
    sentences = [line.strip() for line in lines.splitlines() if line.strip()]
    with picture, prose.errors_in(picture):
        if len(sentences) > 8:
            prose.halt(
                say("There are {count} sentences, and the chart takes 8. Remove some.", count=len(sentences)),
                is_error=True,
            )
        comparing = call(analysis.word_in_context, a.model, word, sentences)
        cosines = serving.answer(comparing)
        last = cosines[cosines["depth"] == cosines["depth"].max()].sort_values("cosine")
        far = last.iloc[0]
        start = cosines[cosines["number"] == far["number"]]["cosine"].iloc[0]
        prose.takeaway(
            say(
                "After the last layer, {word} differs most from its use in sentence 1 in sentence {number}. "
                "Their cosine similarity (1 is the same) is {cosine:.2f}, and was {start:.2f} at the embeddings.",
                word=prose.quoted(word),
                number=far["number"],
                cosine=far["cosine"],
                start=start,
            )
        )
        named = cosines.assign(sentence=cosines["number"].astype(str) + ". " + cosines["sentence"])
        show.figure(
            Curves(
                "context",
                say("A word through the layers"),
                say("How similar the word's vector is to that in the first sentence, after each layer"),
                Ruler(say("layers passed")),
                Ruler(say("cosine similarity to sentence 1")),
                lines_of(named, "depth", "cosine", "sentence"),
                height=260,
            )
        )
        exports().add_table("context", say("A word through the layers"), cosines)
    return comparing


def _are_related(a: Panel, b: Panel) -> bool:
    if "protein" in (a.card.modality, b.card.modality):  # they cannot read the built-in sentences
        return True
    return serving.answer(call(are_related, _fingerprints(a), _fingerprints(b)).run_in("here"))


def _fingerprints(panel: Panel) -> Call[Fingerprints]:
    """They stand in for a model, so that two models need not be in memory at once."""
    return call(fingerprints, panel.model)


# Each draws its answer, and returns the call that computes it.
QUESTIONS: dict[str, tuple[str, Callable[[Panel, Panel], Call[Any] | None]]] = {
    "change": (phrase("Which heads change most?"), which_change),
    "link": (phrase("Which heads link two words?"), which_link),
    "check": (phrase("Does the link hold in other sentences?"), does_it_hold),
    "alike": (phrase("Which heads are similar?"), which_are_alike),
    "context": (phrase("How does context change a word?"), word_in_context),
}


def pick_question(a: Panel, b: Panel) -> str:
    """A file of weights can answer only the questions that need no model."""
    offered = ("change", "link") if a.opened or b.opened else QUESTIONS
    return controls.segments(
        "question",
        say("Search all the heads"),
        {name: QUESTIONS[name][0] for name in offered},
        "link" if a.opened and (a.running == b.running or a.card.shape() != b.card.shape()) else "change",
        resets=("row", "column"),
    )


def words_asked_about(question: str, a: Panel) -> list[int]:
    """The words of A that this question's menus stand on, so that the panels can show the same ones."""
    last = len(a.run.stack().keys.words) - 1
    if question == "link":
        return [
            state.integer(name, start, 0, last) for name, start in zip(("from", "to"), _likely_link(a.run), strict=True)
        ]
    changed = state.latest("changed")
    return [int(changed)] if question == "change" and changed in map(str, range(last + 1)) else []


def answer(question: str, a: Panel, b: Panel) -> Call[Any] | None:
    """The call that computes the answer, or nothing. A question that fails leaves the rest of the page."""
    try:
        return QUESTIONS[question][1](a, b)
    except (InputError, BusyError) as problem:
        st.error(prose.literal(str(problem)))
    except prose.Halt:
        pass
    return None
