"""Saved states, which visitors know as experiment files: for when a link cannot hold a page's state."""

import base64
import json
from contextlib import suppress
from dataclasses import dataclass, field

from attention_core.errors import InputError
from attention_core.io import text_files
from attention_core.io.formats import FORMAT, up_to_date
from attention_core.phrases import listed, phrase
from attention_core.settings import MB, settings

_APP = "attention-lab"
_LATIN = ("Windows-1250", "Windows-1254", "Windows-1257", "Windows-1258", "ISO-8859-2")


@dataclass(frozen=True)
class Upload:
    name: str
    data: bytes = field(repr=False)


@dataclass(frozen=True)
class SavedState:
    page: str
    values: dict[str, str]
    uploads: dict[str, Upload] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # what was ignored while reading it


def write_saved_state(saved: SavedState) -> bytes:
    uploads = {
        slot: {"name": upload.name, "base64": base64.b64encode(upload.data).decode()}
        for slot, upload in saved.uploads.items()
    }
    content = {"app": _APP, "format": FORMAT, "page": saved.page, "values": saved.values}
    return json.dumps(content | {"uploads": uploads}, ensure_ascii=False, indent=2).encode()


def read_saved_state(data: bytes) -> SavedState:
    limit = settings().upload_mb * 3 // 2  # base64 adds a third
    if len(data) > limit * MB:
        raise InputError(phrase("The file is over {limit} MB, which is the limit for an experiment.", limit=limit))
    try:
        content = json.loads(data)
    except json.JSONDecodeError as problem:
        raise InputError(
            phrase("The file is not valid JSON at line {line}. Save it again from Share.", line=problem.lineno)
        ) from None
    except (ValueError, RecursionError):
        content = None
    if not isinstance(content, dict) or content.get("app") != _APP:
        raise InputError(phrase("This is not an Attention Lab experiment. Open a file that was saved from Share."))
    page, given, files = content.get("page"), content.get("values"), content.get("uploads", {})
    if not (isinstance(page, str) and isinstance(given, dict) and isinstance(files, dict)):
        raise InputError(phrase("The file does not name a page and its settings. Save it again from Share."))

    values, uploads, damaged = {}, {}, []
    for name, value in given.items():
        if isinstance(value, str | int | float) and _is_encodable(f"{name}{value}"):
            values[name] = str(value)
        else:
            damaged.append(ascii(name))
    for slot, file in files.items():
        try:
            uploads[slot] = Upload(str(file["name"]), base64.b64decode(file["base64"], validate=True))
        except (KeyError, TypeError, ValueError):
            damaged.append(phrase("the upload {slot!a}", slot=slot))
    notes = [phrase("Damaged in this file, and ignored: {damaged}.", damaged=listed(damaged))] if damaged else []
    return SavedState(
        page, _implied_encoding(uploads) | up_to_date(page, values, content.get("format"), "file"), uploads, notes
    )


def _implied_encoding(uploads: dict[str, Upload]) -> dict[str, str]:
    """A file that names no encoding for its corpus was saved when all 8-bit Latin text was read as Windows-1252."""
    with suppress(KeyError, InputError):
        if text_files.decode(uploads["sentences"].data)[1] in _LATIN:
            return {"encoding": "Windows-1252"}
    return {}


def _is_encodable(text: str) -> bool:
    return not any("\ud800" <= character <= "\udfff" for character in text)
