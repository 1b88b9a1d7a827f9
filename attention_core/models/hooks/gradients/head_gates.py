"""A gate on each head's output: 1 keeps the head and 0 removes it. Pruning asks what each gate is worth."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from attention_core.arrays import Floats
from attention_core.models.hooks.capture import Call
from attention_core.models.hooks.logits import Place, read_logits
from attention_core.models.hooks.passes import Tensors
from attention_core.models.hooks.silencing import silenced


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
    with torch.enable_grad():
        loss = _surprise(_logits(network, example, gates), example).mean()
        return torch.autograd.grad(loss, gates)[0][0].abs().cpu().numpy()


def marks(network: Any, example: Example, gates: Floats) -> tuple[Floats, Floats]:
    """For each setting of the gates (settings, layers, heads): the answers that are right, and their total surprise.

    The settings of one text share a pass, so nothing is padded.
    """
    logits = _logits(network, example, torch.tensor(gates, dtype=torch.float32, device=network.device))
    right = (logits.argmax(-1) == torch.tensor(example.answers, device=logits.device)).sum(-1)
    return right.cpu().numpy(), _surprise(logits, example).sum(-1).cpu().numpy()


def _logits(network: Any, example: Example, gates: Tensor) -> Tensor:
    """(settings of the gates, answers asked for, classes or vocabulary)."""
    batch = {name: tensor.expand(len(gates), *tensor.shape[1:]) for name, tensor in example.tensors.items()}
    place = Place(0, 1 if example.positions is None else example.length)

    def probe(call: Call) -> Tensor:
        return silenced(call.output(), gates[:, call.index])

    logits = read_logits(network, batch, place, probe, gradients=gates.requires_grad)
    return logits if example.positions is None else logits[:, list(example.positions)]


def _surprise(logits: Tensor, example: Example) -> Tensor:
    answers = torch.tensor(example.answers, device=logits.device).expand(len(logits), -1)
    return -logits.log_softmax(-1).gather(-1, answers[..., None])[..., 0]
