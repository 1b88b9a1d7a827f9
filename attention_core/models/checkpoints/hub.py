"""Getting a checkpoint from the Hugging Face Hub: safetensors only, and sized up before it is fetched."""

import fnmatch
import json
import logging
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from attention_core.errors import InputError
from attention_core.models.checkpoints.hub_errors import BadTokenError, UnavailableError, explained
from attention_core.phrases import phrase
from attention_core.settings import MB, settings

Progress = Callable[[int, int], None]  # bytes done, bytes in all

TIMEOUT_SECONDS = 5
WEIGHTS, INDEX = "model.safetensors", "model.safetensors.index.json"
ADAPTER_CONFIG, ADAPTER_WEIGHTS = "adapter_config.json", "adapter_model.safetensors"
_NAME = re.compile(r"(?:\w[\w.-]{0,95}/)?\w[\w.-]{0,95}", re.ASCII)
_URL = re.compile(r"(?:https?://)?(?:www\.)?(?:huggingface\.co|hf\.co)/([^?#]*).*", re.IGNORECASE)
_VOCABULARIES = ("tokenizer.json", "vocab.txt", "vocab.json", "*.model", "*.spm", "*processor_config.json")
_TOKENIZER_EXTRAS = ("*tokens*.json", "*vocab*.json", "merges.txt", "bpe.codes", "normalizer.json", "*.jinja")
_SMALL_FILES = (*_VOCABULARIES, *_TOKENIZER_EXTRAS, "*config.json", "chat_template.json")
_MAX_SMALL_FILES_MB = 100
_FILE_OVER_FLOAT32 = 1.5  # files also hold buffers and tied copies; the exact size is checked from the config


@dataclass(frozen=True)
class HubName:
    repo: str
    revision: str | None = None
    folder: str = ""  # inside the repository
    tower: str = ""

    def __str__(self) -> str:
        parts = (("", self.repo), ("/", self.folder), ("@", self.revision), ("#", self.tower))
        return "".join(mark + part for mark, part in parts if part)

    def path(self, file: str) -> str:
        return f"{self.folder}/{file}" if self.folder else file

    def root(self, folder: Path) -> Path:
        """The repository's root, given where this name's own folder was downloaded to."""
        return folder.parents[self.folder.count("/")] if self.folder else folder


def split_tower(name: str) -> tuple[str, str]:
    """`owner/clip#text` is the text tower of `owner/clip`."""
    rest, mark, tower = name.rpartition("#")
    return (rest, tower) if mark and tower in ("image", "text") else (name, "")


def parse_name(text: str) -> HubName:
    """`owner/name`, with any of `/folder`, `@revision` and `#tower`, or the address of any page of the model."""
    rest, tower = split_tower(text.strip().strip("\"'"))
    path, _, revision = rest.partition("@")
    if url := _URL.fullmatch(path):
        path, revision = _read_address(url[1])
    parts = path.rstrip("/").split("/")
    repo, folder = "/".join(parts[:2]).rstrip(".").removesuffix(".git"), "/".join(parts[2:])
    are_paths = all(re.fullmatch(r"(\w[\w./-]*)?", each, re.ASCII) for each in (folder, revision))
    if not (_NAME.fullmatch(repo) and are_paths) or "--" in repo or ".." in path + revision or {"", "."} & set(parts):
        raise InputError(
            phrase("“{text}” is not a model's name. Use owner/name, as in openai-community/gpt2.", text=text[:100])
        )
    return HubName(repo, None if revision in ("", "main") else revision, folder, tower)


def _read_address(path: str) -> tuple[str, str]:
    """`owner/name/folder` and the revision, from the path of a page on the Hub."""
    page = re.fullmatch(r"(.*?)(?:/(tree|blob|resolve|commit)/(refs/pr/\d+|[^/]+)(.*))?", path.strip("/"))
    assert page is not None
    parts, inside = page[1].split("/"), unquote(page[4] or "")
    if parts[0] in ("datasets", "spaces"):
        raise InputError(
            phrase("That address is one of the Hub's {part}. Paste the address of a model.", part=parts[0])
        )
    if page[2] != "tree":
        inside = inside.rpartition("/")[0]  # the folder of a file
    return "/".join(parts[:2]) + inside, unquote(page[3] or "")


def has_vocabulary(folder: Path) -> bool:
    return any(any(folder.glob(pattern)) for pattern in _VOCABULARIES)


def shards_in(index: Path) -> list[str]:
    """The files that an index names. None at all, unless each is a safetensors file beside it."""
    try:
        shards = sorted(set(json.loads(index.read_bytes())["weight_map"].values()))
        return shards if all(re.fullmatch(r"[\w.-]+\.safetensors", shard) for shard in shards) else []
    except (OSError, ValueError, TypeError, KeyError, AttributeError):
        return []


