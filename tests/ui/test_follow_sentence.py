"""Following a sentence when the input or the model does not suit, and a head's words in Inspect heads."""

import pytest
from numpy.testing import assert_allclose

from attention_core.analysis.stream.close_up import close_up
from attention_core.analysis.stream.sentence import Sentence
from attention_core.models.catalogue import DRINK, GPT2
from tests.ui.test_uploads import words_on

DISTILBERT = "distilbert/distilbert-base-uncased"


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


def test_each_blank_has_its_own_answer(visit, load):
    text = "The [MASK] barked and the cow ate some [MASK]."
    blanks = [at for at, label in enumerate(load(DISTILBERT).run(text).labels) if label == "[MASK]"]
    encoded = load(DISTILBERT).encode(text).tensors
    for blank in blanks:
        app = visit("follow_sentence", {"model": DISTILBERT, "text": text, "token": blank})
        expected = load(DISTILBERT).network(**encoded).logits[0, blank]
        assert_allclose(app.session_state["exports"].arrays["logits"].make(), expected, atol=1e-3)


def test_the_chosen_answer_stays_when_it_leaves_the_likeliest(visit, gpt2):
    [tiger] = gpt2.text.tokenizer(" tiger")["input_ids"]
    app = visit("follow_sentence", {"target": tiger})
    assert not app.warning and "␣tiger" in words_on(app)


def test_a_link_carries_the_cell_inside_a_stage(visit):
    app = visit("follow_sentence", {"open": "weights", "within": "score", "key": 3}, share=True)
    link = next(code.value for code in app.code if code.value.startswith("http"))
    assert "within=score" in link and "key=3" in link and "the key “John”" in words_on(app)


def test_berts_mlp_stage_shows_its_sum_and_its_norm(visit, load):
    text, network = "The cat sat.", load(DISTILBERT).network
    app = visit("follow_sentence", {"model": DISTILBERT, "text": text, "open": "mlp", "layer": 2, "token": 2})
    stream, mlp, total, end = app.session_state["exports"].arrays["stage.vectors"].make()
    hidden = network(**load(DISTILBERT).encode(text).tensors, output_hidden_states=True).hidden_states
    assert_allclose(stream + mlp, total, atol=1e-5)
    norm = close_up(load(DISTILBERT), Sentence(text), 2, 2).norms_after[1]
    assert_allclose(
        [end[0], (total[0] - norm.mean) / norm.scale * norm.gain + norm.bias], hidden[3][0, 2, 0], atol=1e-4
    )
