"""A gate on each head's output: 1 keeps the head and 0 removes it. Pruning asks what each gate is worth."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from attention_core.arrays import Floats
from attention_core.models.hooks.capture import Call, Probe, probing
from attention_core.models.hooks.passes import Tensors, forward


@dataclass(frozen=True)
class Example:
    """One text and the right answers: a class, or a token at each of some positions."""

    tensors: Tensors
    answers: Sequence[int]
    positions: Sequence[int] | None = None

    @property
    def length(self) -> int:
        return self.tensors["input_ids"].shape[1]


def importance(network: Any, example: Example, shape: tuple[int, int]) -> Floats:
    """(layers, heads): |d loss / d gate| with every gate open (Michel et al. 2019)."""
    gates = torch.ones(1, *shape, device=network.device, requires_grad=True)
    with probing(_through(gates), gradients=True):
        loss = _surprise(_logits(network, example, 1), example).mean()
        return torch.autograd.grad(loss, gates)[0][0].abs().cpu().numpy()


def marks(network: Any, example: Example, gates: Floats) -> tuple[Floats, Floats]:
    """For each setting of the gates (settings, layers, heads): the answers that are right, and their total surprise.

    The settings of one text share a pass, so nothing is padded.
    """
    with probing(_through(torch.tensor(gates, dtype=torch.float32, device=network.device))):
        logits = _logits(network, example, len(gates))
        right = (logits.argmax(-1) == torch.tensor(example.answers, device=logits.device)).sum(-1)
        return right.cpu().numpy(), _surprise(logits, example).sum(-1).cpu().numpy()


def class_logits(network: Any, texts: Sequence[Tensors]) -> Floats:
    """(texts, classes), for texts of equal length."""
    batch = {name: torch.cat([text[name] for text in texts]) for name in texts[0]}
    with probing(Call.output):
        return forward(network, batch, with_head=True).logits.cpu().numpy()


def _through(gates: Tensor) -> Probe:
    return lambda call: call.output() * gates[:, call.index, :, None, None]


def _logits(network: Any, example: Example, copies: int) -> Tensor:
    """(copies, answers asked for, classes or vocabulary)."""
    batch = {name: tensor.expand(copies, -1) for name, tensor in example.tensors.items()}
    logits = forward(network, batch, with_head=True).logits
    return logits[:, None] if example.positions is None else logits[:, list(example.positions)]


def _surprise(logits: Tensor, example: Example) -> Tensor:
    answers = torch.tensor(example.answers, device=logits.device).expand(len(logits), -1)
    return -logits.log_softmax(-1).gather(-1, answers[..., None])[..., 0]
