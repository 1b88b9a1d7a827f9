"""How Long contexts makes its prompt, and what it says when it cannot."""

import pytest

from attention_core import analysis
from tests.languages.on_page import texts_on

SMALL = {"model": "distilbert/distilgpt2", "count": 1, "text": "Why?"}


def snippet(app):
    return next(code.value for code in app.code if code.value.endswith("print(result)"))


@pytest.mark.parametrize(
    ("values", "arguments"),
    [
        ({"documents": "Hi. Go.\n\nC.", "cut": "sentences"}, r"'Hi. Go.\n\nC.\n\nWhy?', ['Hi.', 'Go.', 'C.']"),
        ({"documents": "A. B.\n\nC.", "order": "2,1"}, r"'C.\n\nA. B.\n\nWhy?', ['C.', 'A. B.']"),
        ({"documents": "A --- B\n\nC --- D", "cut": "hand", "off": "3"}, r"'A\n\nB\n\nC\n\nWhy?', ['A', 'B\n\nC']"),
        ({"text": "A.\n\nB.\n\nWhy?"}, r"'A.\n\nB.\n\nWhy?', ['A.', 'B.']"),  # a whole prompt, from another page
    ],
)
def test_the_prompt_is_cut_and_arranged(visit, values, arguments):
    assert arguments in snippet(visit("long_context", SMALL | values | {"start_token": "auto"}, show_code=True))


@pytest.mark.parametrize(
    ("values", "error", "button"),
    [
        ({"documents": "word " * 1500}, "this page reads at most 1,024", "Use the first"),
        ({"documents": "word " * 6000}, "far more than this page reads", "Use the first"),
        ({"documents": "Go on.\n\n" * 121}, "121 passages", None),
        ({"topic": "heads", "needle_answer": "blue"}, "not in the needle", None),
        ({"model": "distilbert/distilbert-base-uncased"}, "writes token by token", "Use SmolLM2"),
    ],
)
def test_what_cannot_be_read_is_named(visit, values, error, button):
    app = visit("long_context", SMALL | values)
    assert error in app.error[0].value.replace("\\", "")
    assert button is None or any(each.label.startswith(button) for each in app.button)


@pytest.mark.parametrize(("values", "is_warned"), [({}, False), ({"start_token": 0}, True)])
def test_a_passage_that_holds_the_sink_is_pointed_out(visit, values, is_warned):
    app = visit("long_context", SMALL | {"documents": "A.\n\nB."} | values)
    assert any("Add the start token" in text for text in texts_on(app)) == is_warned


def test_long_work_waits_for_a_click_and_says_how_long(visit):
    app = visit("long_context", SMALL | {"documents": "Seven more words go on this line.\n\n" * 90})
    assert any(each.label.replace("\\", "").startswith("Test the passages (about ") for each in app.button)


def test_the_budgets_are_plotted_with_their_memory(visit, monkeypatch):
    start = analysis.budget_curve.__wrapped__
    monkeypatch.setattr(start, "__defaults__", ((10, 200), ("window", "h2o")))
    monkeypatch.setattr(start, "__kwdefaults__", start.__kwdefaults__ | {"length": 20, "needles": 1})
    app = visit("long_context", SMALL | {"topic": "cache", "documents": "A.", "seed": 7})
    exports = app.session_state["exports"]
    assert exports.tables["budgets"].make()["budget"].tolist()[1:] == [10, 200, 10, 200]
    assert all(exports.figures[id].make() for id in ("recall", "perplexity", "sink"))
    assert any("A budget of 200 tokens saves 0% of the memory" in text for text in texts_on(app))
