"""A norm is linear once its scale is held fixed, and so is the unembedding. So a sum can be read part by part."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn import Module
from transformers.pytorch_utils import Conv1D


def matrix_of(linear: Any) -> Tensor:
    """(inputs, outputs), whichever way the layer stores it."""
    return linear.weight if isinstance(linear, Conv1D) else linear.weight.T


def bias_of(linear: Any) -> Tensor:
    """(outputs,): zeros if the layer has none."""
    return torch.zeros_like(matrix_of(linear)[0]) if linear.bias is None else linear.bias


@dataclass(frozen=True)
class Norm:
    """gain * (x - its mean, if it centres) / scale + bias: LayerNorm, RMSNorm and their variants."""

    module: Module
    gain: Tensor
    bias: Tensor
    centres: bool
    epsilon: float

    @classmethod
    def measure(cls, module: Module, like: Tensor) -> "Norm":
        """Found by trying the module, since families store the gain differently."""
        ones = like.new_ones(1, like.shape[-1])
        bias = module(0 * ones)[0]
        level = module(1024 * ones)[0] - bias  # large, so that epsilon does not count
        centres = bool(level.abs().max() < 1e-2)
        zigzag = 1024 * (ones.cumsum(-1) % 2 * 2 - 1)
        standard = torch.nn.functional.layer_norm(zigzag, zigzag.shape[1:])[0]
        gain = (module(zigzag)[0] - bias) / standard if centres else level
        epsilon = getattr(module, "eps", None) or getattr(module, "variance_epsilon", 1e-5)
        return cls(module, gain, bias, centres, float(epsilon))

    def share(self, parts: Tensor, whole: Tensor) -> Tensor:
        """What each part of `whole` adds to its norm. With the bias, the shares sum to it."""
        return self.gain * self.centred(parts) / self.scale_of(whole)

    def pulled_back(self, direction: Tensor, whole: Tensor) -> Tensor:
        """The same direction before the norm: `part · pulled_back(direction)` is `share(part) · direction`."""
        return self.centred(self.gain * direction) / self.scale_of(whole)

    def folded_into(self, matrix: Tensor) -> Tensor:
        """A matrix (..., width, outputs) that reads the norm's output, with the gain and the centring moved into it."""
        return self.centred(self.gain * matrix.mT).mT

    def centred(self, x: Tensor) -> Tensor:
        return x - x.mean(-1, keepdim=True) if self.centres else x

    def scale_of(self, whole: Tensor) -> Tensor:
        return (self.centred(whole).square().mean(-1, keepdim=True) + self.epsilon).sqrt()


@dataclass(frozen=True)
class Unembedding:
    """From the stream that leaves the last block to the logits."""

    norm: Norm
    linear: torch.nn.Linear  # and not a view of its weights, which would hold their memory when a server moves them
    multiplier: float = 1.0
    softcap: float | None = None

    @property
    def matrix(self) -> Tensor:
        """(width, vocabulary or classes)"""
        return self.linear.weight.detach().T

    @property
    def bias(self) -> Tensor | None:
        return None if self.linear.bias is None else self.linear.bias.detach()

    def gains(self, logits: Tensor) -> Tensor:
        """Each logit over what the matrix gave for it. A soft cap is held fixed, as a norm's scale is."""
        if not self.softcap:
            return torch.full_like(logits, self.multiplier)
        squashed = (logits.cpu().double() / self.softcap).abs().clamp(1e-9, 1 - 1e-9)
        return self.multiplier * (squashed / squashed.atanh()).to(logits.dtype).to(logits.device)
