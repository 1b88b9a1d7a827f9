"""Letting a model stay built without holding its weights' memory."""

from __future__ import annotations

import sys
import tempfile
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from attention_core.server import memory
from attention_core.server.uploads import has_disk_for

if TYPE_CHECKING:
    from torch import Tensor
    from torch.nn import Module

    from attention_core.models.model import Model

# Finding the files takes as long as a pass, so it is done once: a server never writes to weights. The tensors keep
# the files mapped, so that their addresses cannot come to mean something else.
_mapped: WeakKeyDictionary[Module, tuple[list[Tensor], list[range]]] = WeakKeyDictionary()


def give_back(model: Model) -> bool:
    """False where they are not mapped from a file, as after a change of precision or an adapter, or on a GPU."""
    if model.network.device.type != "cpu":
        return False
    weights, spans = _mapped.get(model.network) or _find_files(model)
    memory.give_back_mapped(spans)
    in_copies = sum(each.nbytes for each in weights if not any(each.data_ptr() in span for span in spans))
    if is_mapped := in_copies < 0.05 * sum(each.nbytes for each in weights):
        _mapped[model.network] = weights, spans
    return is_mapped


def move_to_disk(model: Model) -> bool:
    """Map them from a temporary file, which lasts as long as they do. Says whether that was possible."""
    import torch

    weights = list(model.network.parameters())
    is_of_use = sys.platform == "linux" and model.network.device.type == "cpu"
    if not (is_of_use and has_disk_for(4 * sum(each.nbytes for each in weights))):  # uploads need the disk more
        return False
    with tempfile.NamedTemporaryFile() as file:
        try:
            torch.save([each.data for each in weights], file.name)
        except RuntimeError:  # the disk has filled meanwhile
            return False
        for each, mapped in zip(weights, torch.load(file.name, mmap=True, weights_only=True), strict=True):
            each.data = mapped
    memory.release_memory()
    return True


def _find_files(model: Model) -> tuple[list[Tensor], list[range]]:
    weights = [each.data for each in model.network.parameters()]
    return weights, memory.mapped_files_at([each.data_ptr() for each in weights])
