"""A made-up language with no Latin letters. Whatever English is left on a page in it has bypassed the catalogue."""

import ast
import html
import json
import re
import struct
from functools import cache
from gettext import NullTranslations
from itertools import pairwise

from attention_core import languages
from attention_core.analysis import sample_prompts
from attention_core.experiments.modern.caches import ARCHITECTURES
from attention_core.experiments.modern.memory import ANIMALS, PLACES
from attention_core.models.catalogue import CATALOGUE
from attention_core.settings import APP_ROOT
from scripts.messages import extract, source_files
from tests.languages.in_source import NAMES

PSEUDO = "eo"  # any code that Babel knows and we have no folder for
IN_PSEUDO = re.compile("[ａ-ｚ]")
_WIDE = {code: code + 0xFEE0 for code in (*range(65, 91), *range(97, 123))}
_SPOKEN_FIELDS = {"label", "body", "help", "placeholder", "options", "content", "alt", "text"}
_SPOKEN_KEYS = re.compile(r"words|captions?|.*titles?|notes?|hint|legend|description|takeaways?|.*_name|readings?")
_TOKENS_AND_IDS = {
    "labels",
    "tokens",
    "queries",
    "keys",
    "pieces",
    "shows",
    "zoom_name",
    "id",
    "orient",
    "titleOrient",
    "format",
}


def disguised(template):
    return re.sub(
        r"\{[^}]*\}|[A-Za-z]", lambda found: found[0] if found[0][1:] else found[0].translate(_WIDE), template
    )


class _Pseudo(NullTranslations):
    def gettext(self, message):
        return disguised(message) if message in _templates() else message

    def ngettext(self, one, many, count):
        return disguised(many)

    def pgettext(self, meaning, message):
        return disguised(message)


def add_pseudo_language(monkeypatch):
    codes, catalogue, lesson = languages.codes(), languages.catalogue, languages.lesson

    def pseudo_lesson(name):
        return {key: languages.Section(*map(disguised, each)) for key, each in lesson("en", name).items()}

    monkeypatch.setattr(languages, "codes", lambda: (*codes, PSEUDO))
    monkeypatch.setattr(languages, "catalogue", lambda code: _Pseudo() if code == PSEUDO else catalogue(code))
    monkeypatch.setattr(
        languages, "lesson", lambda code, name: pseudo_lesson(name) if code == PSEUDO else lesson(code, name)
    )


def texts_on(app):
    """All that a visitor can read: Streamlit's elements, the views' data and what Export lists."""
    for element in app.main:
        proto = getattr(element, "proto", None)
        if element.type == "bidi_component" and proto.bytes:
            (length,) = struct.unpack_from("<I", proto.bytes)
            data = json.loads(proto.bytes[4 : 4 + length])
            yield from _in_data(data) if "mount" in data else ()
        elif element.type in ("dataframe", "arrow_data_frame"):
            yield from _in_table(element)
        elif proto is not None and element.type != "code":
            yield from _in_proto(proto)
    exports = app.session_state["exports"]
    yield from exports.left_out
    for offers in (exports.figures, exports.tables, exports.files):
        yield from (offer.title for offer in offers.values())


def english_in(texts, app):
    """Those of these texts that hold words of our source, other than the examples that the page works on."""
    own = [*app.session_state["visit"].current.shown.values(), *_examples()]
    theirs = _word_groups(re.sub(r"[,;|_␣]", " ", " . ".join(own)), every_word=True)
    texts = [text for text in texts if text not in _reviews()]
    return {text: found for text in texts if (found := _word_groups(_prose(text)) & _ours() - theirs)}


def _in_proto(proto):
    for field, value in proto.ListFields():
        for each in value if field.is_repeated else [value]:
            if field.message_type and hasattr(each, "ListFields"):
                yield from _in_proto(each)
            elif field.name == "spec":
                yield from _in_data(json.loads(each))
            elif field.name in _SPOKEN_FIELDS and isinstance(each, str) and not each.startswith("<style"):
                yield each


def _in_table(element):
    frame, headings = element.value, json.loads(element.proto.columns or "{}")
    for name in element.proto.column_order or frame:
        yield (headings.get(name) or {}).get("label", name)
        if name not in ("link", "label", "token", "word", "text", "patch_from", "sentence"):
            yield from (cell for cell in frame[name] if isinstance(cell, str))


def _in_data(data, is_spoken=False):
    """A single word in lower case may be an id, unless its key says that it is shown."""
    if isinstance(data, dict):
        for key, value in data.items():
            if key not in _TOKENS_AND_IDS or (is_spoken and key in ("queries", "keys")):
                yield from _in_data(value, is_spoken or bool(_SPOKEN_KEYS.fullmatch(key)))
    elif isinstance(data, list):
        for value in data:
            yield from _in_data(value, is_spoken)
    elif isinstance(data, str) and (is_spoken or re.search(r"^[A-Z]|\w \w", data)) and "datum" not in data:
        yield data


def _prose(text):
    text = html.unescape(re.sub(r"<bdi>.*?</bdi>|<[^>]+>", ".", text)).replace("\\", "")
    return NAMES.sub(".", re.sub(r"“.*?”|`.*?`|\{\w+\}|:[\w-]+\[|\S*[/_␣]\S*", ".", text))


def _word_groups(text, every_word=False):
    """Each two words in a row, and each word that stands alone."""
    groups = set()
    for run in re.findall(r"[A-Za-z]+(?: +[A-Za-z]+)*", text):
        words = run.split()
        groups |= {" ".join(pair) for pair in pairwise(words) if max(map(len, pair)) > 2}
        groups |= {word for word in words if len(word) > 2 and not word.isupper() and (every_word or len(words) == 1)}
    return groups


@cache
def _ours():
    """From every string in the source but the docstrings."""
    groups = set()
    for file in source_files():
        nodes = list(ast.walk(ast.parse(file.read_bytes())))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        for node in nodes:
            if isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in docstrings:
                groups |= _word_groups(re.sub(r"\{[^}]*\}", ".", node.value))
    return groups


@cache
def _templates():
    return {message.id for message in extract()}


@cache
def _examples():
    of_models = [text for entry in CATALOGUE.values() for text in (entry.text, entry.title, entry.name)]
    return [*of_models, *ARCHITECTURES, *ANIMALS, *PLACES, *sample_prompts(count=2)["text"]]


@cache
def _reviews():
    lines = (APP_ROOT / "attention_core/samples/reviews.tsv").read_text().splitlines()
    return {line.partition("\t")[0] for line in lines[1:]}
