"""The model pages on a prompt with a picture, with a tiny random model."""

import io

import numpy as np
import pandas as pd
import pytest

from attention_core import analysis, models
from attention_core.io.saved_state import SavedState, Upload
from attention_core.server import sizes
from attention_core.ui.screens.word_effects.regions import verdict
from attention_core.ui.visit import state
from attention_core.ui.visit.session import Visit
from tests.models.test_vision_language import photo
from tests.tiny_vision import saved, tiny_vision
from tests.ui import test_pages

SEEING = {"model": "local:seeing", "picture": 1, "text": "a b", "reply": "␣c d"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return saved(*tiny_vision("idefics3"), tmp_path_factory.mktemp("models") / "seeing").parent


@pytest.fixture(autouse=True)
def on_the_menu(configure, folder, monkeypatch):
    configure(models_dir=folder)
    monkeypatch.chdir(folder)


@pytest.mark.parametrize(
    ("page", "values"),
    [
        ("inspect_heads", {"tiles": 2, "looks": "head", "layer": 1, "head": 2, "answer_word": 1, "patch": 9}),
        ("inspect_heads", {"stack": "tower"}),
        ("word_effects", {"region": "10/00", "part": "1-2"}),
        ("ablation", {"drop_after": 0}),
    ],
)
def test_a_view_has_its_snippet_link_and_exports(visit, monkeypatch, page, values):
    test_pages.test_view(visit, models.load, monkeypatch, page, SEEING | values)


@pytest.mark.parametrize(
    ("page", "values"),
    [
        ("word_effects", {"explain": "words", "steps": 16}),
        ("ablation", {"experiment": "heads"}),
        ("follow_sentence", {}),
        ("compare_heads", {}),
    ],
)
def test_the_other_views_take_the_picture_too(visit, page, values):
    app = visit(page, SEEING | values, show_code=True)
    assert not [each.value for each in app.error]
    assert any("scene.png" in code.value for code in app.code)


@pytest.mark.parametrize("page", ["inspect_heads", "word_effects", "ablation", "follow_sentence", "compare_heads"])
def test_a_link_with_slow_tiles_asks_first(visit, monkeypatch, page):
    monkeypatch.setattr(sizes, "seconds_of", lambda operations: 2.0 if operations else 0)
    app = visit(page, SEEING | {"tiles": 2})
    [button] = [each for each in app.button if "tiles (about 15 s)" in each.label.replace("\\", "")]
    assert not app.session_state["exports"].figures
    assert not [each for each in button.click().run().button if "tiles (about" in each.label.replace("\\", "")]


def test_an_upload_is_what_the_model_sees_and_a_model_without_eyes_says_that_it_is_not_used(visit):
    photo(96, 64).save(file := io.BytesIO(), "PNG")

    def opened(values):
        now = Visit()
        saved_state = SavedState("inspect_heads", values, {"image": Upload("own.png", file.getvalue())})
        return visit("inspect_heads", state.query_for(saved_state, now), visit=now, show_code=True)

    app = opened({"model": "local:seeing", "text": "a b", "reply": "␣c", "looks": "mean"})
    run = models.load("seeing").run(models.Prompt("a b", image=file.getvalue()), target=" c")
    expected = analysis.word_maps(run)
    assert np.allclose(app.session_state["exports"].arrays["looks"].make(), expected, atol=1e-6)
    assert "image='own.png'" in app.code[0].value

    blind = opened({"model": test_pages.MINILM, "text": "a b"})
    assert any("not given your picture" in button.label for button in blind.button)


def test_a_link_that_gives_only_a_text_reads_only_that(visit):
    app = visit("inspect_heads", {"model": "local:seeing", "text": "a b"}, show_code=True)
    assert "image" not in app.code[0].value and "looks" not in app.session_state["exports"].figures


def test_a_faulty_region_or_word_in_a_link_is_ignored_with_a_note(visit):
    assert "rows of 0 and 1" in visit("word_effects", SEEING | {"region": "1x/0"}).warning[0].value
    assert "answer" in visit("inspect_heads", SEEING | {"answer_word": 99}).warning[0].value


@pytest.mark.parametrize(
    ("effects", "said"), [([0.9, 0.1], "blocking agree"), ([0.1, 0.9], "disagree"), ([0.01, -0.3], "No one region")]
)
def test_the_verdict_follows_the_numbers(effects, said):
    assert said in verdict(pd.DataFrame({"row": 0, "column": [0, 1], "attention": [0.5, 0.1], "effect": effects}))
