"""CoNLL-U, the format of the Universal Dependencies treebanks."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from attention_core.phrases import phrase

_COLUMNS = 10
Lines = list[tuple[int, str]]  # each with its number in the file


@dataclass(frozen=True, slots=True)
class Parse:
    words: tuple[str, ...]
    heads: tuple[int | None, ...]  # each word's head, counted from 0; None for the root or if not given
    relations: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Sentence:
    text: str
    line: int  # where it starts in its file, counted from 1
    parse: Parse | None = None


@dataclass(frozen=True, slots=True)
class Skipped:
    line: int
    reason: str
    text: str


def read_sentences(text: str) -> Iterator[Sentence | Skipped]:
    """Multiword ranges (1-2) and empty nodes (8.1) are not words of the tree, and are passed over."""
    for block in _blocks(text):
        rows = [(number, line) for number, line in block if not line.startswith("#")]
        if rows:
            said = [match[1] for _, line in block if (match := re.match(r"#\s*text\s*=\s*(.+)", line))]
            yield _sentence(rows, said[0] if said else "")


def _blocks(text: str) -> Iterator[Lines]:
    block: Lines = []
    has_words = False
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        # A lost blank line shows as the numbering starting again.
        starts_again = has_words and re.match(r"#\s*(sent_id|text|newdoc)|1(-\d+)?\s", line)
        if block and (starts_again or (not line and has_words)):
            yield block
            block, has_words = [], False
        if line:
            block.append((number, line))
            has_words |= not re.match(r"#|\d+[-.]\d", line)
    if block:
        yield block


def _sentence(rows: Lines, said: str) -> Sentence | Skipped:
    words: list[tuple[int, list[str]]] = []
    for number, line in rows:
        fields = [field.strip() for field in line.split("\t")] if "\t" in line else line.split()
        if re.fullmatch(r"\d+[-.]\d+", fields[0]):
            continue
        if len(fields) != _COLUMNS:
            return Skipped(
                number,
                phrase("it has {count} columns, and CoNLL-U has {columns}", count=len(fields), columns=_COLUMNS),
                line,
            )
        if fields[0] != str(len(words) + 1) or not fields[1]:
            return Skipped(
                number, phrase("word {number} should come here, with its number and form", number=len(words) + 1), line
            )
        words.append((number, fields))
    if not words:
        return Skipped(rows[0][0], phrase("the sentence has no words"), rows[0][1])
    valid_heads = {"_", *map(str, range(len(words) + 1))}
    for number, fields in words:
        if fields[6] not in valid_heads or fields[6] == fields[0]:
            return Skipped(
                number,
                phrase("its head, “{field}”, is not another word of the sentence", field=fields[6]),
                "\t".join(fields),
            )
    forms, heads, relations = (tuple(fields[column] for _, fields in words) for column in (1, 6, 7))
    parse = Parse(forms, tuple(None if head in ("0", "_") else int(head) - 1 for head in heads), relations)
    return Sentence(said or " ".join(forms), rows[0][0], parse)
