"""The parts of Compare heads: the panels, and the questions under them."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import streamlit as st

from attention_core import analysis
from attention_core.analysis.alignment import NO_PARTNER, Comparison
from attention_core.analysis.similarity import Fingerprints, fingerprints
from attention_core.models.catalogue import BERT, CAT, title_of
from attention_core.models.run import Card, Head, Run
from attention_core.ui import controls, head_results, model_inputs, model_picker, prose, serving, show, snippets, state
from attention_core.ui.charts import curves
from attention_core.ui.figures import HeadFigure, Scale, Table
from attention_core.ui.measures import View

LETTERS = "ABCD"
_WORD_CHOICES = ("row", "column", "from", "to", "changed")
_BANK = "He put his money in the bank.\nShe opened an account at the bank.\nWe sat on the grassy river bank."


@dataclass(frozen=True)
class Panel:
    letter: str
    text: str
    max_tokens: int | None
    run: Run
    head: Head

    @property
    def card(self) -> Card:
        return self.run.card

    @property
    def key(self) -> Hashable:
        return serving.run_key(self.card.name, self.text, max_tokens=self.max_tokens)

    def source(self, view: View) -> list[str]:
        """Lines of a snippet that make this panel's model, run and map."""
        name = self.letter.lower()
        return [
            snippets.load(self.card.name, f"model_{name}"),
            f"run_{name} = {snippets.call(f'model_{name}.run', self.text, max_tokens=self.max_tokens)}",
            f"map_{name} = {view.source(f'run_{name}', *self.head)}",
        ]


def pick_panel(letter: str, first: Panel | None) -> Panel:
    """Panels after the first start from its model, text and head."""
    suffix = f"_{letter.lower()}" if first else ""
    text_slot, row = st.container(), st.container(horizontal=True, wrap=False)
    with row:
        default = first.card.name if first else BERT
        typed = model_picker.pick_model(default, name=f"model{suffix}", kinds=("text", "protein"), resets=_WORD_CHOICES)
    card = serving.card(model_picker.confirmed(typed))
    card.require_text("Comparing")
    is_example = first is not None and first.text == CAT and letter == "B" and card.name == first.card.name
    default_text = (
        CAT.replace("tired", "dirty") if is_example else first.text if first else model_picker.default_text(card.name)
    )
    with text_slot:
        text = controls.text(
            f"text{suffix}", f"Panel {letter}", default_text, lines=2, resets=(*_WORD_CHOICES, f"first{suffix}")
        )
    default_head = first.head if first and first.card.shape() == card.shape() else model_picker.default_head(card.name)
    if first and (text, card.name) == (first.text, first.card.name):  # the same head twice would show nothing
        default_head = (first.head[0], (first.head[1] + LETTERS.index(letter)) % card.shape()[1])
    with row:
        layer, head = model_picker.pick_head(card, default_head, suffix=suffix)
    given = model_inputs.Input(text)
    run = model_inputs.run(card.name, given, f"first{suffix}")
    return Panel(letter, text, given.options["max_tokens"], run, (layer, head or 0))


def draw_maps(panels: Sequence[Panel], comparison: Comparison, view: View, slots: Sequence, other: int) -> None:
    """The panels in `slots`, and in the last slot the difference between the first and `other`."""
    labels, divergence = comparison.maps[0].rows.labels, comparison.divergence(0, other)
    default = (
        labels.index("it") if panels[0].text == CAT and "it" in labels else int(np.nan_to_num(divergence).argmax())
    )
    row, column = (
        state.integer(name, start, -1, len(labels) - 1) for name, start in (("row", default), ("column", -1))
    )
    shared: dict = {
        "pinned": None if row < 0 else (row, None if column < 0 else column),
        "lines": False,
        "link": "compare",
        "height": 330,
    }

    def pin(row: int | None, column: int | None) -> None:
        state.update(row=-1 if row is None else row, column=column)

    has_gaps = any(NO_PARTNER in each.rows.labels for each in comparison.maps)
    scale = Scale.fitting("weights", *(each.values for each in comparison.maps), log=view.log)
    for panel, shown, slot in zip(panels, comparison.maps, slots, strict=False):
        with slot:
            title = f"{panel.letter}, {view.title(*panel.head)}"
            gap = f"masked, or no partner ({NO_PARTNER})" if has_gaps else "masked"
            show.head(panel.letter, HeadFigure(title, shown, scale, view.noun, gap_name=gap, **shared), pin)
            if view.hide_special:
                prose.small(f"Hidden tokens hold {shown.hidden_share:.1%} of these rows.")
            head_results.open_button(panel.card, panel.text, panel.head, f"open.{panel.letter}")
    difference, name = comparison.difference(0, other), f"{LETTERS[other]} − A"
    with slots[len(panels)]:
        with st.container(height=148, border=False, vertical_alignment="bottom", gap="xsmall"):
            st.markdown(f"**Difference, {name}**")
            prose.takeaway(_reading(comparison, other, default if row < 0 else row, view.noun))
        signed = Scale.fitting("signed", difference.values)
        show.head(
            "difference", HeadFigure("Difference", difference, signed, name, gap_name="no partner", **shared), pin
        )
    note = "Jensen-Shannon, in nats: 0 is the same, 0.693 shares nothing"
    strip = Table(
        "js",
        "Divergence of each row",
        divergence[None],
        [name],
        difference.rows.labels,
        note,
        Scale("weights", 0, np.log(2)),
        masked_text="–",
        row_role="muted",
        column_role="query",
    )
    show.matrices("divergence", [strip])


