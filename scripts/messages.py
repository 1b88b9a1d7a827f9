"""Keep the translations in step with the source.

python -m scripts.messages update ja    rewrite locales/ja/messages.po: new messages come empty, unused ones go
python -m scripts.messages check        list what is missing, unused or mismatched, in every language
"""

import argparse
import ast
import sys
from collections.abc import Iterator
from pathlib import Path
from string import Formatter

from babel.messages import Catalog, Message, pofile

from attention_core.languages import ENGLISH, LOCALES, codes, read_lesson

ROOT = Path(__file__).resolve().parent.parent
# The leading arguments of each call in attention_core/phrases.py.
CALLS = {
    **dict.fromkeys(("say", "phrase", "blanks"), ("text",)),
    **dict.fromkeys(("say_count", "phrase_count"), ("text", "plural")),
    "say_as": ("meaning", "text"),
}


def source_files() -> list[Path]:
    return sorted([*(ROOT / "attention_core").rglob("*.py"), *(ROOT / "pages").glob("*.py")])


def extract() -> Catalog:
    """From the syntax tree, because Babel's own reader misses a phrase that is deep inside another's values."""
    found = Catalog()
    for file in source_files():
        calls = (node for node in ast.walk(ast.parse(file.read_bytes())) if isinstance(node, ast.Call))
        for call in sorted(calls, key=lambda call: (call.lineno, call.col_offset)):
            roles = CALLS.get(ast.unparse(call.func).removeprefix("phrases."), ())
            given = {
                role: str(arg.value)
                for role, arg in zip(roles, call.args, strict=False)
                if isinstance(arg, ast.Constant)
            }
            if roles and len(given) == len(roles):
                text = (given["text"], given["plural"]) if "plural" in given else given["text"]
                found.add(text, locations=[(file.relative_to(ROOT).as_posix(), 0)], context=given.get("meaning"))
            elif roles and file.name != "phrases.py":
                raise ValueError(f"{file}:{call.lineno}: a template must be a literal.")
    return found


def read(code: str) -> Catalog:
    with (LOCALES / code / "messages.po").open("rb") as file:
        return pofile.read_po(file, code)


def update(code: str) -> None:
    file = LOCALES / code / "messages.po"
    catalogue = read(code) if file.exists() else Catalog(code, project="Attention Lab", header_comment="", fuzzy=False)
    catalogue.update(extract(), no_fuzzy_matching=True, update_creation_date=False)
    for message in catalogue:
        message.flags -= {"python-format", "python-brace-format"}  # Babel's guesses, which take “5% of” for a format
    file.parent.mkdir(exist_ok=True)
    with file.open("wb") as output:
        pofile.write_po(output, catalogue, width=0, include_lineno=False, ignore_obsolete=True)


def message_problems(source: Catalog, translated: Catalog) -> Iterator[str]:
    for wanted in filter(_is_message, source):
        found = translated.get(wanted.id, wanted.context)
        if not found or found.fuzzy or found.id != wanted.id or not all(_forms(found.string or "")):
            yield f"missing: {_forms(wanted.id)[0]!r} ({wanted.locations[0][0]})"
            continue
        allowed = [_placeholders(form) for form in _forms(wanted.id)]
        for form in _forms(found.string or ""):
            if _placeholders(form) not in allowed:
                yield f"placeholders differ: {wanted.id!r} and {form!r}"
    for message in filter(_is_message, translated):
        if not source.get(message.id, message.context):
            yield f"unused: {message.id!r}"


def lesson_problems(english: Path, translated: Path) -> Iterator[str]:
    for name in sorted({file.name for folder in (english, translated) for file in folder.glob("*.md")}):
        wanted, found = read_lesson(english / name), read_lesson(translated / name)
        for key, (_, body) in wanted.items():
            if key not in found or found[key].body in ("", body):
                yield f"missing: lessons/{name}, section {key!r}"
            elif key[0].isupper() and found[key].title == key:  # a key in lower case is never shown
                yield f"missing: lessons/{name}, the heading after '## {key} | '"
        yield from (f"unused: lessons/{name}, section {key!r}" for key in found if key not in wanted)


def problems(code: str) -> list[str]:
    lessons = lesson_problems(LOCALES / ENGLISH / "lessons", LOCALES / code / "lessons")
    return [*message_problems(extract(), read(code)), *lessons]


def _is_message(message: Message) -> bool:
    return bool(message.id)  # the header has none


def _forms(text: str | tuple[str, ...] | list[str]) -> list[str]:
    return [text] if isinstance(text, str) else list(text)


def _placeholders(template: str) -> set[tuple[str | None, ...]] | None:
    """Each with its format, such as `:.2f`. None if a brace is unpaired."""
    try:
        return {(name, spec, kind) for _, name, spec, kind in Formatter().parse(template) if name is not None}
    except ValueError:
        return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("action", choices=("update", "check"))
    parser.add_argument("codes", nargs="*", default=[code for code in codes() if code != ENGLISH])
    given = parser.parse_args()
    if given.action == "update":
        for code in given.codes:
            update(code)
    elif found := [f"{code}: {problem}" for code in given.codes for problem in problems(code)]:
        sys.exit("\n".join(found))


if __name__ == "__main__":
    main()
