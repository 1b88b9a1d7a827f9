"""Work of over ten seconds waits for a click that says how long it takes, and the page shows what it has meanwhile."""

import numpy as np
import pytest
import transformers

from attention_core import analysis, models
from attention_core.server import sizes
from attention_core.server.cache import ByteCache
from attention_core.ui.visit import serving
from attention_core.ui.widgets import show
from tests.models.test_checkpoints import saved
from tests.tiny_models import tiny
from tests.tiny_tokenizers import MOST_IDS

TEXT = "the cat sat on the mat"
TASK = {"prompts": "typed", "rows": f"{TEXT},␣the,␣cat,the mat sat on the cat"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("models")
    saved(tiny("llama", transformers.AutoModelForCausalLM, vocab_size=MOST_IDS, num_hidden_layers=4), root / "slow")
    return root


@pytest.fixture
def page(folder, configure, visit, monkeypatch):
    """Opens a page on a machine that takes a second for so many tokens."""
    configure(models_dir=folder)
    monkeypatch.setattr(serving.host, "results", ByteCache(10**8))

    def opened(name, tokens_a_second, **values):
        monkeypatch.setattr(sizes, "seconds_of_job", lambda job, card: job.tokens / tokens_a_second)
        app = visit(name, {"model": "local:slow"} | values, show_code=True)
        assert not app.error
        return app

    return opened


@pytest.fixture
def drawn(monkeypatch):
    """Every picture, drafts too, in order."""
    figures, draft = [], show.draft
    monkeypatch.setattr(
        show, "draft", lambda shown, *rest, **more: figures.append(shown) or draft(shown, *rest, **more)
    )
    return figures


def questions(app):
    return {label: each for each in app.button if "(about " in (label := each.label.replace("\\", ""))}


def effects(app, table):
    return app.session_state["exports"].tables[table].make().sort_index()["effect"]


def test_ablation_shows_the_labelled_estimate_until_the_exact_sweep_is_asked_for(page, folder):
    app, model = page("ablation", 3, text=TEXT, reply="␣the"), models.load(str(folder / "slow"))
    [(label, button)] = questions(app).items()
    assert label.startswith("Test each of the 16 heads (about ")
    assert app.session_state["exports"].figures["effect_map"].title == "Estimated effect of each head"
    assert "estimate=True" in app.code[0].value
    np.testing.assert_allclose(
        effects(app, "estimates"), analysis.head_effects(model, TEXT, " the", estimate=True)["effect"], atol=1e-6
    )
    assert not questions(button.click().run()) and "estimate=True" not in app.code[0].value
    np.testing.assert_allclose(effects(app, "effects"), analysis.head_effects(model, TEXT, " the")["effect"], atol=1e-6)


def test_a_sweep_that_starts_by_itself_draws_its_estimate_first(page, drawn):
    assert not questions(page("ablation", 20, text=TEXT))
    maps = [each.title for each in drawn if each.id.startswith("effect_")]
    assert maps == ["Estimated effect of each head", "Effect of each head"]


def test_the_same_sweep_waits_for_a_click_in_a_crowd(page, monkeypatch):
    monkeypatch.setattr(serving.host._models.crowding, "slowing", lambda now: 10)
    assert questions(page("ablation", 20, text=TEXT))


def test_circuits_gives_the_estimates_as_its_result_until_the_exact_ones_are_asked_for(page):
    app = page("circuits", 20, **TASK, step="heads", circuit="")
    assert any(label.startswith("Measure the exact effects") for label in questions(app))
    assert np.isfinite(effects(app, "effects")).all()
    assert app.session_state["exports"].notes == ["These effects are estimates from the gradient."]
    assert "first=" not in app.code[0].value


def test_word_effects_draws_the_methods_that_are_ready(page, drawn):
    assert not any("Integrated" in label for label in questions(page("word_effects", 200, text=TEXT, steps=64)))
    assert [len(each.rows) for each in drawn if each.view == "word_effects"][-2:] == [4, 5]
    assert any("Integrated" in label for label in questions(page("word_effects", 50, text=TEXT, steps=128)))


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("ablation", {"experiment": "prune"}),
        ("word_effects", {"text": "the cat", "steps": 16, "test": "set"}),
        ("head_atlas", {}),
        ("circuits", TASK | {"step": "paths", "circuit": "3.1"}),
        ("circuits", TASK | {"step": "proof", "circuit": "3.1"}),
    ],
)
def test_every_long_job_asks_first(page, name, values):
    assert questions(page(name, 8, **values))


@pytest.mark.parametrize("has_a_crowd", [False, True])
def test_in_a_crowd_even_a_quick_sweep_waits_and_its_estimate_does_not(page, monkeypatch, has_a_crowd):
    monkeypatch.setattr(serving.host, "has_a_crowd", lambda: has_a_crowd)
    app = page("ablation", 10_000, text=TEXT, reply="␣the")
    assert len(questions(app)) == has_a_crowd
    assert app.session_state["exports"].figures["effect_map"].title.startswith("Estimated") == has_a_crowd
