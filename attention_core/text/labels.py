"""Readable labels for tokens, cut from the user's own text rather than from the vocabulary."""

from __future__ import annotations

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

from attention_core.phrases import phrase
from attention_core.text.tokens import Tokens
from attention_core.text.words import Span, word_spans

_MARKS = {" ": "␣", "\n": "↵", "\t": "⇥", "\r": "␍"}
_JOINERS = "\u200c\u200d"  # invisible, but they shape the emoji and letters around them

# Byte-level vocabularies spell each byte as one printable character.
_PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
_UNPRINTABLE = [byte for byte in range(256) if byte not in _PRINTABLE]
_BYTE_OF = {chr(byte): byte for byte in _PRINTABLE} | {chr(256 + i): b for i, b in enumerate(_UNPRINTABLE)}


@dataclass(frozen=True)
class Piece:
    """One token, and the characters of the text that it covers, wholly or in part."""

    id: int
    spelling: str  # as in the vocabulary
    span: Span
    sequence: int | None = 0  # which text of a pair; None for a token that the tokenizer added


def visible(text: str) -> str:
    """Text in which white space and control characters can be seen."""

    def shown(character: str) -> str:
        hidden = unicodedata.category(character) in ("Cc", "Cf", "Cs", "Zs", "Zl", "Zp")
        if (hidden and not (character in _JOINERS and text.strip(_JOINERS))) or text in "\ufe0e\ufe0f":
            return _MARKS.get(character, f"U+{ord(character):04X}")
        return character

    result = "".join(map(shown, text))
    return f"◌{result}" if result and unicodedata.category(result[0]).startswith("M") else result


def label_pieces(tokenizer: Any, pieces: Sequence[Piece], texts: Sequence[str]) -> Tokens:
    """Label the tokens of one text or of a pair, and group them into words."""
    special_ids = _special_ids(tokenizer)
    tokens, boundary = Tokens.plain([]), None
    for sequence, group in groupby(pieces, key=lambda piece: piece.sequence):
        part = list(group)
        if sequence == 1 and boundary is None:
            boundary = len(tokens)
        if sequence is None:
            more = Tokens.plain([p.spelling for p in part], [True] * len(part), [p.id for p in part])
        else:
            more = _label_text(texts[sequence], part, special_ids, tokenizer)
        tokens = tokens.followed_by(more)
    return replace(tokens, boundary=boundary)


def label_ids(tokenizer: Any, ids: Sequence[int]) -> Tokens:
    """Label tokens that came with no text: generated ones, or those of a tokenizer without offsets."""
    spellings = _spellings(tokenizer, ids)
    chunks = _as_bytes(tokenizer, ids, spellings)
    text = b"".join(chunks).decode(errors="surrogateescape")
    character_of_byte = [
        index for index, character in enumerate(text) for _ in character.encode(errors="surrogateescape")
    ]
    pieces, start = [], 0
    for token_id, spelling, chunk in zip(ids, spellings, chunks, strict=True):
        covered = character_of_byte[start : start + len(chunk)]
        pieces.append(Piece(token_id, spelling, (covered[0], covered[-1] + 1)))
        start += len(chunk)
    return label_pieces(tokenizer, pieces, [text])


def spell(tokenizer: Any, *ids: int) -> str:
    """Tokens on their own, with a leading space shown: `␣Mary` is not `Mary`."""
    spellings = _spellings(tokenizer, ids)
    text = b"".join(_as_bytes(tokenizer, ids, spellings)).decode(errors="surrogateescape")
    if _decoder_name(tokenizer) == "WordPiece":
        text = text[1:] if text.startswith(" ") else f"…{text}"
    shown = _show_bytes(text)
    return shown if len(ids) == 1 else re.sub("(?<=[^␣])␣(?=[^␣])", " ", shown)


def _label_text(text: str, pieces: list[Piece], special_ids: set[int], tokenizer: Any) -> Tokens:
    spans = _with_dropped_marks(text, [_without_leading_space(text, piece) for piece in pieces])
    sharing = Counter(index for start, end in spans for index in range(start, end))
    seen: Counter[int] = Counter()
    labels = []
    for piece, (start, end) in zip(pieces, spans, strict=True):
        seen.update(range(start, end))
        parts = []
        for is_split, group in groupby(range(start, end), key=lambda index: sharing[index] > 1):
            indices = list(group)
            if is_split:
                parts += [f"{_show_bytes(text[i])} {seen[i]}/{sharing[i]}" for i in indices]
            else:
                parts.append(_show_bytes(text[indices[0] : indices[-1] + 1]))
        label = " ".join(parts) or "␣" * len(piece.spelling)
        if piece.id in special_ids:
            label = piece.spelling
        elif piece.id == tokenizer.unk_token_id and label != tokenizer.unk_token:
            label = phrase("{token} (unknown)", token=label)
        labels.append(label)

    special = tuple(piece.id in special_ids for piece in pieces)
    starts = _word_starts(text, spans, special)
    words = []
    for first, after in zip(starts, [*starts[1:], len(pieces)], strict=True):
        whole = text[spans[first][0] : spans[after - 1][1]].strip()
        words.append(labels[first] if after - first == 1 or not whole else _show_bytes(whole))
    spaced = tuple(
        start == 0 or (text[start - 1].isspace() and (i == 0 or start >= spans[i - 1][1]))
        for i, (start, _) in enumerate(spans)
    )
    return Tokens(tuple(labels), special, spaced, tuple(starts), tuple(words), tuple(p.id for p in pieces))


