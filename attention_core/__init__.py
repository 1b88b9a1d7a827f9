"""Attention from scratch, and the same attention inside real models.

Importing this package loads NumPy only. PyTorch and transformers load with the first model.
"""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from attention_core.attention import AttentionTrace, attend, softmax
from attention_core.errors import InputError
from attention_core.homework.checking import check_attention
from attention_core.metrics import entropy

if TYPE_CHECKING:
    from attention_core.views.standalone import RunView

__all__ = ["AttentionTrace", "InputError", "attend", "check_attention", "entropy", "softmax", "view"]
__version__ = "1.0.0"


def view(
    weights: Any, tokens: Iterable[object] | None = None, keys: Iterable[object] | None = None, *, example: int = 0
) -> RunView:
    """Show weights in a notebook, or `.save` them as one HTML file.

    They are an array or tensor shaped (layer, head, query, key), perhaps without the first two axes, or transformers'
    tuple of attentions, of whose batch one `example` is shown. `keys` label the keys, if they are not the `tokens`.
    """
    from attention_core.models.given import run_of_weights

    run = run_of_weights(weights, tokens, keys, example=example)
    if run.notes:
        warnings.warn(" ".join(run.notes), stacklevel=2)
    return run.view()
