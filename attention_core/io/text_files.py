"""Text from bytes, in the encodings that people's files really have."""

import codecs
import re
from pathlib import Path

import chardet

from attention_core.errors import InputError
from attention_core.jobs import has_memory_for
from attention_core.phrases import listed, phrase
from attention_core.settings import MB, settings

# The names that people know, each with its codec. A file called Shift_JIS, EUC-KR or Big5 is usually in a wider
# dialect, with characters such as ① and 髙 that the strict codec refuses.
_CODECS = {
    "UTF-8": "utf-8",
    "UTF-16": "utf-16",
    "UTF-16LE": "utf-16-le",
    "UTF-16BE": "utf-16-be",
    "Shift_JIS": "cp932",
    "EUC-JP": "euc_jis_2004",
    "ISO-2022-JP": "iso2022_jp_2",
    "GB18030": "gb18030",
    "Big5": "big5hkscs",
    "EUC-KR": "cp949",
    **{f"Windows-{page}": f"cp{page}" for page in range(1250, 1259)},
    "Windows-874": "cp874",
    **{f"ISO-8859-{part}": f"iso8859-{part}" for part in (1, 2, 15)},
    "KOI8-R": "koi8-r",
    "MacRoman": "mac-roman",
}
_NAMES = {codec: name for name, codec in _CODECS.items()} | {"ascii": "UTF-8", "utf-8-sig": "UTF-8"}
COMMON_ENCODINGS = tuple(_CODECS)  # for a menu; `decode` takes any other name that Python knows, too


def read_bytes(path: str | Path) -> bytes:
    try:
        return Path(path).expanduser().read_bytes()
    except OSError as problem:
        raise InputError(
            phrase("{path} cannot be read: {reason}.", path=str(path)[:100], reason=problem.strerror)
        ) from None


def decode(data: bytes, encoding: str | None = None) -> tuple[str, str]:
    """The text, with every kind of line ending as \\n, and the name of its encoding, which is detected unless given."""
    text, name = decode_exactly(data, encoding)
    return re.sub("\r\r?\n|\r", "\n", text).replace("\ufeff", ""), name


def decode_exactly(data: bytes, encoding: str | None = None) -> tuple[str, str]:
    """The same for a parser: nothing is changed but the marks of the file's start and end."""
    codec = _detected_codec(data) if encoding is None else _named_codec(encoding)
    name = _NAMES.get(codec, codec.upper())
    try:
        text = data.decode(codec)
    except UnicodeDecodeError as problem:
        line = data[: problem.start].decode(codec, "replace").count("\n") + 1
        raise InputError(
            phrase(
                "Line {line} is not valid {name} text. Choose another encoding, or save the file as UTF-8.",
                line=line,
                name=name,
            )
        ) from None
    if "\0" in text:
        line = text[: text.index("\0")].count("\n") + 1
        raise InputError(
            phrase(
                "Line {line} holds binary data, not {name} text. Save the file as UTF-8 .txt or .csv.",
                line=line,
                name=name,
            )
        )
    return text.lstrip("\ufeff").rstrip("\x1a"), name


def check_memory(text: str, is_table: bool) -> None:
    """Each line and cell becomes an object, so a file of very short ones grows a hundredfold."""
    lines = max(text.count("\n"), text.count("\r")) + 1
    needed = 6 * len(text) + 250 * lines + (60 * max(map(text.count, "\t;|,")) if is_table else 0)
    if not has_memory_for(needed):
        raise InputError(
            phrase(
                "Reading these {lines:,} lines takes {needed:,.0f} MB of memory, and the server, whose limit is "
                "{limit:,} MB, has no room for that now. Use fewer lines.",
                lines=lines,
                needed=needed / MB,
                limit=settings().memory_mb,
            )
        )


def _detected_codec(data: bytes) -> str:
    codec = chardet.detect(
        data,
        max_bytes=len(data) + 1,  # the first accent may come on the last line
        encoding_era=chardet.EncodingEra.MODERN_WEB,  # short Windows files also look like old Mac and DOS ones
        exclude_encodings=["shift_jis_2004", "euc_kr", "tis-620"],  # their wider dialects stand for them
        prefer_superset=False,
        compat_names=False,
    )["encoding"]
    if codec is None:
        raise InputError(
            phrase(
                "This looks like a workbook, a document or other binary data. Save it as .txt or .csv, or if it is "
                "text, choose its encoding."
            )
        )
    return codec


def _named_codec(encoding: str) -> str:
    known = {name.casefold(): codec for name, codec in _CODECS.items()}
    try:
        codec = codecs.lookup(known.get(str(encoding).casefold(), encoding)).name
        b"text".decode(codec, "replace")  # refuses codecs that are not for text, such as "zlib"
    except (LookupError, TypeError, ValueError):
        raise InputError(
            phrase(
                "There is no encoding called “{encoding}”. Common ones are {names}.",
                encoding=str(encoding)[:40],
                names=listed(COMMON_ENCODINGS),
            )
        ) from None
    return codec
