"""Every translation is whole, and nothing in the source goes around it."""

import pytest
from babel.messages import Catalog

from attention_core import languages
from scripts import messages
from tests.languages import in_source

WEB = messages.ROOT / "attention_core" / "views" / "web"
NOTEBOOK_ONLY = "homework"  # its errors are for a programmer, like the rest of the Python API


@pytest.mark.parametrize("code", [code for code in languages.codes() if code != languages.ENGLISH])
def test_the_translation_is_whole(code):
    assert not messages.problems(code), f"see `python -m scripts.messages update {code}`"


def test_there_is_japanese():
    assert languages.best_match("ja-JP") == "ja" and languages.name("ja") == "日本語"
    assert languages.best_match("../en") is None


@pytest.mark.parametrize(
    ("translations", "problem"),
    [
        ({}, "missing"),
        ({"{count:,} heads": ""}, "missing"),
        ({"{count:,} heads": "ヘッド"}, "placeholders"),
        ({"{count:,} heads": "{count} ヘッド"}, "placeholders"),
        ({"{count:,} heads": "{count:, ヘッド"}, "placeholders"),
        ({"{count:,} heads": "{count:,} ヘッド", "Gone": "ない"}, "unused"),
    ],
)
def test_a_faulty_catalogue_is_found(translations, problem):
    source, translated = Catalog(), Catalog("ja")
    source.add("{count:,} heads", locations=[("page.py", 0)])
    for english, japanese in translations.items():
        translated.add(english, japanese)
    (found,) = messages.message_problems(source, translated)
    assert found.startswith(problem)


@pytest.mark.parametrize(
    ("text", "problems"),
    [
        ("## Why? | なぜ？\n\n理由。", []),
        ("", ["missing"]),
        ("## Why?\n\n理由。", ["missing"]),
        ("## Why? | なぜ？\n\nBecause.", ["missing"]),
        ("## Why? | なぜ？\n\n理由。\n## old\n\n昔。", ["unused"]),
    ],
)
def test_a_faulty_lesson_is_found(tmp_path, text, problems):
    for code, content in (("en", "## Why?\n\nBecause."), ("ja", text)):
        (tmp_path / code).mkdir()
        (tmp_path / code / "masks.md").write_text(content, encoding="utf-8")
    assert [each.split(":")[0] for each in messages.lesson_problems(tmp_path / "en", tmp_path / "ja")] == problems


@pytest.mark.parametrize(
    ("scan", "files"),
    [
        (in_source.python_bypasses, [file for file in messages.source_files() if file.parent.name != NOTEBOOK_ONLY]),
        (in_source.said_too_early, [file for file in messages.source_files() if file.parent.name != "pages"]),
        (in_source.javascript_bypasses, sorted(WEB.rglob("*.js"))),
    ],
)
def test_no_words_in_the_source_bypass_the_catalogue(scan, files):
    assert not [f"{file.relative_to(messages.ROOT)}:{each}" for file in files for each in scan(file.read_text("utf-8"))]


@pytest.mark.parametrize(
    ("scan", "source"),
    [
        (in_source.python_bypasses, 'raise InputError(f"There is no head {head}.")'),
        (in_source.python_bypasses, 'st.button("Stop" if is_running else say("Go"))'),
        (in_source.python_bypasses, 'st.toggle(say("Words"), help="Joins the pieces.")'),
        (in_source.said_too_early, 'TITLES = {"a": say("Weights")}'),
        (in_source.said_too_early, '@cache\ndef title():\n    return say("Weights")'),
        (in_source.javascript_bypasses, 'el("button", "", {}, "Undo")'),
        (in_source.javascript_bypasses, "readout.append(`${query} looks at ${key}`)"),
        (in_source.javascript_bypasses, 'el("td", "", { title: value ?? "masked" })'),
    ],
)
def test_the_scans_can_fail(scan, source):
    assert len(list(scan(source))) == 1
