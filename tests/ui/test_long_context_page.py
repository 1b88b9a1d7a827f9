"""How Long contexts makes its prompt, and what it says when it cannot."""

import pytest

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
    assert arguments in snippet(visit("long_context", SMALL | values, show_code=True))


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


def test_long_work_waits_for_a_click_and_says_how_long(visit):
    app = visit("long_context", SMALL | {"documents": "Seven more words go on this line.\n\n" * 90})
    assert any(each.label.replace("\\", "").startswith("Test the passages (about ") for each in app.button)
