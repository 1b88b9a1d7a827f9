"""Where the words of a text are, also in scripts that put no spaces between them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import regex

from attention_core.errors import InputError
from attention_core.phrases import phrase

Span = tuple[int, int]

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}ー]"
_LETTER = rf"[\w--{_UNSPACED}]"
_WORD = regex.compile(
    rf"(?P<phrase>(?:{_UNSPACED}\p{{M}}*)+)|{_LETTER}+(?:['’]{_LETTER}+|(?<=\d)[.,]\d+)*|(?!\s)\X", regex.V1
)


def word_spans(text: str) -> list[Span]:
    """Words, numbers and single marks. Japanese, Chinese and Thai are cut into phrases by BudouX."""
    han_language = "japanese" if regex.search(r"[\p{Hiragana}\p{Katakana}]", text) else "simplified_chinese"
    spans = []
    for match in _WORD.finditer(text):
        parts = [match[0]]
        if match["phrase"]:
            parts = _parser("thai" if regex.match(r"\p{Thai}", match[0]) else han_language).parse(match[0])
        start = match.start()
        for part in parts:
            spans.append((start, start + len(part)))
            start += len(part)
    return spans


def require_spans(token_spans: Sequence[Span] | None) -> Sequence[Span]:
    if token_spans is None:
        raise InputError(phrase("This model's tokenizer does not say which token is in which word. Choose another."))
    return token_spans


def tokens_touching(characters: Span, token_spans: Sequence[Span]) -> list[int]:
    return [i for i, (start, end) in enumerate(token_spans) if start < characters[1] and end > characters[0]]


@cache
def _parser(language: str) -> Any:
    import budoux

    return getattr(budoux, f"load_default_{language}_parser")()


@dataclass(frozen=True)
class Arc:
    """One dependency, and where the head looked from its `source` word."""

    source: int
    wanted: int
    chosen: int  # -1 if the word gave no other word any weight
