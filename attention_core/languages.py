"""The languages. Each is a folder in locales/, named by its code, with messages.po and lessons/."""

import io
from functools import cache
from gettext import GNUTranslations, NullTranslations
from pathlib import Path

LOCALES = Path(__file__).resolve().parent / "locales"
ENGLISH = "en"  # the language of the source, which needs no messages.po


@cache
def codes() -> tuple[str, ...]:
    return (ENGLISH, *sorted(file.parent.name for file in LOCALES.glob("*/messages.po")))


def best_match(tag: str | None) -> str | None:
    """Our language for a tag such as `ja-JP`, if we have one."""
    wanted, known = (tag or "").lower().replace("-", "_"), {code.lower(): code for code in codes()}
    return known.get(wanted) or known.get(wanted.partition("_")[0])


@cache
def name(code: str) -> str:
    """What the language calls itself."""
    from babel import Locale

    return Locale.parse(code).display_name or code


@cache
def catalogue(code: str) -> NullTranslations:
    """Compiled on first use, so that there is nothing to build. What it lacks is said in English."""
    if code == ENGLISH:
        return NullTranslations()
    from babel.messages import mofile, pofile

    compiled = io.BytesIO()
    with (LOCALES / code / "messages.po").open("rb") as file:
        mofile.write_mo(compiled, pofile.read_po(file, code))
    compiled.seek(0)
    return GNUTranslations(compiled)


def lesson_text(code: str, lesson: str) -> str:
    file = LOCALES / code / "lessons" / f"{lesson}.md"
    return (file if file.is_file() else LOCALES / ENGLISH / "lessons" / file.name).read_text(encoding="utf-8")
