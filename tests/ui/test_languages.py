"""Visitors in different languages. test_pages.py looks for untranslated words in every view."""

import io
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from attention_core import languages
from attention_core.figures import mask_painter
from attention_core.ui.widgets import show
from tests.languages.on_page import IN_PSEUDO, PSEUDO, english_in, texts_on

MINILM = "sentence-transformers/all-MiniLM-L6-v2"


def link_of(app):
    return next(code.value for code in app.code if code.value.startswith("http"))


@pytest.mark.parametrize(
    ("page", "values"),
    [("inspect_heads", {"model": MINILM, "text": "many " * 600}), ("masks", {"scores_from": "typed", "scores": "x"})],
)
def test_each_visitor_reads_the_same_error_in_their_own_language(visit, page, values):
    first, english, again = (visit(page, values | {"lang": code}) for code in (PSEUDO, "en", PSEUDO))
    assert IN_PSEUDO.search(first.error[0].value) and first.error[0].value == again.error[0].value
    assert not english_in([first.error[0].value], first)
    assert not IN_PSEUDO.search(english.error[0].value)


def test_a_link_means_the_same_and_names_a_language_only_if_one_was_chosen(visit):
    plain, chosen, unknown = (visit("masks", values, share=True) for values in ({}, {"lang": PSEUDO}, {"lang": "xx"}))
    assert link_of(chosen) == f"{link_of(plain)}&lang={PSEUDO}" and link_of(unknown) == link_of(plain)
    assert not chosen.warning and not unknown.warning


def test_the_language_outlasts_an_act(visit):
    app = visit("masks", {"lang": PSEUDO})
    app.text_input[0].set_value("a b").run()
    assert app.query_params["lang"] in (PSEUDO, [PSEUDO]) and not english_in(texts_on(app), app)


def test_a_download_has_the_visitors_words_and_english_keys(visit):
    english, other = (visit("masks", {"lang": code}).session_state["exports"] for code in ("en", PSEUDO))
    with ThreadPoolExecutor(1) as downloads:
        for exports, is_translated in ((other, True), (english, False)):
            chart = downloads.submit(exports.figures["softmax"].make).result()
            assert bool(IN_PSEUDO.search(str(chart.to_dict(validate=False)["layer"]))) == is_translated
    assert list(np.load(io.BytesIO(other.to_npz()))) == list(np.load(io.BytesIO(english.to_npz())))
    assert show.slug(other.tables["softmax"].title) == "weights"


@pytest.mark.parametrize(("module", "found"), [(show, "Show the code"), (mask_painter, "Undo")])
def test_words_that_bypass_the_catalogue_are_found(visit, monkeypatch, module, found):
    monkeypatch.setattr(module, "say", lambda words, **_: words)
    app = visit("masks", {"lang": PSEUDO})
    assert found in english_in(texts_on(app), app)


def test_a_japanese_example_is_one_click_away(visit):
    app = visit("masks", {"lang": "ja"})
    ((title, values),) = languages.examples("ja")["masks"].items()
    next(each for each in app.pills if title in each.options).set_value(title).run()
    assert app.text_input[0].value == values["text"]
