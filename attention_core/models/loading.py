"""From a name, a folder or a loaded transformers model to a `Model`."""

import copy
import threading
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import torch

from attention_core.errors import InputError, refusing_when_full
from attention_core.jobs import giving_way
from attention_core.models import devices
from attention_core.models.catalogue import CATALOGUE
from attention_core.models.checkpoints import checkpoint, hub, parts
from attention_core.models.checkpoints.adapters import Adapter, read_adapter
from attention_core.models.checkpoints.checkpoint import Checkpoint
from attention_core.models.checkpoints.quiet import quietly
from attention_core.models.hooks.capture import use_attention
from attention_core.models.model import Model
from attention_core.phrases import phrase
from attention_core.settings import DTYPES, settings

_building = threading.RLock()  # transformers patches globals while it builds a network


def load(
    source: Any,
    preprocessor: Any,
    revision: str | None,
    device: str | None,
    dtype: Any = None,
    tower: str | None = None,
) -> Model:
    dtype = _dtype(dtype)
    if tower not in (None, "image", "text"):
        raise InputError(phrase("There is no tower called {tower!r}. Use “image” or “text”.", tower=tower))
    if isinstance(source, torch.nn.Module):
        return _wrap(source, preprocessor, device, dtype, tower or "")
    if not isinstance(source, str | Path):
        raise InputError(phrase("Pass a Hub id, a Hub URL, a folder, or a transformers model with its tokenizer."))
    place, named_tower = hub.split_tower(str(source))
    tower = tower or named_tower
    if _is_folder(place):
        found = examine(f"{place}#{tower}" if tower else place, Path(place).expanduser(), dtype)
        return build(found, device, preprocessor)
    if isinstance(source, Path) or source.startswith(("/", ".", "~")):
        raise InputError(phrase("There is no folder {place}. Give the folder that holds config.json.", place=place))
    name = hub.parse_name(place)
    name = hub.parse_name(str(replace(name, revision=revision or name.revision, tower=tower)))
    return build(from_hub(name, dtype=dtype), device, preprocessor)


def from_hub(
    name: hub.HubName,
    *,
    use_token: bool = True,
    cache_dir: Path | None = None,
    progress: hub.Progress | None = None,
    dtype: str | None = None,
) -> Checkpoint:
    def download(which: hub.HubName, check: Callable[[Path], object]) -> Path:
        if str(which) in CATALOGUE:
            return hub.fetch_public(which, progress)
        return hub.fetch(which, check, use_token=use_token, cache_dir=cache_dir, progress=progress)

    def check_early(folder: Path) -> object:
        return read_adapter(str(name), folder) or _examine(str(name), folder, dtype)

    folder = download(name, check_early)
    if adapter := read_adapter(str(name), folder):
        # Its base is only ever a Hub name, fetched with the same rights: a stranger's file may not name a folder here.
        check = partial(_examine, str(name), dtype=dtype, adapter=adapter)
        return check(download(_base_of(adapter), check))
    return replace(_examine(str(name), folder, dtype), outer_folder=name.root(folder))


def examine(name: str, folder: Path, dtype: str | None = None) -> Checkpoint:
    """A folder of the user's own. If it holds an adapter, the base model is found or downloaded too."""
    adapter = read_adapter(name, folder)
    check = partial(_examine, name, dtype=dtype, adapter=adapter)
    if adapter is None:
        return check(folder)
    if _is_folder(adapter.base):
        return check(Path(adapter.base).expanduser())
    return check(hub.fetch(_base_of(adapter), check))


@refusing_when_full()
def build(found: Checkpoint, device: str | None = None, preprocessor: Any = None) -> Model:
    target = devices.named(device or settings().device)
    if target.type != "cpu":
        devices.require_room(target, found.name, found.nbytes, devices.free_bytes(target))
    with _building, quietly(), giving_way(None):  # whoever went first might wait for this lock
        network, is_trained = checkpoint.read_network(found)
        preprocessor = copy.deepcopy(preprocessor) if preprocessor else checkpoint.read_preprocessor(found)
        model = Model(found.name, network.to(target).eval(), preprocessor, is_trained, found.tower)
    model.has_adapter = found.adapter is not None
    return model


def _examine(name: str, folder: Path, dtype: str | None, adapter: Adapter | None = None) -> Checkpoint:
    with _building, quietly():
        return checkpoint.examine(name, folder, _dtype(dtype), adapter)


def _is_folder(place: str) -> bool:
    return bool(place.strip()) and len(place) < 255 and Path(place).expanduser().is_dir()


def _base_of(adapter: Adapter) -> hub.HubName:
    try:
        return hub.parse_name(f"{adapter.base}@{adapter.revision or ''}")
    except InputError:
        raise InputError(
            phrase(
                "{name} is an adapter for “{base}”, which cannot be found. Put that model's Hub id in "
                "base_model_name_or_path, in {file}.",
                name=adapter.name,
                base=adapter.base[:100],
                file=hub.ADAPTER_CONFIG,
            )
        ) from None


@refusing_when_full()
def _wrap(original: Any, preprocessor: Any, device: str | None, dtype: str, tower: str) -> Model:
    """Copy the modules but share the weights, so that the caller's model is never touched."""
    if preprocessor is None or not hasattr(original, "config"):
        raise InputError(phrase("Pass a transformers model with its tokenizer: `models.load(model, tokenizer)`."))
    has_trained_head = bool(getattr(original, "modules_to_save", None))  # where PEFT trains a new classifier
    if hasattr(original, "get_base_model"):  # PEFT's wrapper; the adapters are inside the layers
        original = original.get_base_model()
    name = original.config.name_or_path or type(original).__name__
    if parts.tower_of(name, original.config, tower):
        tower = tower or ("text" if hasattr(preprocessor, "vocab_size") else "image")
        original = parts.tower_in(original, tower)
    if original.config.model_type != "whisper" and not parts.wraps_a_language_model(original.config):  # these need both
        part = "image_processor" if original.main_input_name == "pixel_values" else "tokenizer"
        preprocessor = getattr(preprocessor, part, preprocessor)
    target = devices.named(device) if device else original.device
    shared: dict[int, Any] = {}
    for tensor in original.parameters():
        data = tensor.detach().to(target, getattr(torch, dtype) if tensor.is_floating_point() else None)
        shared[id(tensor)] = torch.nn.Parameter(data, requires_grad=False)
    for tensor in original.buffers():  # rotary frequencies keep their precision, as they do in a loaded checkpoint
        is_rounded = tensor.is_floating_point() and tensor.dtype != torch.float32
        shared[id(tensor)] = tensor.detach().to(target, getattr(torch, dtype) if is_rounded else None)
    network = copy.deepcopy(original, shared).eval()
    with _building, quietly():
        use_attention(network, "eager")
        has_trained_head = has_trained_head or _head_came_with_checkpoint(original)
        return Model(name, network, copy.deepcopy(preprocessor), has_trained_head, tower)


def _dtype(given: Any) -> str:
    """Its name, from a name or a `torch.dtype`."""
    name = str(given or settings().dtype).removeprefix("torch.")
    if name not in DTYPES:
        raise InputError(phrase("Models cannot run in “{name}” here. Use float32 or bfloat16.", name=name[:40]))
    return name


def _head_came_with_checkpoint(network: Any) -> bool:
    """A checkpoint saved for another task leaves this head randomly initialised."""
    config = network.config
    saved_for = {checkpoint.task_of(config.model_type, name) for name in config.architectures or []}
    return not saved_for or checkpoint.task_of(config.model_type, type(network).__name__) in saved_for
