"""Getting a checkpoint from the Hugging Face Hub: safetensors only, and sized up before it is fetched."""

import fnmatch
import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from attention_core.errors import InputError
from attention_core.settings import MB, settings

Progress = Callable[[int, int], None]  # bytes done, bytes in all

TIMEOUT_SECONDS = 5
_NAME = re.compile(r"(?:\w[\w.-]{0,95}/)?\w[\w.-]{0,95}", re.ASCII)
_URL = re.compile(r"(?:https?://)?(?:www\.)?(?:huggingface\.co|hf\.co)/([^?#]*).*", re.IGNORECASE)
_VOCABULARIES = ("tokenizer.json", "vocab.txt", "vocab.json", "*.model", "*.spm", "preprocessor_config.json")
_SMALL_FILES = (*_VOCABULARIES, "*config.json", "*tokens*.json", "merges.txt", "normalizer.json", "*.jinja")
_MAX_SMALL_FILES_MB = 100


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
    index = folder / "model.safetensors.index.json"
    weights = json.loads(index.read_text())["weight_map"].values() if index.exists() else ["model.safetensors"]
    has_vocabulary = any(any(folder.glob(pattern)) for pattern in _VOCABULARIES)
    return folder if has_vocabulary and all((folder / file).exists() for file in weights) else None


def fetch(
    name: HubName,
    check_config: Callable[[Path], object],
    *,
    use_token: bool = True,
    cache_dir: Path | None = None,
    progress: Progress | None = None,
) -> Path:
    """Download what is missing. `check_config` may refuse the model before its weights are touched."""
    import huggingface_hub as hub

    options: dict[str, Any] = {"revision": name.revision, "token": None if use_token else False}
    try:
        with _explained(name):
            info = hub.model_info(name.repo, timeout=TIMEOUT_SECONDS, **options)
    except _UnreachableError:
        if folder := cached(name, cache_dir):
            return folder
        raise
    small, weights = _choose_files(name, [file.rfilename for file in info.siblings or []])
    options |= {"cache_dir": cache_dir, "etag_timeout": TIMEOUT_SECONDS}

    with _explained(name):
        plan = hub.snapshot_download(name.repo, allow_patterns=small + weights, dry_run=True, **options)
        sizes = {file.filename: file.file_size for file in plan}
        _check_sizes(name, sum(sizes[file] for file in small), sum(sizes[file] for file in weights))
        folder = Path(hub.hf_hub_download(name.repo, "config.json", **options)).parent
        check_config(folder)
        done = 0
        for file in small + weights:  # weights last: once they are there, the download is whole
            bar = progress and _progress_bar(progress, done, sum(sizes.values()))
            hub.hf_hub_download(name.repo, file, tqdm_class=bar, **options)
            done += sizes[file]
    return folder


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
    limit = settings().max_model_mb
    # Files also hold buffers and tied copies; the exact float32 size is checked from the config.
    if weights_bytes > 1.5 * limit * MB or small_bytes > _MAX_SMALL_FILES_MB * MB:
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


class _UnreachableError(InputError):
    pass


@contextmanager
def _explained(name: HubName) -> Iterator[None]:
    import httpx2
    from huggingface_hub import errors

    unreachable = _UnreachableError(
        f"{name} is not downloaded yet, and the Hugging Face Hub cannot be reached or broke off. "
        "Check the connection and try again. The labs and downloaded models work offline."
    )
    try:
        yield
    except errors.GatedRepoError:
        raise InputError(
            f"{name} is gated. Accept its terms on its Hub page, then run Attention Lab with your HF_TOKEN."
        ) from None
    except errors.RevisionNotFoundError:
        raise InputError(f"{name.repo} has no revision “{name.revision}”. Check the branch or commit.") from None
    except errors.HfHubHTTPError as problem:
        if problem.response.status_code not in (401, 403, 404):
            raise unreachable from None
        raise InputError(
            f"The Hub has no public model called {name}, or does not offer it here. Check the spelling. "
            "A private model needs HF_TOKEN."
        ) from None
    except (httpx2.HTTPError, errors.DryRunError, errors.XetDownloadError, OSError) as problem:
        if getattr(problem, "errno", None) == 28:
            raise InputError(f"The disk is full, so {name} cannot be downloaded. Free some space.") from None
        raise unreachable from None
