"""Real models, seen through the same `AttentionTrace` as a hand example.

PyTorch and transformers are imported by the first `load`, not by importing this package.
"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from attention_core.errors import require_pytorch
from attention_core.models.prompt import Prompt
from attention_core.models.run import Run

if TYPE_CHECKING:
    import torch

    from attention_core.models.model import Model

__all__ = ["Prompt", "Run", "load", "read_weights", "record"]


def load(
    source: Any,
    tokenizer: Any = None,
    *,
    revision: str | None = None,
    device: str | None = None,
    dtype: Any = None,
    tower: str | None = None,
) -> Model:
    """Load a Hub id, a Hub URL or a local folder, or wrap a transformers model and its tokenizer.

    A model that you pass in is left as it was found. Private Hub models use `HF_TOKEN`.
    dtype: "float32", or "bfloat16" for half the memory. tower: "image" or "text", for CLIP and SigLIP.
    """
    require_pytorch()
    from attention_core.models import loading

    return loading.load(source, tokenizer, revision, device, dtype, tower)


def record(module: torch.nn.Module, /, *inputs: Any, labels: Any = None, example: int = 0, **named: Any) -> Run:
    """Call any PyTorch module once, as `module(*inputs, **named)`, and keep the attention of one example of its batch.

    `labels` name the positions: one list, or `(source, target)` where there is cross-attention.
    """
    from attention_core.models import any_module

    return any_module.record(module, inputs, named, labels, example)


def read_weights(name: str | Path, data: bytes | None = None, *, array: str | None = None, example: int = 0) -> Run:
    """Read an NPZ or NPY file, or `data` as if it had that name. With no `array`, the likeliest one is taken."""
    from attention_core.models import given

    return given.run_of_file(name, data, array, example)
