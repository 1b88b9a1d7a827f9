"""Cutting a long text into passages or sentences."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Literal

import regex

from attention_core.text.tokens import Tokens
from attention_core.text.words import Span

Unit = Literal["passages", "sentences", "marks"]
MARK = "---"  # where someone cuts by hand

_CLOSING = r"""[\p{Pe}\p{Pf}"']*"""
_SHORT_FORM = r"(?<!\b(?:Mr|Mrs|Ms|Dr|Prof|St|vs|Fig|e\.g|i\.e|\p{Lu})|^ *\d+)"
_BREAKS: dict[Unit, regex.Pattern[str]] = {
    "passages": regex.compile(r"\n[^\S\n]*\n"),
    "sentences": regex.compile(
        rf"\n|(?:{_SHORT_FORM}\.|[!?]){_CLOSING}\K\s(?!\p{{Ll}})|[。！？]+(?![\p{{Pe}}\p{{Pf}}])\K", regex.MULTILINE
    ),
    "marks": regex.compile(r"(?<!-)-{3,}"),
}
_LONGEST_LABEL = 24


def spans_of(text: str, unit: Unit) -> list[Span]:
    """The characters of each part, without the white space around it. Passages lie between blank lines."""
    edges = [0, *(edge for match in _BREAKS[unit].finditer(text) for edge in match.span()), len(text)]
    parts = [(start, text[start:end]) for start, end in zip(edges[::2], edges[1::2], strict=True)]
    return [(at + len(part) - len(part.lstrip()), at + len(part.rstrip())) for at, part in parts if part.strip()]


def opening_of(text: str, letters: int = _LONGEST_LABEL) -> str:
    """Enough of a passage to know it by."""
    text = " ".join(text[: 4 * letters].split())
    return text if len(text) <= letters else f"{text[: letters - 1].rstrip()}…"


def merged(tokens: Tokens, unit: Unit) -> Tokens:
    """The same tokens, with a passage or a sentence in place of each word. Special tokens stay apart."""
    starts, texts = tokens.word_starts, _spelled(tokens)
    begins = list(accumulate(map(len, texts), initial=0))
    cuts = {start for start, _ in spans_of("".join(texts), unit)}
    opens = [
        index
        for index, start in enumerate(starts)
        if index == 0
        or tokens.special[start]
        or tokens.special[start - 1]
        or start == tokens.boundary
        or not cuts.isdisjoint(range(begins[index], begins[index + 1]))
    ]
    labels = [opening_of("".join(texts[a:b])) or tokens.words[a] for a, b in pairwise([*opens, len(starts)])]
    return replace(tokens, word_starts=tuple(starts[index] for index in opens), words=tuple(labels))


def _spelled(tokens: Tokens) -> Sequence[str]:
    """Each word with the space before it, and with real line breaks in place of their marks."""
    unmarked = str.maketrans("↵␍␣⇥", "\n  \t")
    pairs = zip(tokens.word_starts, tokens.words, strict=True)
    return [" " * tokens.spaced[start] + word.translate(unmarked) for start, word in pairs]
