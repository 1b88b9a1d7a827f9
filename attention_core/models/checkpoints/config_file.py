"""A model's config.json by itself, whatever the size of its weights."""

import json
import tempfile
from pathlib import Path
from typing import Any

from attention_core.errors import InputError
from attention_core.models.checkpoints import hub
from attention_core.models.checkpoints.hub_errors import explained
from attention_core.phrases import phrase
from attention_core.settings import MB

MAX_CONFIG_MB = 2


def fetch_config(name: str) -> dict[str, Any]:
    """From the Hub, with no token. Nothing stays on the disk."""
    import huggingface_hub

    parsed = hub.parse_name(name)
    file = parsed.path("config.json")
    with explained(parsed, use_token=False), tempfile.TemporaryDirectory() as folder:
        url = huggingface_hub.hf_hub_url(parsed.repo, file, revision=parsed.revision)
        try:
            about = huggingface_hub.get_hf_file_metadata(url, token=False, timeout=hub.TIMEOUT_SECONDS)
        except huggingface_hub.errors.GatedRepoError:
            raise InputError(
                phrase("{name} is gated. Download its config.json from its Hub page, and upload that.", name=parsed)
            ) from None
        except huggingface_hub.errors.EntryNotFoundError:
            raise InputError(
                phrase("{name} has no config.json, so it is not a transformers model. Choose another.", name=parsed)
            ) from None
        _check_size(about.size)
        path = huggingface_hub.hf_hub_download(
            parsed.repo,
            file,
            revision=about.commit_hash,
            cache_dir=folder,
            token=False,
            etag_timeout=hub.TIMEOUT_SECONDS,
        )
        return read_config(Path(path))


def read_config(file: bytes | str | Path) -> dict[str, Any]:
    """From a file's content, or its path."""
    content = file if isinstance(file, bytes) else Path(file).read_bytes()
    _check_size(len(content))
    try:
        config = json.loads(content)
    except json.JSONDecodeError as error:
        raise InputError(phrase("The config is not valid JSON, at line {line}.", line=error.lineno)) from None
    except (ValueError, RecursionError):
        config = None
    if not isinstance(config, dict):
        raise InputError(phrase("This is not a model's config.json: it must hold one JSON object."))
    return config


def _check_size(size: int | None) -> None:
    if size is None or size > MAX_CONFIG_MB * MB:
        raise InputError(phrase("A config.json can be at most {limit} MB.", limit=MAX_CONFIG_MB))
