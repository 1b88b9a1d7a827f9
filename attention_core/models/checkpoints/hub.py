"""Getting a checkpoint from the Hugging Face Hub: safetensors only, and sized up before it is fetched."""

import fnmatch
import json
import logging
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from attention_core.errors import InputError
from attention_core.models.checkpoints.hub_errors import BadTokenError, UnavailableError, explained
from attention_core.settings import MB, settings

Progress = Callable[[int, int], None]  # bytes done, bytes in all

TIMEOUT_SECONDS = 5
_NAME = re.compile(r"(?:\w[\w.-]{0,95}/)?\w[\w.-]{0,95}", re.ASCII)
_URL = re.compile(r"(?:https?://)?(?:www\.)?(?:huggingface\.co|hf\.co)/([^?#]*).*", re.IGNORECASE)
_VOCABULARIES = ("tokenizer.json", "vocab.txt", "vocab.json", "*.model", "*.spm", "preprocessor_config.json")
_SMALL_FILES = (*_VOCABULARIES, "*config.json", "*tokens*.json", "merges.txt", "normalizer.json", "*.jinja")
_MAX_SMALL_FILES_MB = 100
_FILE_OVER_FLOAT32 = 1.5  # files also hold buffers and tied copies; the exact size is checked from the config


@dataclass(frozen=True)
class HubName:
    repo: str
    revision: str | None = None

    def __str__(self) -> str:
        return f"{self.repo}@{self.revision}" if self.revision else self.repo


def parse_name(text: str) -> HubName:
    """`owner/name`, `owner/name@revision`, or the address of any page of the model."""
    repo, _, revision = text.strip().strip("\"'").partition("@")
    if url := _URL.fullmatch(repo):
        page = re.fullmatch(r"(.*?)(?:/(?:tree|blob|resolve|commit)/(refs/pr/\d+|[^/]+).*)?", url[1].strip("/"))
        assert page is not None
        parts = page[1].split("/")
        if parts[0] in ("datasets", "spaces"):
            raise InputError(f"That address is one of the Hub's {parts[0]}. Paste the address of a model.")
        repo, revision = "/".join(parts[:2]), unquote(page[2] or "")
    if not _NAME.fullmatch(repo) or ".." in repo + revision or not re.fullmatch(r"(\w[\w./-]*)?", revision):
        raise InputError(f"“{text[:100]}” is not a model's name. Use owner/name, as in openai-community/gpt2.")
    return HubName(repo, None if revision in ("", "main") else revision)


def cached(name: HubName, cache_dir: Path | None = None) -> Path | None:
    """The folder of a finished download, found without the network."""
    from huggingface_hub import try_to_load_from_cache

    config = try_to_load_from_cache(name.repo, "config.json", cache_dir=cache_dir, revision=name.revision)
    if not isinstance(config, str):
        return None
    folder = Path(config).parent
    if not all(map(_is_whole, folder.glob("*.json"))):
        return None
    index = folder / "model.safetensors.index.json"
    weights = json.loads(index.read_bytes())["weight_map"].values() if index.exists() else ["model.safetensors"]
    has_vocabulary = any(any(folder.glob(pattern)) for pattern in _VOCABULARIES)
    return folder if has_vocabulary and all(_is_whole(folder / file) for file in set(weights)) else None


def fetch(
    name: HubName,
    check_config: Callable[[Path], object],
    *,
    use_token: bool = True,
    cache_dir: Path | None = None,
    progress: Progress | None = None,
) -> Path:
    """Download what is missing or damaged. `check_config` may refuse the model before its weights are touched."""
    import huggingface_hub as hub

    token = None if use_token else False
    try:
        with explained(name, use_token):
            sizes, small, weights = _plan(name, token)
    except UnavailableError:
        if folder := cached(name, cache_dir):
            return folder
        raise
    _check_sizes(name, sum(sizes[file] for file in small), sum(sizes[file] for file in weights))

    def download(file: str, bar: Any = None) -> Path:
        get = partial(hub.hf_hub_download, name.repo, file, revision=name.revision, cache_dir=cache_dir, token=token)
        with explained(name, use_token):
            path = Path(get(etag_timeout=TIMEOUT_SECONDS, tqdm_class=bar))
            if not _is_whole(path) or path.stat().st_size < sizes[file]:
                get(etag_timeout=TIMEOUT_SECONDS, tqdm_class=bar, force_download=True)
        return path

    folder = download("config.json").parent
    check_config(folder)
    done = 0
    for file in small + weights:  # weights last: once they are there, the download is whole
        download(file, progress and _progress_bar(progress, done, sum(sizes.values())))
        done += sizes[file]
    return folder


