"""The field's terms, from locales/<language>/lessons/glossary.md. web/glossary/ explains them where they first appear.

A section's heading is the term. After its meaning, a line `Also: queries` lists other ways to write it, and
`Not: arrow key` lists phrases in which the word means something else.
"""

from attention_core import languages
from attention_core.phrases import say, speaking


def in_every_language() -> dict[str, object]:
    """It travels once, with the views' code, so a rerun sends nothing for it."""
    return {code: {"terms": terms(code), "words": _words(code)} for code in languages.codes()}


def terms(code: str) -> list[dict[str, object]]:
    return [_term(english, *section) for english, section in languages.lesson(code, "glossary").items()]


def _term(english: str, title: str, body: str) -> dict[str, object]:
    meaning, *lines = body.split("\n\n")
    listed = {label: forms.split(", ") for label, forms in (line.split(": ") for line in lines)}
    return {
        "title": title,
        "english": english,
        "meaning": meaning,
        "forms": [title, *listed.get("Also", [])],
        "lookalikes": listed.get("Not", []),
    }


def _words(code: str) -> dict[str, str]:
    with speaking(code):
        return {
            "title": say("Glossary"),
            "here": say("On this page"),
            "rest": say("Other terms"),
            "close": say("Close"),
        }
