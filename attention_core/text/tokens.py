"""The positions along one axis of an attention matrix."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from attention_core.errors import InputError
from attention_core.phrases import phrase


@dataclass(frozen=True)
class Tokens:
    labels: tuple[str, ...]  # one readable string a position
    special: tuple[bool, ...]  # added by the model, such as [CLS]; not part of the input
    spaced: tuple[bool, ...]  # a space comes before it in the text
    word_starts: tuple[int, ...]  # the first position of each word
    words: tuple[str, ...]
    ids: tuple[int, ...] = ()
    boundary: int | None = None  # the first position of a second sentence, or of generated text

    @classmethod
    def plain(cls, labels: Sequence[str], special: Sequence[bool] = (), ids: Sequence[int] = ()) -> Tokens:
        """Positions that are each a word of their own: patches, frames or residues."""
        n = len(labels)
        return cls(
            tuple(labels),
            tuple(special) or (False,) * n,
            (True,) * n,
            tuple(range(n)),
            tuple(labels),
            tuple(ids),
        )

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def word_positions(self) -> list[range]:
        ends = (*self.word_starts[1:], len(self))
        return [range(start, end) for start, end in zip(self.word_starts, ends, strict=True)]

    def first(self, count: int) -> Tokens:
        """A word that is cut keeps what is left of it."""
        starts = tuple(start for start in self.word_starts if start < count)
        words = self.words[: len(starts)]
        if starts and count not in (*self.word_starts, len(self)):
            words = (*words[:-1], "".join(self.labels[starts[-1] : count]))
        boundary = self.boundary if self.boundary is not None and self.boundary < count else None
        parts = (self.labels[:count], self.special[:count], self.spaced[:count])
        return Tokens(*parts, starts, words, self.ids[:count], boundary)

    def followed_by(self, more: Tokens) -> Tokens:
        """One sequence, with the boundary where `more` starts."""
        return Tokens(
            self.labels + more.labels,
            self.special + more.special,
            self.spaced + more.spaced,
            self.word_starts + tuple(start + len(self) for start in more.word_starts),
            self.words + more.words,
            self.ids + more.ids,
            boundary=len(self) if more.labels else None,
        )

    def find_word(self, word: str | int) -> int:
        """The index of a word, given as itself or as its index. A word that occurs twice needs the index."""
        if not isinstance(word, str):
            if 0 <= word < len(self.words):
                return int(word)
            raise InputError(
                phrase(
                    "There is no word {word}. The words are numbered 0 to {last}.", word=word, last=len(self.words) - 1
                )
            )
        found = [i for i, other in enumerate(self.words) if other.casefold() == word.strip().casefold()]
        if len(found) == 1:
            return found[0]
        if found:
            raise InputError(
                phrase(
                    "“{word}” occurs {count} times, as words {found}. Pass the number of one.",
                    word=word,
                    count=len(found),
                    found=found,
                )
            )
        raise InputError(
            phrase(
                "“{word}” is not a word of the text. Choose from: {words}", word=word, words=" ".join(self.words[:60])
            )
        )
