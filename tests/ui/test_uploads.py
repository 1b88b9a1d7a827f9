"""An uploaded table's columns, on the page."""

import numpy as np

from attention_core.io.saved_state import SavedState, Upload
from attention_core.ui.visit import state
from attention_core.ui.visit.session import Visit

PROMPTS = b"first,clean,correct,other\nx,The keys, are, is\ny,An old dog, is, are\n"


def with_upload(visit, page, values, slot, data, **session):
    now = Visit()
    query = state.query_for(SavedState(page, values, {slot: Upload("own.csv", data)}), now)
    return visit(page, query, visit=now, **session)


def words_on(app):
    return " ".join(each.proto.body for each in app.get("html"))


def test_circuits_names_unused_columns_and_lets_any_be_assigned(visit, tmp_path, monkeypatch):
    values = {"model": "distilbert/distilgpt2", "prompts": "upload", "circuit": "", "column": ""}
    fold = {"circuits.fold.Columns, and how the file is read": True}
    app = with_upload(visit, "circuits", values, "table", PROMPTS, show_code=True, **fold)
    assert not app.warning and "Text = “clean”, Answer = “correct”. Not used: “first”, “other”." in words_on(app)

    next(menu for menu in app.selectbox if menu.label == "Wrong answer").select("3").run()
    assert "Wrong answer = “other”. Not used: “first”." in words_on(app)
    (tmp_path / "own.csv").write_bytes(PROMPTS)
    monkeypatch.chdir(tmp_path)
    exec(next(code.value for code in app.code if code.value.endswith("print(result)")), namespace := {})
    shown = app.session_state["exports"].tables["scores"].make()
    assert shown["versus"].tolist() == ["␣is", "␣are"] and np.allclose(shown["score"], namespace["result"]["score"])


def test_a_labelled_set_and_a_corpus_name_their_unused_columns(visit):
    data = b"question,sentence,label,source\nWho?,A cat.,1,web\nWhy?,It is.,0,web\n"
    app = with_upload(
        visit, "word_effects", {"text": "So.", "steps": "16", "test": "errors", "set": "upload"}, "set", data
    )
    assert "Text = “question”, Second sentence = “sentence”, Label = “label”. Not used: “source”." in words_on(app)
    values = {"model": "sentence-transformers/all-MiniLM-L6-v2", "corpus": "upload"}
    app = with_upload(visit, "head_atlas", values, "sentences", data)
    assert "Text = “sentence”. Not used: “question”, “label”, “source”." in words_on(app)
