"""A page's state, a map from names to text, as the query of a link."""

import base64
import json
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from urllib.parse import quote, unquote, urlencode

from attention_core.errors import InputError
from attention_core.io.formats import up_to_date
from attention_core.phrases import phrase

LANGUAGE = "lang"  # any link may have it, and it is no part of a page's state
PRESENT = "present"  # likewise
MAX_QUERY_LENGTH = 7000  # common proxies refuse a request line over 8 KB
_MAX_UNPACKED_BYTES = 2_000_000


@dataclass(frozen=True)
class Link:
    values: dict[str, str]
    notes: list[str] = field(default_factory=list)  # what was ignored, and why
    is_handwritten: bool = False  # the app always writes the format


def to_query(values: Mapping[str, str]) -> dict[str, str] | None:
    """Readable parameters if they fit in a link, else one compressed parameter, else None."""
    # Community Cloud redirects a new visitor with the address encoded a second time. Base64 does not grow by that.
    if len(quote(urlencode(values))) <= MAX_QUERY_LENGTH:
        return dict(values)
    if sum(map(len, values.values())) > _MAX_UNPACKED_BYTES / 10:  # no use trying
        return None
    packed = base64.urlsafe_b64encode(zlib.compress(json.dumps(dict(values)).encode())).decode()
    return {"packed": packed.rstrip("=")} if len(packed) <= MAX_QUERY_LENGTH else None


def from_query(query: Mapping[str, str], page: str = "") -> Link:
    """A link that names no format is of the first."""
    values, notes = dict(query), []
    if "packed" in values:
        try:
            values = _unpacked(values.pop("packed")) | values
        except (ValueError, zlib.error, RecursionError):
            notes.append(
                phrase("This link is damaged or cut short, so its settings were ignored. Copy the whole link again.")
            )
    values.pop(LANGUAGE, None)
    values.pop(PRESENT, None)
    version = values.pop("format", None)
    try:
        return Link(up_to_date(page, values, 1 if version is None else version, "link"), notes, version is None)
    except InputError as problem:
        return Link({}, [str(problem)])


def _unpacked(packed: str) -> dict[str, str]:
    data = base64.urlsafe_b64decode(packed + "=" * (-len(packed) % 4))
    values = json.loads(zlib.decompressobj().decompress(data, _MAX_UNPACKED_BYTES))
    if not isinstance(values, dict) or not all(isinstance(value, str) for value in values.values()):
        raise ValueError("not a map of text")
    return values


def join_list(items: Sequence[str]) -> str:
    """`a,b,c`, with any comma or semicolon inside an item escaped."""
    return ",".join(item.replace("%", "%25").replace(",", "%2C").replace(";", "%3B") for item in items)


def split_list(text: str) -> list[str]:
    return [unquote(item) for item in text.split(",")]


def join_grid(rows: Sequence[Sequence[str]]) -> str:
    """`1,0;0,1`. Cells stay as they were typed, so that a mistake can be shown and mended."""
    return ";".join(join_list(row) for row in rows)


def split_grid(text: str) -> list[list[str]]:
    return [split_list(row) for row in text.split(";")]