def _reading(comparison: Comparison, other: int, row: int, noun: str) -> str:
    a, b = comparison.maps[0], comparison.maps[other]
    if not (a.values[row].any() and b.values[row].any()):
        return f"This word has no partner ({NO_PARTNER}) in one of the panels, so there is nothing to subtract."
    first, second = (
        f"{prose.quoted(each.columns.labels[each.values[row].argmax()])} ({each.values[row].max():.3f})"
        for each in (a, b)
    )
    return f"{prose.quoted(a.rows.labels[row])} gives most {noun} to {first} in A, and to {second} in {LETTERS[other]}."


def _default_word(run: Run, word: str, fallback: int) -> int:
    words = run.stack().keys.words
    return words.index(word) if word in words else max(fallback % len(words), 0)


def _answer(
    title: str, panel: Panel, ranked: pd.DataFrame, score: tuple[str, str], suffixes: Sequence[str], **columns: str
) -> None:
    def pick(head: Head) -> None:
        state.update(
            {
                f"{part}{suffix}": value
                for suffix in suffixes
                for part, value in zip(("layer", "head"), head, strict=True)
            }
        )

    pictures, numbers = st.columns(2, gap="medium")
    with pictures:
        head_results.ranking(title, ranked, score, panel.run, pick)
    with numbers:
        linked = head_results.with_links(ranked, panel.card, panel.text)
        head_results.table(title, linked, {score[0]: show.figures(score[1].capitalize()), **columns}, height=250)


def _name(row: pd.Series) -> str:
    return f"{int(row['layer'])}.{int(row['head'])}"


def which_link(a: Panel, b: Panel) -> str:
    words = a.run.stack().keys.words
    with st.container(horizontal=True):
        source = controls.index_menu("from", "From (query), in A", words, _default_word(a.run, "it", -2), width=220)
        target = controls.index_menu("to", "To (key)", words, _default_word(a.run, "cat", 1), width=220)
    ranked = serving.in_turn((a.key, "link", source, target), lambda: analysis.linking_heads(a.run, source, target))
    best, pair = ranked.iloc[0], f"{prose.quoted(words[source])} to {prose.quoted(words[target])}"
    if best["weight"] > 0:
        prose.takeaway(f"Head {_name(best)} gives the most weight from {pair}: {best['weight']:.3f}.")
        _answer("Heads that link the words", a, ranked, ("weight", "weight"), [""])
    else:
        prose.takeaway(f"No head links {pair}: this model cannot look ahead. Swap the two words.")
    return f"analysis.linking_heads(run_a, {source}, {target})"


def which_change(a: Panel, b: Panel) -> str:
    if a.key == b.key:
        prose.takeaway("A and B have the same text and model, so no head changes. Give B another of either.")
        return ""
    if a.card.name != b.card.name and a.text == b.text:
        moved = analysis.moved_heads(_fingerprints(a.card.name), _fingerprints(b.card.name))
        best = moved.iloc[0]
        prose.takeaway(
            f"Over the built-in sentences, head {_name(best)} differs most between the two models ({best['moved']:.3f}, "
            f"where 0 is not at all), and head {_name(moved.iloc[-1])} least ({moved['moved'].iloc[-1]:.3f})."
        )
        _answer("Heads that moved", b, moved, ("moved", "moved"), ["", "_b"])
        return "analysis.moved_heads(model_a, model_b)"
    words = a.run.stack().keys.words
    choices = {"all": "All the words"} | {str(i): f"{word} ({i})" for i, word in enumerate(words)}
    chosen = controls.menu(
        "changed", "From A to B, in the row of", choices, str(words.index("it")) if a.text == CAT else "all", width=220
    )
    word = None if chosen == "all" else int(chosen)
    ranked = serving.in_turn((a.key, b.key, "changed", word), lambda: analysis.changed_heads(a.run, b.run, word))
    best = ranked.iloc[0]
    turn = (
        f"{prose.quoted(best['word'])} turns from {prose.quoted(best['before'])} toward {prose.quoted(best['after'])}"
    )
    prose.takeaway(
        f"Head {_name(best)} changes most: {turn}." if best["divergence"] > 1e-9 else "No head changes in this row."
    )
    _answer(
        "Heads that change most",
        b,
        ranked,
        ("divergence", "divergence"),
        ["", "_b"],
        word="Word",
        before="From",
        after="Toward",
    )
    return f"analysis.changed_heads(run_a, run_b, {word})"


