"""Text from bytes, in the encodings that people's files really have."""

import codecs
import re
from pathlib import Path

from attention_core.errors import InputError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_NAMES = {"cp932": "Shift_JIS", "cp1252": "Windows-1252", "utf-8-sig": "UTF-8"}
_SAMPLE = 100_000


def read_bytes(path: str | Path) -> bytes:
    try:
        return Path(path).expanduser().read_bytes()
    except OSError as problem:
        raise InputError(f"{str(path)[:100]} cannot be read: {problem.strerror}.") from None


def decode(data: bytes) -> tuple[str, str]:
    """The text, with every kind of line ending as \\n, and the name of its encoding."""
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"%PDF", b"\x1f\x8b")):
        raise InputError("This is a workbook, a document or an archive, not text. Save it as .txt or .csv.")
    encoding = _encoding_of(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as problem:
        line = data[: problem.start].count(b"\n") + 1
        raise InputError(f"Line {line} is not valid {encoding} text. Save the file again as UTF-8.") from None
    if "\0" in text:
        line = text[: text.index("\0")].count("\n") + 1
        raise InputError(f"Line {line} holds binary data, not text. Save the file as UTF-8 .txt or .csv.")
    return re.sub("\r\r?\n|\r", "\n", text).replace("\ufeff", "").rstrip("\x1a"), _NAMES.get(encoding, encoding.upper())


def _is_nul_stray(sample: bytes) -> bool:
    """In UTF-16 with no mark, the high byte of a space or a line break is zero. A stray NUL lies anywhere."""
    blanks = [match.start() for match in re.finditer(rb"[ \r\n]", sample)]
    paired = sum(b"\0" in sample[max(at - 1, 0) : at + 2] for at in blanks)
    is_mostly_plain = len(re.findall(rb"[\0-\x08\x80-\xff]", sample)) < len(sample) / 5
    return is_mostly_plain and 2 * paired < len(blanks)


def _encoding_of(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    sample = data[:_SAMPLE]
    if b"\0" in sample and not _is_nul_stray(sample):
        return "utf-16-be" if sample[::2].count(0) > sample[1::2].count(0) else "utf-16-le"
    as_utf8 = data.decode(errors="replace")
    damaged = as_utf8.count("\ufffd") - data.count("\ufffd".encode())
    if 4 * damaged <= len(as_utf8) - len(as_utf8.encode("ascii", "ignore")):
        return "utf-8"  # whole, or with so few faults that naming their line is the helpful answer
    # A curly quote in Windows-1252 is also a valid kanji in Shift_JIS, so look for kana instead.
    japanese = data.decode("cp932", errors="replace")
    if "\ufffd" not in japanese and re.search("[ぁ-んァ-ン、。]", japanese):
        return "cp932"
    if not re.search(rb"[\x80-\xff]{4}", sample):  # western text has its accents one or two at a time
        return "cp1252"
    from charset_normalizer import from_bytes

    guess = from_bytes(sample[: sample.rfind(b"\n") + 1] or sample).best()
    return guess.encoding if guess else "utf-8"
