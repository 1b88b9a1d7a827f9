import copy
import json
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import numpy as np
import pandas as pd
import pytest

from attention_core import languages, phrases
from attention_core.errors import InputError
from attention_core.phrases import in_english, listed, phrase, said, said_within, say, sentences, speaking

GERMAN = r"""
msgid ""
msgstr "Content-Type: text/plain; charset=utf-8\nPlural-Forms: nplurals=2; plural=(n != 1);\n"

msgid "{word} is in {place}."
msgstr "In {place} steht {word}."

msgid "layer {layer}"
msgstr "Schicht {layer}"

msgid "{count} head"
msgid_plural "{count} heads"
msgstr[0] "{count} Kopf"
msgstr[1] "{count} Köpfe"

msgctxt "of a door"
msgid "Key"
msgstr "Schlüssel"

msgctxt "between the items of a list"
msgid "{first}, {second}"
msgstr "{first}; {second}"
"""


@pytest.fixture
def german(tmp_path, monkeypatch):
    """Adding a language is adding a folder."""
    (tmp_path / "de").mkdir()
    (tmp_path / "de" / "messages.po").write_text(GERMAN, encoding="utf-8")
    monkeypatch.setattr(languages, "LOCALES", tmp_path)
    monkeypatch.setattr(languages, "codes", languages.codes.__wrapped__)
    return languages.best_match("de-AT")


def kept():
    return phrase("{word} is in {place}.", word="{key}", place=phrase("layer {layer}", layer=3))


def test_a_folder_is_a_language(german):
    assert languages.name(german) == "Deutsch"
    with speaking(german):
        assert kept() == "{key} is in layer 3." and said(kept()) == "In Schicht 3 steht {key}."
        assert [phrases.say_count("{count} head", "{count} heads", n) for n in (1, np.int64(2))] == [
            "1 Kopf",
            "2 Köpfe",
        ]
        assert (phrases.say_as("of a door", "Key"), say("Key")) == ("Schlüssel", "Key")
        assert said("layer {layer}") == "layer {layer}"  # a visitor's own text
        assert said_within({"a": [(kept(), 1)]}) == {"a": [(said(kept()), 1)]}
        joined = sentences(listed([kept(), "x"]), "", phrases.blanks("layer {layer}"))
    assert joined == "In Schicht 3 steht {key}.; x Schicht {layer}"
    assert in_english(joined) == "{key} is in layer 3., x layer {layer}"


@pytest.mark.parametrize("carry", [copy.deepcopy, lambda each: pickle.loads(pickle.dumps(each))])
def test_an_error_stays_english_and_can_be_said_wherever_it_travels(german, carry):
    with speaking(german):
        error = carry(InputError(kept()))
        assert str(error) == "{key} is in layer 3."
        assert said(error) == said(str(error)) == "In Schicht 3 steht {key}."


def test_libraries_take_a_phrase_as_text():
    text = "{key} is in layer 3."
    assert json.loads(json.dumps({kept(): kept()})) == {text: text}
    assert np.array([kept()], str).tolist() == [text]
    assert pd.DataFrame({"a": [kept()]}).to_csv(index=False).splitlines() == ["a", text]


def test_threads_keep_their_own_language(german):
    together = Barrier(3, timeout=10)

    def work():
        together.wait()
        words = say("layer {layer}", layer=1)
        together.wait()
        return words

    with speaking(german), ThreadPoolExecutor(3) as threads:
        with speaking("en"):
            english = phrases.in_this_language(work)
        jobs = [threads.submit(each) for each in (phrases.in_this_language(work), english, work)]
    assert [job.result() for job in jobs] == ["Schicht 1", "layer 1", "layer 1"]


def test_a_japanese_figure_needs_no_font_of_the_systems(tmp_path):
    (tmp_path / "fonts.conf").write_text(f"<fontconfig><dir>{tmp_path}</dir></fontconfig>")
    script = """
from attention_core import languages
from attention_core.figures.charts import bars, files
words = (languages.LOCALES / "ja" / "messages.po").read_text("utf-8")
assert all(map(files._can_draw, sorted({each for each in words if each > "\\u3000"})[::10]))
assert files.legible_formats(bars.bars(["\\uace0"], [1], "")) == ("svg",), "the system's fonts are not hidden"
chart = bars.bars(["猫", "犬"], [1, 2], "重み")
assert files.legible_formats(chart) == files.FORMATS
open("figure.pdf", "wb").write(files.render(chart, "pdf"))
"""
    hidden = {"FONTCONFIG_FILE": str(tmp_path / "fonts.conf"), "PYTHONPATH": str(languages.LOCALES.parents[1])}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=os.environ | hidden, check=True)
    assert b"NotoSansCJKjp" in (tmp_path / "figure.pdf").read_bytes()
