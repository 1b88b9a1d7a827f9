"""From a name, a folder or a loaded transformers model to a `Model`."""

import copy
import itertools
import threading
from functools import partial
from pathlib import Path
from typing import Any

import torch

from attention_core.errors import InputError
from attention_core.models.catalogue import CATALOGUE
from attention_core.models.checkpoints import checkpoint, hub
from attention_core.models.checkpoints.checkpoint import Checkpoint
from attention_core.models.checkpoints.quiet import quietly
from attention_core.models.model import Model
from attention_core.settings import settings

_building = threading.RLock()  # transformers patches globals while it builds a network


def load(source: Any, preprocessor: Any, revision: str | None, device: str | None) -> Model:
    if isinstance(source, torch.nn.Module):
        return _wrap(source, preprocessor, device)
    if not isinstance(source, str | Path):
        raise InputError("Pass a Hub id, a Hub URL, a folder, or a transformers model with its tokenizer.")
    folder = Path(source).expanduser()
    if str(source).strip() and len(str(source)) < 255 and folder.is_dir():
        return build(examine(str(source), folder), device, preprocessor)
    if isinstance(source, Path) or source.startswith(("/", ".", "~")):
        raise InputError(f"There is no folder {source}. Give the folder that holds config.json.")
    name = hub.parse_name(source)
    name = hub.parse_name(f"{name.repo}@{revision}") if revision else name
    return build(from_hub(name), device, preprocessor)


def from_hub(
    name: hub.HubName, *, use_token: bool = True, cache_dir: Path | None = None, progress: hub.Progress | None = None
) -> Checkpoint:
    check = partial(examine, str(name))
    if str(name) in CATALOGUE:
        return check(hub.fetch_public(name, progress))
    return check(hub.fetch(name, check, use_token=use_token, cache_dir=cache_dir, progress=progress))


def examine(name: str, folder: Path) -> Checkpoint:
    with _building, quietly():
        return checkpoint.examine(name, folder)


def build(found: Checkpoint, device: str | None = None, preprocessor: Any = None) -> Model:
    target = _device(device or settings().device)
    with _building, quietly():
        network, is_trained = checkpoint.read_network(found)
        preprocessor = copy.deepcopy(preprocessor) if preprocessor else checkpoint.read_preprocessor(found)
        return Model(found.name, network.to(target).eval(), preprocessor, has_trained_head=is_trained)


def _wrap(original: Any, preprocessor: Any, device: str | None) -> Model:
    """Copy the modules but share the weights, so that the caller's model is never touched."""
    if preprocessor is None or not hasattr(original, "config"):
        raise InputError("Pass a transformers model with its tokenizer: `models.load(model, tokenizer)`.")
    target = _device(device) if device else original.device
    shared: dict[int, Any] = {}
    for tensor in itertools.chain(original.parameters(), original.buffers()):
        data = tensor.detach().to(target, torch.float32 if tensor.is_floating_point() else tensor.dtype)
        is_parameter = isinstance(tensor, torch.nn.Parameter)
        shared[id(tensor)] = torch.nn.Parameter(data, requires_grad=False) if is_parameter else data
    network = copy.deepcopy(original, shared).eval()
    name = original.config.name_or_path or type(original).__name__
    with _building, quietly():
        network.set_attn_implementation("eager")
        return Model(name, network, copy.deepcopy(preprocessor), _head_came_with_checkpoint(original))


def _head_came_with_checkpoint(network: Any) -> bool:
    """A checkpoint saved for another task leaves this head randomly initialised."""
    config = network.config
    saved_for = {checkpoint.task_of(config.model_type, name) for name in config.architectures or []}
    return not saved_for or checkpoint.task_of(config.model_type, type(network).__name__) in saved_for


def _device(name: str) -> torch.device:
    available = {"cpu": True, "cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    processor, _, index = name.partition(":")
    if not available.get(processor) or (index and not (index.isdecimal() and int(index) < torch.cuda.device_count())):
        choices = ", ".join(each for each, present in available.items() if present)
        raise InputError(f"The device “{name}” is not available to PyTorch here. Choose from: {choices}.")
    return torch.device(name)
