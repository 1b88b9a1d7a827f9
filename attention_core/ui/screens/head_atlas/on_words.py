"""A head's two circuits, tried on single words: what it writes (OV), and where it would look (QK)."""

from typing import Any

import pandas as pd
import streamlit as st

from attention_core import analysis
from attention_core.analysis.from_weights.copying import words_out_limitation
from attention_core.figures.curves import Curves, Line, Ruler
from attention_core.figures.palette import KEY
from attention_core.figures.word_bars import WordBars
from attention_core.jobs import SoFar
from attention_core.models.card import Card
from attention_core.phrases import say, sentences
from attention_core.text.numbers import number
from attention_core.ui import prose
from attention_core.ui.screens.head_atlas.layout import offer_gpt2
from attention_core.ui.screens.head_atlas.subject import Subject
from attention_core.ui.visit import serving
from attention_core.ui.visit.calls import Call, call, loaded
from attention_core.ui.visit.exports import exports
from attention_core.ui.widgets import controls, show

_TOP = 8
_SLIGHT = 1.0  # a difference in scores, which changes a weight by a factor of e
_WORD = "paper"


def what_it_writes(subject: Subject) -> list[Call[Any]]:
    if reason := words_out_limitation(subject.card):
        offer_gpt2(sentences(say("What this head writes cannot be read as words."), reason))
        return []
    word = _ask_word(say("Word that the head looks at"))
    promoting = call(analysis.promoted_words, subject.model, *subject.head, word, top=_TOP)
    copying, effects = call(analysis.copied_words, subject.model, *subject.head), serving.answer(promoting)
    one_word, many_words = st.columns(2, gap="medium")
    with one_word:
        _promoted(subject, effects)
    with many_words:
        _copied(subject, serving.answer(copying))
        if (scored := follow_copying(subject.card)).is_finished and scored.result is not None:
            score = number(scored.result.set_index(["layer", "head"])["score"][subject.head], 2)
            prose.small(say("Its copying score, a rougher measure, is {score}.", score=score))
    prose.small(
        say(
            "Each number is the change in a word's logit when the head looks at your word in place of an "
            "average one, before the final norm. They come from the head's matrices alone. So they cannot "
            "show whether it ever looks at this word, what earlier layers would add, or what later layers do "
            "with the result."
        )
    )
    return [promoting, copying]


def where_it_looks(subject: Subject) -> list[Call[Any]]:
    if subject.card.matrices_limitation:
        offer_gpt2(subject.card.matrices_limitation)
        return []
    arguments = subject.model, *subject.head, _ask_word(say("Query word"))
    by_word, by_offset = call(analysis.preferred_keys, *arguments), call(analysis.preferred_offsets, *arguments)
    keys, offsets = serving.answer(by_word), serving.answer(by_offset)
    left, right = st.columns(2, gap="medium")
    with left:
        _keys(subject, keys)
    with right:
        _offsets(offsets)
    prose.small(
        say(
            "Each number is a key's attention score, minus the mean of all. Words are taken alone, with no "
            "sentence. So a head that relies on earlier heads, as an induction head does, will not show its "
            "pattern here. For that, open a sentence in Inspect heads."
        )
    )
    return [by_word, by_offset]


def follow_copying(card: Card) -> SoFar[pd.DataFrame]:
    scoring = call(analysis.copying, loaded(card.name))
    return serving.follow(scoring, say("steps"), ask_first=say("Score every head's copying"))


def _ask_word(label: str) -> str:
    return controls.text("word", label, _WORD, width=220).strip() or _WORD


def _promoted(subject: Subject, effects: pd.DataFrame) -> None:
    word, title = prose.quoted(effects.attrs["word"]), say("What head {head} writes for one word", head=subject.name)
    prose.takeaway(
        say(
            "When the head looks at {word}, it raises {up} most. That word itself ranks {rank:,} of {count:,}.",
            word=word,
            up=prose.quoted(effects["label"].iloc[0]),
            rank=effects.attrs["rank"],
            count=effects.attrs["of"],
        )
    )
    _bars("promoted", title, effects)


def _copied(subject: Subject, effects: pd.DataFrame) -> None:
    count = len(effects)
    prose.takeaway(
        say(
            "Of {count:,} common words, it copies {copied:.0%} (the word that it looks at ranks first) and "
            "suppresses {suppressed:.0%} (it ranks last).",
            count=count,
            copied=(effects["rank"] == 1).mean(),
            suppressed=(effects["rank"] == count).mean(),
        )
    )
    titles = say("Copies most"), say("Copies least")
    _bars("copied", say("Words that head {head} copies", head=subject.name), effects, titles)


def _keys(subject: Subject, scores: pd.DataFrame) -> None:
    prose.takeaway(
        say(
            "Among {count:,} common words, the query {word} gives its highest score to the key {best}. Its "
            "own key ranks {rank:,}.",
            count=scores.attrs["of"],
            word=prose.quoted(scores.attrs["word"]),
            best=prose.quoted(scores["label"].iloc[0]),
            rank=scores.attrs["rank"],
        )
    )
    title = say("Keys that head {head} prefers", head=subject.name)
    _bars("preferred_keys", title, scores, (say("Prefers"), say("Avoids")))


def _offsets(scores: pd.DataFrame) -> None:
    best = int(scores["offset"].iloc[int(scores["effect"].argmax())])
    spread = scores["effect"].max() - scores["effect"].min()
    values = {"offset": f"{best:+d}".replace("-", "−") if best else "0", "spread": number(spread, 2)}
    if spread < _SLIGHT:
        prose.takeaway(
            say(
                "Position alone hardly matters to this head: the distance to the key changes the score by at "
                "most {spread}.",
                **values,
            )
        )
    else:
        prose.takeaway(
            say(
                "By position alone, this head prefers the key at offset {offset}, which scores {spread} more "
                "than the lowest.",
                **values,
            )
        )
    title, line = say("Score by offset"), Line(say("score"), scores["offset"], scores["effect"], colour=KEY)
    x = Ruler(say("offset of the key (−1 is the token before)"))
    y = Ruler(say("score"), span=(-_SLIGHT, _SLIGHT) if spread < _SLIGHT else None)
    show.figure(Curves("offsets", title, title, x, y, [line], marker=best))


def _bars(id: str, title: str, ranked: pd.DataFrame, titles: tuple[str, str] | None = None) -> None:
    rows = list(zip(ranked["label"], ranked["effect"].tolist(), strict=True))
    top = max(1, min(_TOP, len(rows) // 2))
    show.figure(WordBars(id, title, rows[:top], rows[::-1][:top], titles))
    exports().add_table(id, title, ranked)
