"""A tiny model that writes letters, and its pass in plain transformers."""

from functools import cache

import numpy as np
import torch
import transformers

from attention_core import models
from tests.tiny_models import tiny, tiny_tokenizer


@cache
def writer(family="llama"):
    network = tiny(family, transformers.AutoModelForCausalLM, max_position_embeddings=4096).requires_grad_(False)
    network.generation_config.eos_token_id = None
    return network, models.load(network, tiny_tokenizer())


def letters(count, seed=0):
    return " ".join(np.random.default_rng(seed).choice(list("abcdefg"), count))


def ids_of(text):
    return tiny_tokenizer()(text)["input_ids"]


def masked(network, ids, start, blocked=range(0)):
    """The answer's log-probabilities and every weight, with a plain additive mask."""
    allowed = torch.ones(len(ids), len(ids), dtype=torch.bool).tril()
    allowed[blocked.stop :, blocked.start : blocked.stop] = False
    mask = torch.where(allowed, 0.0, -1e30)[None, None]
    output = network(torch.tensor([ids]), attention_mask=mask, output_attentions=True)
    scores = output.logits[0].log_softmax(-1)[range(start - 1, len(ids) - 1), ids[start:]]
    return scores.numpy(), torch.cat(output.attentions)[:, :, start - 1 : -1].numpy()