def which_are_alike(a: Panel, b: Panel) -> str:
    prints = {name: _fingerprints(name) for name in (a.card.name, b.card.name)}
    ranked = analysis.similar_heads(prints[a.card.name], *a.head, prints[b.card.name])
    others = ranked.iloc[int(len(prints) == 1) :]
    if others.empty:
        prose.halt("This model has only one head. Give B another model.")
    prose.takeaway(
        f"Over the built-in sentences, A's head {a.head[0]}.{a.head[1]} is most like {_name(others.iloc[0])} of "
        f"{title_of(b.card.name)} ({others['similarity'].iloc[0]:.3f}, where 1 is the same). Change B's model to search another."
    )
    _answer("Heads that are alike", b, others, ("similarity", "similarity"), ["_b"])
    points = serving.remembered(("similarity map", *prints), lambda: analysis.similarity_map(*prints.values()))
    by_model = {panel.card.name: panel for panel in (b, a)}
    linked = pd.concat(
        [
            head_results.with_links(points[points["model"] == name], panel.card, panel.text)
            for name, panel in by_model.items()
        ]
    )
    shown = {(panel.card.name, *panel.head) for panel in (a, b)}
    chosen = [row in shown for row in zip(linked["model"], linked["layer"], linked["head"], strict=True)]
    prose.small("Heads that are alike lie close together. A and B are ringed. Click a point to inspect it.")
    head_results.scatter(
        "Map of heads",
        linked.assign(model=linked["model"].map(title_of)),
        ("x", "first component"),
        ("y", "second component"),
        chosen,
        named=10,
        height=380,
    )
    show.exports().tables["Map of heads"] = lambda: points
    return f"analysis.similar_heads(model_a, {a.head[0]}, {a.head[1]}, model_b).iloc[{int(len(prints) == 1)}:]"


def word_in_context(a: Panel, b: Panel) -> str:
    inputs, picture = st.columns([2, 3], gap="medium")
    with inputs:
        word = controls.text("word", "Word", "bank")
        lines = controls.text(
            "sentences", "Sentences, one on each line. The others are compared with the first.", _BANK, lines=5
        )
    sentences = [line.strip() for line in lines.splitlines() if line.strip()]
    with picture, prose.errors_in(picture):
        if len(sentences) > 8:
            prose.halt(f"There are {len(sentences)} sentences, and the chart takes 8. Remove some.", is_error=True)
        key = ("context", a.card.name, word, *sentences)
        cosines = serving.with_model(key, a.card.name, lambda model: analysis.word_in_context(model, word, sentences))
        last = cosines[cosines["depth"] == cosines["depth"].max()].sort_values("cosine")
        far = last.iloc[0]
        prose.takeaway(
            f"After the last layer, {prose.quoted(word)} is furthest from sentence 1 in sentence {far['number']}: "
            f"a cosine of {far['cosine']:.2f}, from {cosines[cosines['number'] == far['number']]['cosine'].iloc[0]:.2f} at the embeddings."
        )
        named = cosines.assign(sentence=cosines["number"].astype(str) + ". " + cosines["sentence"])
        drawing = curves.lines(named, ("depth", "layers passed"), ("cosine", "cosine with sentence 1"), "sentence")
        show.chart("A word through the layers", drawing, "The word's cosine with its first use, after each layer")
        show.exports().tables["A word through the layers"] = lambda: cosines
    return f"analysis.word_in_context(model_a, {word!r}, {sentences!r})"


def _fingerprints(name: str) -> Fingerprints:
    return serving.with_model(("fingerprints", name), name, fingerprints)


# Each draws its answer, and returns the expression that computes it.
QUESTIONS: dict[str, tuple[str, Callable[[Panel, Panel], str]]] = {
    "change": ("Which heads change most?", which_change),
    "link": ("Which link two words?", which_link),
    "alike": ("Which are like this one?", which_are_alike),
    "context": ("A word in context", word_in_context),
}