def _without_leading_space(text: str, piece: Piece) -> Span:
    start, end = piece.span
    if not piece.spelling.strip("Ġ▁") and text[start:end] != piece.spelling:
        # Only spaces. Tokenizers give these an empty span, the spaces, or the next word's first letter.
        edge = end if text[start:end].isspace() else start
        return edge, edge
    has_word = text[start + 1 : end].strip()
    return (start + 1, end) if has_word and text[start].isspace() and text[start] not in "\n\t\r" else (start, end)


def _with_dropped_marks(text: str, spans: list[Span]) -> list[Span]:
    """An uncased tokenizer drops accents, and with them the vowel signs of में. They go to the token before."""
    covered = {index for start, end in spans for index in range(start, end)}

    def end_of(start: int, end: int) -> int:
        while start < end < len(text) and end not in covered and unicodedata.category(text[end]) == "Mn":
            end += 1
        return end

    return [(start, end_of(start, end)) for start, end in spans]


def _word_starts(text: str, spans: list[Span], special: Sequence[bool]) -> list[int]:
    """Tokens stay together while they touch the same word; a lone space joins the word it leads into."""
    words = word_spans(text)
    word_begins, word_ends = [start for start, _ in words], [end for _, end in words]
    starts, reached = [], -1
    for i, (start, end) in enumerate(spans):
        first, last = bisect_right(word_ends, start), bisect_left(word_begins, max(end, start + 1)) - 1
        if start == end and (i + 1 == len(spans) or spans[i + 1][0] != start):
            last = first - 1
        is_blank = last < first
        if i == 0 or special[i] or special[i - 1] or is_blank or first > reached:
            starts.append(i)
        reached = -1 if is_blank else last
    return starts


def _show_bytes(text: str) -> str:
    """Like `visible`, for text that may hold bytes that make no whole character."""
    return visible(re.sub("[\udc80-\udcff]", lambda match: f"<0x{ord(match[0]) - 0xDC00:02X}>", text))


def _special_ids(tokenizer: Any) -> set[int]:
    added = {i for i, token in getattr(tokenizer, "added_tokens_decoder", {}).items() if token.special}
    ordinary = {tokenizer.mask_token_id, tokenizer.unk_token_id} - {tokenizer.eos_token_id}
    return (added | set(tokenizer.all_special_ids)) - ordinary


def _spellings(tokenizer: Any, ids: Sequence[int]) -> list[str]:
    spellings = tokenizer.convert_ids_to_tokens(list(ids))
    return [spelling or f"<id {token_id}>" for token_id, spelling in zip(ids, spellings, strict=True)]


def _decoder_name(tokenizer: Any) -> str:
    decoder = getattr(getattr(tokenizer, "backend_tokenizer", None), "decoder", None)
    if decoder is None:
        return "WordPiece" if hasattr(tokenizer, "subword_tokenizer") else "Metaspace"
    return next((name for name in ("ByteLevel", "WordPiece") if name in repr(decoder)), "Metaspace")


def _as_bytes(tokenizer: Any, ids: Sequence[int], spellings: Sequence[str]) -> list[bytes]:
    decoder, added = _decoder_name(tokenizer), getattr(tokenizer, "added_tokens_decoder", {})

    def chunk(token_id: int, spelling: str) -> bytes:
        if decoder == "WordPiece":
            return (spelling[2:] if re.match("##.", spelling) else f" {spelling}").encode()
        if decoder == "ByteLevel" and token_id not in added and set(spelling) <= _BYTE_OF.keys():
            return bytes(_BYTE_OF[character] for character in spelling)
        if re.fullmatch("<0x[0-9A-F]{2}>", spelling):
            return bytes.fromhex(spelling[3:5])
        return spelling.replace("▁", " ").encode()

    return [chunk(token_id, spelling) for token_id, spelling in zip(ids, spellings, strict=True)]
