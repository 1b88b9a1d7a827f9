"""Which checkpoints a visitor to the dashboard may reach.

Visitors' downloads carry no token and go to a folder of their own, so a private model in the owner's
cache stays private, and making room never deletes anything that the owner downloaded.
"""

from __future__ import annotations

import re
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

from attention_core.errors import InputError
from attention_core.models.catalogue import CATALOGUE
from attention_core.models.checkpoints import hub
from attention_core.phrases import phrase
from attention_core.server import disk, memory
from attention_core.settings import settings

if TYPE_CHECKING:
    from attention_core.models.checkpoints.checkpoint import Checkpoint

LOCAL = "local:"


def local_models() -> list[str]:
    """`local:name` for each checkpoint folder directly inside the owner's models directory."""
    if not settings().models_dir:
        return []
    root = Path(settings().models_dir).expanduser().resolve()
    folders = {config.parent for file in ("config.json", hub.ADAPTER_CONFIG) for config in root.glob(f"*/{file}")}
    return sorted(LOCAL + folder.name for folder in folders if folder.resolve().is_relative_to(root))


def private_models() -> list[str]:
    return [str(hub.parse_name(name)) for name in settings().private_models.split(",") if name.strip()]


def offered() -> list[str]:
    """The models that the owner has put on the menu."""
    return list(dict.fromkeys([*CATALOGUE, *local_models(), *private_models()]))


def canonical(text: str) -> str:
    """The one name of a model that a visitor typed, pasted or linked to. A path is never accepted."""
    if hub.split_tower(text)[0] in local_models():
        return text
    if text.strip().startswith((LOCAL, "/", ".", "~", "\\")):
        raise InputError(
            phrase(
                "Folders on the server can be opened only if they are on the model menu. "
                "The owner puts them there with `--models-dir` or ATTENTION_LAB_MODELS_DIR."
            )
        )
    return in_full(str(hub.parse_name(in_full(text))))


def in_full(name: str) -> str:
    """A model on the menu may go without its owner (`gpt2`), or by its title or part of it (`multilingual`)."""
    by_id = [known for known in CATALOGUE if name in (known, known.partition("/")[2])]
    typed = _letters(name.partition("·")[0])  # the menu shows more after a title
    if by_id or not typed or re.search(r"[/@:]", name):
        return next(iter(by_id), name)
    titles = {known: _letters(entry.title) for known, entry in CATALOGUE.items() if typed in _letters(entry.title)}
    return min(titles, key=lambda known: (titles[known] != typed, not titles[known].startswith(typed)), default=name)


def is_on_disk(name: str) -> bool:
    """For a model on the menu: whether it opens with no download."""
    return name in local_models() or hub.cached(hub.parse_name(name)) is not None


def find(name: str, progress: hub.Progress) -> Checkpoint:
    """Locate or download a model by its canonical name."""
    if name in CATALOGUE:
        return _from_catalogue(name, progress)
    with memory.importing_libraries():
        from attention_core.models import loading

    whole = hub.split_tower(name)[0]
    if whole in local_models():
        return loading.examine(name, Path(settings().models_dir).expanduser() / whole.removeprefix(LOCAL))
    parsed = hub.parse_name(name)
    if whole in private_models():
        return loading.from_hub(parsed, progress=progress)
    with disk.room_for(parsed.repo) as folder:
        return loading.from_hub(parsed, use_token=False, cache_dir=folder, progress=progress)


def _from_catalogue(name: str, progress: hub.Progress) -> Checkpoint:
    """Its config needs no check, so the files can arrive during the seconds that PyTorch takes to import."""
    import huggingface_hub.hf_api  # noqa: F401 - before the threads part, since both need it

    with ThreadPoolExecutor(1) as beside:
        folder = beside.submit(hub.fetch_public, hub.parse_name(name), progress)
        with memory.importing_libraries():
            from attention_core.models import loading

        return loading.examine(name, folder.result())


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", text).casefold())