def fetch_public(name: HubName, progress: Progress | None = None) -> Path:
    """For a model of the catalogue. It does not change, so a finished download is used without asking the Hub.

    The token is sent if there is one, because the Hub limits anonymous calls by address, and servers share addresses.
    """
    try:
        return cached(name) or fetch(name, lambda folder: None, progress=progress)
    except BadTokenError as problem:
        logging.getLogger(__name__).warning("%s Going on without it.", problem)
        return fetch(name, lambda folder: None, use_token=False, progress=progress)


def largest_download() -> float:
    """In bytes."""
    return (_FILE_OVER_FLOAT32 * settings().max_model_mb + _MAX_SMALL_FILES_MB) * MB


def _plan(name: HubName, token: bool | None) -> tuple[dict[str, int], list[str], list[str]]:
    """The size of each file to fetch, the small files and the weights. Every request has a timeout."""
    import huggingface_hub as hub

    info = hub.model_info(name.repo, revision=name.revision, timeout=TIMEOUT_SECONDS, files_metadata=True, token=token)
    listed = {file.rfilename: file.size for file in info.siblings or []}
    small, weights = _choose_files(name, list(listed))

    def ask_size(file: str) -> int:  # a mirror may list none
        url = hub.hf_hub_url(name.repo, file, revision=name.revision)
        size = hub.get_hf_file_metadata(url, token=token, timeout=TIMEOUT_SECONDS).size
        if size is None:
            raise InputError(f"The Hub does not say how large {name} is, so it is not downloaded. Choose another.")
        return size

    return {file: listed[file] or ask_size(file) for file in small + weights}, small, weights


def _is_whole(file: Path) -> bool:
    """False for a file that is missing, or that a full disk or a crash cut short."""
    import safetensors

    try:
        if file.suffix == ".json":
            json.loads(file.read_bytes())
        elif file.suffix == ".safetensors":
            safetensors.safe_open(file, "numpy")  # reads only the header, and checks the length against it
    except (OSError, ValueError, safetensors.SafetensorError):
        return False
    return file.exists()


def pickle_only(name: object) -> InputError:
    return InputError(
        f"{name} has no model.safetensors. Other formats are pickles, which can run code, so they are "
        "never loaded. Save the model again with `save_pretrained`, or choose another."
    )


def _choose_files(name: HubName, files: list[str]) -> tuple[list[str], list[str]]:
    top = [file for file in files if re.fullmatch(r"[\w.-]+", file)]
    if "config.json" not in top:
        raise InputError(f"{name} has no config.json, so it is not a transformers model. Choose another.")
    small = [file for file in top if any(fnmatch.fnmatch(file, pattern) for pattern in _SMALL_FILES)]
    if "model.safetensors" in top:
        return small, ["model.safetensors"]
    if "model.safetensors.index.json" in top:
        return [*small, "model.safetensors.index.json"], fnmatch.filter(top, "model-*.safetensors")
    raise pickle_only(name)


def _check_sizes(name: HubName, small_bytes: int, weights_bytes: int) -> None:
    if weights_bytes > _FILE_OVER_FLOAT32 * settings().max_model_mb * MB or small_bytes > _MAX_SMALL_FILES_MB * MB:
        raise too_large(name, weights_bytes + small_bytes, "to download")


def too_large(name: object, nbytes: int, how: str) -> InputError:
    return InputError(
        f"{name} is {nbytes / MB:,.0f} MB {how}, and the limit is {settings().max_model_mb:,} MB. Choose a "
        "smaller model, or on your own machine raise ATTENTION_LAB_MAX_MODEL_MB."
    )


def _progress_bar(progress: Progress, done_before: int, total: int) -> Any:
    from tqdm import tqdm

    class Bar(tqdm):
        def display(self, *args: Any, **kwargs: Any) -> None:
            progress(min(done_before + int(self.n), total), total)

    return lambda *args, **kwargs: Bar(total=kwargs.get("total"), initial=kwargs.get("initial", 0))
