"""Each language is a folder in locales/, named by its code: messages.po, lessons/ and perhaps examples.json."""

import io
import json
import re
from functools import cache
from gettext import GNUTranslations, NullTranslations
from pathlib import Path
from typing import NamedTuple

LOCALES = Path(__file__).resolve().parent / "locales"
ENGLISH = "en"  # the language of the source, which needs no messages.po


class Section(NamedTuple):
    title: str
    body: str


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


@cache
def examples(code: str) -> dict[str, dict[str, dict[str, object]]]:
    """By page, then by title: the page's state for each example."""
    file = LOCALES / code / "examples.json"
    return json.loads(file.read_bytes()) if file.is_file() else {}


@cache
def lesson(code: str, name: str) -> dict[str, Section]:
    """What the translation lacks stays in English."""
    english, translated = (read_lesson(LOCALES / each / "lessons" / f"{name}.md") for each in (ENGLISH, code))
    return english | translated


def read_lesson(file: Path) -> dict[str, Section]:
    """Split at the `## ` headings. A translated one keeps the English as its key: `## Why scale? | なぜ割るのか`."""
    text = file.read_text(encoding="utf-8") if file.is_file() else ""
    parts = re.split(r"^## (.+?)(?: \| (.+))?\n", text, flags=re.MULTILINE)
    found = zip(parts[1::3], parts[2::3], parts[3::3], strict=True)
    return {key: Section(title or key, body.strip()) for key, title, body in found}
