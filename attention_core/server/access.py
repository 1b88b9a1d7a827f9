"""Which checkpoints a visitor to the dashboard may reach, and how much disk their downloads may take.

Visitors' downloads carry no token and go to a folder of their own, so a private model in the owner's
cache stays private, and making room never deletes anything that the owner downloaded.
"""

from __future__ import annotations

import shutil
from pathlib import Path
from typing import TYPE_CHECKING

from attention_core.errors import InputError
from attention_core.models.catalogue import CATALOGUE
from attention_core.models.checkpoints import hub
from attention_core.settings import MB, settings

if TYPE_CHECKING:
    from attention_core.models.checkpoints.checkpoint import Checkpoint

LOCAL = "local:"
DOWNLOADS_AT_ONCE = 1


def local_models() -> list[str]:
    """`local:name` for each checkpoint folder directly inside the owner's models directory."""
    if not settings().models_dir:
        return []
    root = Path(settings().models_dir).expanduser().resolve()
    folders = (config.parent for config in root.glob("*/config.json"))
    return sorted(LOCAL + folder.name for folder in folders if folder.resolve().is_relative_to(root))


def private_models() -> list[str]:
    return [str(hub.parse_name(name)) for name in settings().private_models.split(",") if name.strip()]


def offered() -> list[str]:
    """The models that the owner has put on the menu."""
    return list(dict.fromkeys([*CATALOGUE, *local_models(), *private_models()]))


def canonical(text: str) -> str:
    """The one name of a model that a visitor typed, pasted or linked to. A path is never accepted."""
    if text in local_models():
        return text
    if text.strip().startswith((LOCAL, "/", ".", "~", "\\")):
        raise InputError(
            "Folders on the server can be opened only if they are on the model menu. "
            "The owner puts them there with `--models-dir` or ATTENTION_LAB_MODELS_DIR."
        )
    return in_full(str(hub.parse_name(text)))


def in_full(name: str) -> str:
    """`gpt2` is `openai-community/gpt2`: a model on the menu may go without its owner."""
    return next((known for known in CATALOGUE if name in (known, known.partition("/")[2])), name)


def find(name: str, progress: hub.Progress) -> Checkpoint:
    """Locate or download a model by its canonical name."""
    from attention_core.models import loading

    if name in local_models():
        return loading.examine(name, Path(settings().models_dir).expanduser() / name.removeprefix(LOCAL))
    if name in offered():
        return loading.from_hub(hub.parse_name(name), use_token=name in private_models(), progress=progress)
    folder = visitors_folder()
    make_room(folder, (settings().download_mb - 1.5 * settings().max_model_mb) * MB)
    return loading.from_hub(hub.parse_name(name), use_token=False, cache_dir=folder, progress=progress)


def visitors_folder() -> Path:
    from huggingface_hub import constants

    return Path(constants.HF_HOME) / "attention-lab"


def make_room(folder: Path, keep_bytes: float) -> None:
    """Delete the oldest downloads until the rest fit."""
    newest_first = sorted(folder.glob("models--*"), key=lambda repo: repo.stat().st_mtime, reverse=True)
    total = 0
    for repo in newest_first:
        total += sum(file.lstat().st_size for file in repo.rglob("*") if not file.is_dir())
        if total > keep_bytes:
            shutil.rmtree(repo, ignore_errors=True)
