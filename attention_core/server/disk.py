"""The folder of visitors' downloads, and its bound."""

import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from attention_core.models.checkpoints import hub
from attention_core.settings import MB, settings

_lock = threading.Lock()
_arriving: list[str] = []  # repositories that are being downloaded


def visitors_folder() -> Path:
    from huggingface_hub import constants

    return Path(constants.HF_HOME) / "attention-lab"


@contextmanager
def room_for(repo: str) -> Iterator[Path]:
    """The folder, with room for the largest download that is allowed, besides those under way."""
    with _lock:
        # Its own earlier revisions count as any other download's, so that no repository grows without end.
        keep_bytes = settings().download_mb * MB - (len(_arriving) + 1) * hub.largest_download()
        make_room(visitors_folder(), keep_bytes, sparing=_arriving)
        _arriving.append(repo)
    try:
        yield visitors_folder()
    finally:
        with _lock:
            _arriving.remove(repo)


def make_room(folder: Path, keep_bytes: float, sparing: Collection[str] = ()) -> None:
    """Delete the oldest downloads until the rest fit, and any that a crash left broken.

    The library counts and deletes, because a repository may hold only links to files that several share.
    """
    from huggingface_hub import scan_cache_dir

    if not folder.is_dir():
        return
    cache, kept, total = scan_cache_dir(folder), set(), 0
    for repo in sorted(cache.repos, key=lambda repo: repo.last_modified, reverse=True):
        total += repo.size_on_disk + sum(file.stat().st_size for file in repo.repo_path.glob("blobs/*.incomplete"))
        if total <= keep_bytes:
            kept.add(repo.repo_path.name)
    kept |= {f"models--{repo.replace('/', '--')}" for repo in sparing}
    unwanted = frozenset(path for path in folder.resolve().glob("models--*") if path.name not in kept)
    replace(cache.delete_revisions(), repos=unwanted).execute()
