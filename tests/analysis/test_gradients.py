"""Scores, and passes that keep gradients."""

import pytest
import torch
from transformers import AutoModelForCausalLM, AutoModelForSequenceClassification

from attention_core import models
from attention_core.analysis.scoring.scores import Score, checked_measure
from attention_core.models.hooks.capture import probing
from attention_core.models.hooks.passes import forward
from tests.tiny_models import tiny, tiny_tokenizer


@pytest.mark.parametrize(
    ("score", "expected"),
    [
        (Score("logit", [2], [0]), 2.0),
        (Score("centred_logit", [2, 0]), 1.0 + 2.0),
        (Score("log_probability", [2]), -0.40760596),
        (Score("log_probability", [2, 0], [2]), -0.09492296),
    ],
)
def test_a_score_adds_up_the_tokens_of_its_answers(score, expected):
    assert score(torch.tensor([[[1.0, 2, 3], [3, 0, 0]]])).tolist() == pytest.approx([expected])


@pytest.mark.parametrize(
    ("problem", "measure"),
    [(None, "log_probability"), ("multi_label_classification", "logit"), ("regression", "logit")],
)
def test_only_rivals_are_scored_through_a_softmax(problem, measure):
    network = tiny("bert", AutoModelForSequenceClassification)
    network.config.problem_type = problem
    assert checked_measure(models.load(network, tiny_tokenizer()).card, None) == measure


@pytest.mark.parametrize("family", ["gpt2", "llama", "gemma2", "gpt_oss"])
def test_gradients_of_the_weights_match_eager_attention(family):
    network = tiny(family, AutoModelForCausalLM)
    model, score, kept = models.load(network, tiny_tokenizer()), Score("log_probability", [5]), []
    tensors = model.encode("a b c d e f").tensors

    def keep(call):
        kept.append(call.weights().requires_grad_())
        return call.mix(kept[-1])

    with probing(keep, gradients=True):
        found = torch.autograd.grad(score(forward(model.network, tensors, with_head=True).logits[0, -1:]), kept)
    output = network(**tensors, output_attentions=True)
    expected = torch.autograd.grad(score(output.logits[0, -1:]), output.attentions)
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-3)
    assert all(weight.grad is None and not weight.requires_grad for weight in model.network.parameters())
