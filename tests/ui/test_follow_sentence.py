"""Following a sentence when the input or the model does not suit, and a head's words in Inspect heads."""

import pytest

from attention_core.models.catalogue import DRINK, GPT2


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"text": " "}, "Type a sentence"),
        ({"text": "a " * 1100}, "1,024"),
        ({"model": "sentence-transformers/all-MiniLM-L6-v2"}, "no trained head"),
        ({"unfinished": "99999"}, "no answer number"),
        ({"layer": 40, "token": 99, "temperature": 0}, "Ignored"),
    ],
)
def test_what_cannot_be_followed_is_named(visit, values, message):
    app = visit("follow_sentence", values)
    assert any(message in each.value.replace("\\", "") for each in [*app.info, *app.error, *app.warning])


@pytest.mark.parametrize("stage", ["before", "weights", "mixed", "answer"])
def test_one_token_is_enough(visit, stage):
    app = visit("follow_sentence", {"text": "a", "open": stage, "layer": 0, "top_k": 1})
    assert not app.error and app.session_state["exports"].arrays["weights"].make().tolist() == [[1]]


def test_inspect_heads_shows_what_a_head_writes(visit):
    app = visit("inspect_heads", {"model": GPT2, "text": DRINK, "layer": 9, "head": 9})
    assert app.session_state["exports"].tables["head_writes"].make().label[0] == "␣Mary"
