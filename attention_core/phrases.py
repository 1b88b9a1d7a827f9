"""Words for a visitor: whole sentences with named placeholders, so that a translation can reorder them.

| the words | the call |
|---|---|
| go straight onto this visitor's page | `say("Head {head} looks at {word}.", head="8.10", word="cat")` |
| are kept: a constant, an error, or part of a result that visitors share | `phrase(...)`, which is English |
| were kept, and now go onto the page | `said(kept)` |
| depend on a number | `say_count(one, many, count)`, `phrase_count` |
| are short, and mean something else elsewhere | `say_as("a step in training", "Step")` |
| have blanks that the browser fills in | `blanks("{row} looks at {key}.")` |
| are several | `listed(words)`, `sentences(first, second)`, `together("✓ ", title)` |
| become a key or a file's name | `in_english(kept)` |

A template is always a literal, so that scripts/messages.py can find it. Joining or slicing a phrase, or putting it in
pandas or NumPy, leaves plain text, which stays in the language that it was in.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from gettext import NullTranslations
from typing import Any, Self, TypeVar

from attention_core import languages
from attention_core.languages import ENGLISH

T = TypeVar("T")
_language: ContextVar[str | None] = ContextVar("language", default=None)
_whose_thread: Callable[[], str] = lambda: ENGLISH  # noqa: E731


class Phrase(str):
    """Text that remembers how it was made, and so can be said again in another language."""

    again: Callable[[], str]
    language: str

    def __new__(cls, text: str, again: Callable[[], str], spoken: str | None = None) -> Self:
        self = super().__new__(cls, text)
        self.again, self.language = again, spoken or language()
        return self

    def __str__(self) -> str:
        return self  # so that `str(error)` is still a phrase

    def __reduce__(self) -> tuple[Any, ...]:
        return Phrase, (str.__str__(self), self.again, self.language)

    def __deepcopy__(self, memo: object) -> Self:
        return self


def say(template: str, /, **values: object) -> str:
    return _filled(_catalogue().gettext(template), partial(say, template), values)


def say_count(one: str, many: str, count: int, /, **values: object) -> str:
    """For a sentence that depends on `{count}`."""
    translated = _catalogue().ngettext(one, many, int(count))
    return _filled(translated, partial(say_count, one, many, count), {"count": count, **values})


def say_as(meaning: str, template: str, /, **values: object) -> str:
    """`meaning` is shown to the translator alone."""
    return _filled(_catalogue().pgettext(meaning, template), partial(say_as, meaning, template), values)


def phrase(template: str, /, **values: object) -> str:
    with speaking(ENGLISH):
        return say(template, **values)


def phrase_count(one: str, many: str, count: int, /, **values: object) -> str:
    with speaking(ENGLISH):
        return say_count(one, many, count, **values)


def blanks(template: str, /) -> str:
    """A template with its placeholders left in, for views/web/shared/words.js."""
    return Phrase(_catalogue().gettext(template), partial(blanks, template))


def listed(items: Iterable[str]) -> str:
    """Words or phrases with the language's own mark between them."""
    items = tuple(items)
    mark = say_as("between the items of a list", "{first}, {second}", first="", second="")
    return Phrase(mark.join(map(said, items)), partial(listed, items))


def sentences(*parts: str) -> str:
    """One after another, without the empty ones. Not every language puts a space between them."""
    gap = say_as("between two sentences", "{first} {second}", first="", second="")
    return Phrase(gap.join(said(part) for part in parts if part), partial(sentences, *parts))


def together(*parts: str) -> str:
    """With nothing between them, for words beside a symbol or a token. Never for the pieces of a sentence."""
    return Phrase("".join(map(said, parts)), partial(together, *parts))


def said(kept: str | Exception) -> str:
    """A phrase, or an error's, in this visitor's language. Other text, such as their own, stays as it is."""
    text = str(kept) if isinstance(kept, Exception) else kept
    return text.again() if isinstance(text, Phrase) and text.language != language() else text


def said_within(kept: T) -> T:
    """A copy of nested lists, tuples and dicts, with every phrase among their values said."""
    return kept if language() == ENGLISH else _within(kept)  # what is kept is English already


def recalled(english: str) -> str:
    """Like `said`, for a phrase with no placeholders that pandas or a file has made plain. Never for users' text."""
    return said(english) if isinstance(english, Phrase) or not english else _catalogue().gettext(english)


def in_english(kept: str) -> str:
    """Plain text, the same for every visitor."""
    if not isinstance(kept, Phrase):
        return kept
    with speaking(ENGLISH):
        return str.__str__(said(kept))


def language() -> str:
    return _language.get() or _whose_thread()


@contextmanager
def speaking(code: str) -> Iterator[None]:
    """Choose the language of this thread alone."""
    token = _language.set(code)
    try:
        yield
    finally:
        _language.reset(token)


def in_this_language(work: Callable[[], T]) -> Callable[[], T]:
    """For work on this visitor's behalf that another thread will do, such as making a download."""
    code = language()

    def done() -> T:
        with speaking(code):
            return work()

    return done


def follow(whose_thread: Callable[[], str]) -> None:
    """Outside `speaking`, ask this for the language of the visitor whom the calling thread serves."""
    global _whose_thread
    _whose_thread = whose_thread


def _catalogue() -> NullTranslations:
    return languages.catalogue(language())


def _within(kept: Any) -> Any:
    if isinstance(kept, dict):
        return {key: _within(value) for key, value in kept.items()}
    if type(kept) in (list, tuple):
        return type(kept)(map(_within, kept))
    return said(kept) if isinstance(kept, Phrase) else kept


def _filled(translated: str, make: Callable[..., str], values: Mapping[str, Any]) -> str:
    kept = {name: str(value) if isinstance(value, Exception) else value for name, value in values.items()}
    text = translated.format(**{name: said(value) for name, value in kept.items()})
    return Phrase(text, partial(make, **kept))
