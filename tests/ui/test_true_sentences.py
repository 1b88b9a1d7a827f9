"""What the pages say holds of partial, tied and tiny results, and is about what the visitor chose."""

import numpy as np
import pandas as pd
import pytest

from attention_core import models
from attention_core.experiments import welcome
from attention_core.ui.screens.ablation.head_switches import reading

SST2 = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"


def said(app):
    return " ".join(element.proto.body for element in app.get("html") if "<style>" not in element.proto.body)


def shown(app):
    return app.session_state["visit"].current.shown


def sweep(weights, effects):
    return pd.DataFrame({"layer": 0, "head": range(len(weights)), "weight": weights, "effect": effects})


def test_a_stopped_sweep_still_names_the_head_that_looks_most():
    sentence = reading(sweep([0.2, 0.9], [1.0, np.nan]), "Mary", "score", is_patch=False)
    assert sentence.startswith("Head 0.1 looks") and "stopped before it reached that head" in sentence


def test_ties_and_tiny_effects_are_said():
    sentence = reading(sweep([0.5, 0.5, 0.5], [-2.5e-6, 0, 0]), "Mary", "score", is_patch=False)
    assert "2 other heads tie" in sentence and "−2.50e−6" in sentence


def test_a_classifier_opens_on_its_logit_difference(visit):
    app = visit("ablation", {"model": SST2})
    assert app.session_state["exports"].tables["effects"].make()["before"].iloc[0] == pytest.approx(8.469, abs=2e-3)


def test_the_code_gives_the_score_before_and_after(visit, load, monkeypatch, capsys):
    app = visit("ablation", {"off": "10.7,0.10"}, show_code=True)
    monkeypatch.setattr(models, "load", load)
    exec(app.code[0].value.rpartition("result = ")[0], {})
    before, after = map(float, capsys.readouterr().out.split())
    assert before == pytest.approx(2.006, abs=2e-3) and f"from {before:.3f} to {after:.3f}" in said(app)


def test_patching_never_compares_a_text_with_itself(visit):
    example = shown(visit("ablation", {"model": SST2, "mode": "patch"}))
    assert example["patch_from"] != example["text"]
    assert "Change a word" in visit("ablation", {"model": SST2, "mode": "patch", "text": "So so."}).info[0].value


def test_a_causal_model_is_said_to_keep_its_mask(visit):
    assert "causal mask of its own" in said(visit("ablation", {"experiment": "kernel", "limits": ""}))
    assert "causal mask of its own" not in said(visit("ablation", {"experiment": "kernel"}))


def test_another_model_forgets_the_old_ones_head_without_a_warning(visit):
    app = visit("ablation", {"layer": 11, "head": 3})
    next(menu for menu in app.selectbox if menu.label == "Model").set_value(SST2).run()
    assert not app.warning and shown(app)["off"] == ""


def test_models_of_different_depth_compare_without_an_error(visit):
    app = visit("compare_heads", {"model_b": MINILM}, show_code=True)
    assert not app.error and app.code and "their heads cannot be paired" in said(app)


def test_editing_panel_b_keeps_the_words_chosen_for_a(visit):
    app = visit("compare_heads", {"model": MINILM, "question": "link", "from": 3, "to": 6})
    next(box for box in app.text_area if box.label == "Panel B").set_value("Cats purr.").run()
    assert (shown(app)["text_b"], shown(app)["from"], shown(app)["to"]) == ("Cats purr.", "3", "6")


@pytest.mark.parametrize("ending", welcome.ENDINGS)
def test_the_home_pages_head_is_berts(bert, ending):
    trace, labels = welcome.recorded_head(ending)
    run = bert.run(welcome.sentence(ending))
    assert labels == run.labels and np.allclose(trace.output, run.head(*welcome.HEAD).output, atol=1e-3)
    assert np.allclose(trace.weights, run.weights(*welcome.HEAD), atol=1e-4)