def cached(name: HubName, cache_dir: Path | None = None) -> Path | None:
    """The folder of a finished download, found without the network."""
    from huggingface_hub import try_to_load_from_cache

    find = partial(try_to_load_from_cache, name.repo, cache_dir=cache_dir, revision=name.revision)
    configs = [found for file in ("config.json", ADAPTER_CONFIG) if isinstance(found := find(name.path(file)), str)]
    if not configs:
        return None
    folder = Path(configs[0]).parent
    if not all(map(_is_whole, folder.glob("*.json"))):
        return None
    if _is_whole(folder / ADAPTER_WEIGHTS):
        return folder
    is_whole = all(_is_whole(folder / file) for file in shards_in(folder / INDEX) or [WEIGHTS])
    return folder if is_whole and (has_vocabulary(folder) or has_vocabulary(name.root(folder))) else None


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
            info = hub.model_info(
                name.repo, revision=name.revision, timeout=TIMEOUT_SECONDS, files_metadata=True, token=token
            )
    except UnavailableError:
        if folder := cached(name, cache_dir):
            return folder
        raise
    listed = {file.rfilename: file.size for file in info.siblings or []}

    @cache
    def size(file: str) -> int:
        with explained(name, use_token):
            return listed.get(file) or _ask_size(name, file, token)  # a mirror may list none

    def download(file: str, bar: Any = None) -> Path:
        get = partial(hub.hf_hub_download, name.repo, file, revision=name.revision, cache_dir=cache_dir, token=token)
        with explained(name, use_token):
            path = Path(get(etag_timeout=TIMEOUT_SECONDS, tqdm_class=bar))
            if not _is_whole(path) or path.stat().st_size < size(file):
                get(etag_timeout=TIMEOUT_SECONDS, tqdm_class=bar, force_download=True)
        return path

    config, small, weights = _choose_files(name, list(listed))
    if not weights:
        _check_sizes(name, sum(map(size, small)), 0)
        weights = [name.path(shard) for shard in shards_in(download(name.path(INDEX)))]
    if not weights or not set(weights) <= set(listed):
        raise pickle_only(name)
    _check_sizes(name, sum(map(size, small)), sum(map(size, weights)))

    folder = download(config).parent
    check_config(folder)
    done, total = 0, sum(map(size, small + weights))
    for file in small + weights:  # weights last: once they are there, the download is whole
        download(file, progress and _progress_bar(progress, done, total))
        done += size(file)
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


def _ask_size(name: HubName, file: str, token: bool | None) -> int:
    import huggingface_hub as hub

    url = hub.hf_hub_url(name.repo, file, revision=name.revision)
    size = hub.get_hf_file_metadata(url, token=token, timeout=TIMEOUT_SECONDS).size
    if size is None:
        raise InputError(
            phrase("The Hub does not say how large {name} is, so it is not downloaded. Choose another.", name=name)
        )
    return size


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


def pickle_only(name: object, file: str = WEIGHTS) -> InputError:
    return InputError(
        phrase(
            "{name} has no {file}. Other formats are pickles, which can run code, so they are never loaded. Save the "
            "model again with `save_pretrained`, or choose another.",
            name=name,
            file=file,
        )
    )


def _choose_files(name: HubName, files: list[str]) -> tuple[str, list[str], list[str]]:
    """The config, the small files and the weights. No weights are given if an index must name them."""

    def matching(patterns: tuple[str, ...], folder: str) -> list[str]:
        inside = [file for file in files if re.fullmatch(re.escape(folder) + r"[\w.-]+", file)]
        return [file for file in inside if any(fnmatch.fnmatch(file.removeprefix(folder), each) for each in patterns)]

    small = matching(_SMALL_FILES, name.path(""))
    if name.folder and not matching(_VOCABULARIES, name.path("")):
        small += matching(_SMALL_FILES, "")  # a trainer's checkpoints share the tokenizer at the root
    has = {
        file for file in ("config.json", WEIGHTS, INDEX, ADAPTER_CONFIG, ADAPTER_WEIGHTS) if name.path(file) in files
    }
    if {"config.json", WEIGHTS} <= has:
        return name.path("config.json"), small, [name.path(WEIGHTS)]
    if {"config.json", INDEX} <= has:
        return name.path("config.json"), [*small, name.path(INDEX)], []
    if {ADAPTER_CONFIG, ADAPTER_WEIGHTS} <= has:
        return name.path(ADAPTER_CONFIG), small, [name.path(ADAPTER_WEIGHTS)]
    if not has & {"config.json", ADAPTER_CONFIG}:
        raise InputError(
            phrase("{name} has no config.json, so it is not a transformers model. Choose another.", name=name)
        )
    raise pickle_only(name, ADAPTER_WEIGHTS if ADAPTER_CONFIG in has else WEIGHTS)


def _check_sizes(name: HubName, small_bytes: int, weights_bytes: int) -> None:
    if weights_bytes > _FILE_OVER_FLOAT32 * settings().max_model_mb * MB or small_bytes > _MAX_SMALL_FILES_MB * MB:
        raise too_large(name, phrase("{megabytes:,.0f} MB to download", megabytes=(weights_bytes + small_bytes) / MB))


def too_large(name: object, size: str) -> InputError:
    return InputError(
        phrase(
            "{name} is {size}, and the limit is {limit:,} MB. Choose a smaller model, or on your own machine raise "
            "ATTENTION_LAB_MAX_MODEL_MB. In bfloat16 a model takes half the memory of float32.",
            name=name,
            size=size,
            limit=settings().max_model_mb,
        )
    )


def _progress_bar(progress: Progress, done_before: int, total: int) -> Any:
    from tqdm import tqdm

    furthest = 0  # Xet makes two bars, for what has arrived and for what is written

    class Bar(tqdm):
        def display(self, *args: Any, **kwargs: Any) -> None:
            nonlocal furthest
            furthest = max(furthest, int(self.n))
            progress(min(done_before + furthest, total), total)

    return lambda *args, **kwargs: Bar(total=kwargs.get("total"), initial=kwargs.get("initial", 0))
