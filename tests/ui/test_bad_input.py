"""Bad input and damaged links get a sentence, and what was typed is kept."""

import pytest

from attention_core import errors
from attention_core.server import access
from attention_core.ui.visit import serving
from attention_core.ui.visit.sitemap import PAGES

MINILM = "sentence-transformers/all-MiniLM-L6-v2"


def said(app):
    messages = " ".join(alert.value for alert in [*app.error, *app.warning, *app.info])
    return messages.replace("\\", "").replace("\u2060", "")


@pytest.mark.parametrize(
    ("page", "values", "message"),
    [
        ("hand_lab", {"x": "1,0;nan,5"}, "Row 2, column 1"),
        ("hand_lab", {"x": "1,0;,5"}, "Row 2, column 1"),
        ("hand_lab", {"x": "1e200,0;0,1"}, "too large"),
        ("hand_lab", {"inputs": "qkv", "q": "1,2,3"}, "same number of columns"),
        ("projection_lab", {"wq": "1,2"}, "Wq"),
        ("masks", {"text": " "}, "Type 1 to 16"),
        ("multi_head", {"heads": 3}, "cannot share a width of 8"),
        ("efficient_attention", {"topic": "sparse", "patterns": ""}, "at least one pattern"),
        ("modern_attention", {"topic": "formula", "formula": "1 / key"}, "for query 0 and key 0"),
        ("modern_attention", {"topic": "chart", "models": ""}, "at least one model"),
        ("inspect_heads", {"model": MINILM, "text": " "}, "Type something"),
        ("inspect_heads", {"model": "/etc"}, "Folders on the server"),
        ("inspect_heads", {"model": "someone/else"}, "not on this server's menu"),
        ("inspect_heads", {"model": "gpt2", "text": "Hi", "hide": 1}, "leaves nothing to show"),
        ("compare_heads", {"model": "facebook/dinov2-small"}, "open it in Inspect heads"),
        ("compare_heads", {"model": MINILM, "question": "check", "examples": "no marks"}, "Line 1 needs one {query}"),
        ("head_atlas", {"model": MINILM, "corpus": "upload"}, "Choose a file"),
        ("ablation", {"model": MINILM}, "no trained prediction head"),
        ("ablation", {"target": "Mary"}, "Type a space first"),
    ],
)
def test_the_cause_is_named_and_the_input_kept(visit, page, values, message):
    app = visit(page, values)
    assert message in said(app)
    assert app.session_state["visit"].current.chosen == {name: str(value) for name, value in values.items()}


def test_a_long_text_offers_a_cut(visit):
    app = visit("inspect_heads", {"model": MINILM, "text": "a " * 600})
    assert "602 tokens" in said(app) and "at most 512" in said(app)
    next(button for button in app.button if button.label == "Use the first 512 tokens").click().run()
    assert not app.error and app.session_state["exports"].arrays["head"].make().shape == (512, 512)


def test_one_token_gives_a_one_by_one_view(visit):
    app = visit("inspect_heads", {"model": "gpt2", "text": "Hi"})
    assert app.session_state["exports"].arrays["head"].make().tolist() == [[1]]


def test_a_damaged_link_names_what_was_ignored(visit):
    app = visit("inspect_heads", {"model": MINILM, "layer": 40, "head": 3, "colour": "red"})
    assert "layer = “40”" in said(app) and "ignored: colour" in said(app)
    assert app.session_state["exports"].arrays["head"].title == "Head 5.3"


@pytest.mark.parametrize("junk", ["", "-1", "1e999", "</b>;,", "9" * 30])
@pytest.mark.parametrize("page", PAGES)
def test_no_value_in_a_link_brings_a_page_down(visit, page, junk):
    names = visit(page).session_state["visit"].current.shown.keys() - {"model", "model_b", "text", "text_b"}
    assert said(visit(page, dict.fromkeys(names, junk)))


@pytest.mark.parametrize(
    ("page", "values"), [("inspect_heads", {"model": "roberta-base"}), ("multi_head", {"pytorch": 1, "seed": 77})]
)
def test_without_pytorch_a_page_says_why(visit, monkeypatch, page, values):
    monkeypatch.setattr(errors, "find_spec", lambda name: None)
    monkeypatch.setattr(serving.host.pool, "cards", {})
    monkeypatch.setattr(access, "offered", lambda: [access.canonical("roberta-base")])
    assert "needs PyTorch" in visit(page, values).error[0].value


def test_a_link_cannot_carry_a_longer_label_than_the_browser_takes(visit):
    exports = visit("hand_lab", {"tokens": "a" * 5000 + ",b,c"}).session_state["exports"]
    assert {len(rows[0]) for rows, _ in exports.labels.values()} == {40}
