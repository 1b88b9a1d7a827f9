"""Words for a visitor: whole sentences with named placeholders, so that a translation can reorder them.

| the words | the call |
|---|---|
| go straight onto this visitor's page | `say("Head {head} looks at {word}.", head="8.10", word="cat")` |
| are kept: a constant, an error, or part of a result that visitors share | `phrase(...)`, which is English |
| were kept, and now go onto the page | `said(kept)` |

A template is always a literal, so that Babel can find it.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from gettext import NullTranslations
from typing import Any, Self

_ENGLISH = NullTranslations()
_catalogue: ContextVar[NullTranslations] = ContextVar("catalogue", default=_ENGLISH)


class Phrase(str):
    """Text that remembers its template and values, and so can be said again in another language."""

    templates: tuple[str, ...]  # one; the singular and the plural, for the value `count`; or none, for a list
    values: Mapping[str, Any]

    def __new__(cls, templates: tuple[str, ...], values: Mapping[str, Any]) -> Self:
        catalogue = _catalogue.get()
        if not templates:
            template = catalogue.gettext(", ").join(f"{{{name}}}" for name in values)
        elif len(templates) == 1:
            template = catalogue.gettext(templates[0])
        else:
            template = catalogue.ngettext(templates[0], templates[1], values["count"])
        self = super().__new__(cls, template.format(**{name: _again(value) for name, value in values.items()}))
        self.templates, self.values = templates, values
        return self

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.templates, self.values


def say(template: str, /, **values: object) -> Phrase:
    return Phrase((template,), values)


def say_count(one: str, many: str, count: int, /, **values: object) -> Phrase:
    """For a sentence that depends on `{count}`."""
    return Phrase((one, many), {"count": count, **values})


def phrase(template: str, /, **values: object) -> Phrase:
    with speaking(_ENGLISH):
        return Phrase((template,), values)


def phrase_count(one: str, many: str, count: int, /, **values: object) -> Phrase:
    with speaking(_ENGLISH):
        return Phrase((one, many), {"count": count, **values})


def listed(items: Iterable[str]) -> Phrase:
    """Words or phrases with the language's own mark between them, as the value of a placeholder."""
    values = {f"item{index}": item for index, item in enumerate(items)}
    return Phrase((), values)


def said(kept: str | Exception) -> str:
    """A phrase, or an error's, in this visitor's language. Other text, such as their own, stays as it is."""
    return _again(kept)


@contextmanager
def speaking(catalogue: NullTranslations) -> Iterator[None]:
    """Choose the language of this thread alone."""
    token = _catalogue.set(catalogue)
    try:
        yield
    finally:
        _catalogue.reset(token)


def _again(value: Any) -> Any:
    if isinstance(value, Exception):
        value = value.args[0] if len(value.args) == 1 and isinstance(value.args[0], Phrase) else str(value)
    return Phrase(value.templates, value.values) if isinstance(value, Phrase) else value
