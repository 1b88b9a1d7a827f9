"""A lesson as a JSON file, and the same JSON packed into one value of a link.

`format` is the one that links and saved states have, so each stop's values are migrated as theirs are.
"""

import base64
import json
import math
import zlib
from collections.abc import Collection, Iterable
from dataclasses import asdict
from typing import Any

from attention_core.errors import InputError
from attention_core.experiments.exercises import EXERCISES
from attention_core.io import text_files
from attention_core.io.formats import FORMAT, up_to_date
from attention_core.io.lessons import (
    MAX_CHOICES,
    MAX_STOPS,
    MAX_TEXT,
    MAX_TITLE,
    Cell,
    Choice,
    Exercise,
    Lesson,
    Number,
    Question,
    Stop,
)
from attention_core.phrases import phrase
from attention_core.settings import MB

MAX_BYTES = 1 * MB
PLAYING = frozenset({"lesson", "tour", "answer", "student", "preview"})  # the player's own names in an address
_RESERVED = PLAYING | {"format", "packed", "lang", "present", "embed", "embed_options"}
_APP = "attention-lab-lesson"
_KINDS = {Choice: "choice", Number: "number", Exercise: "exercise"}


def _object(required: Iterable[str], **properties: object) -> dict[str, object]:
    return {"type": "object", "required": list(required), "properties": properties, "additionalProperties": False}


_TITLE, _TEXT = ({"type": "string", "maxLength": most} for most in (MAX_TITLE, MAX_TEXT))
_INDEX = {"type": "integer", "minimum": 0}
_VALUES = {"type": "object", "maxProperties": 200, "additionalProperties": {"type": ["string", "number"]}}
_ASKING = {"kind": {}, "text": _TEXT, "why": _TEXT, "covers": {"type": "boolean"}}
_QUESTIONS = {
    "choice": _object([], **_ASKING, choices={"type": "array", "items": _TITLE, "maxItems": MAX_CHOICES}, right=_INDEX),
    "number": _object(
        [],
        **_ASKING,
        cell=_object(
            ["table", "row", "column"],
            table=_TITLE,
            row=_INDEX,
            column=_TITLE | _INDEX | {"type": ["integer", "string"]},
        ),
        tolerance={"type": "number", "minimum": 0, "maximum": 1e12},
    ),
    "exercise": _object(["name"], kind={}, name={"enum": list(EXERCISES)}, then=_VALUES),
}
_QUESTION = {
    "type": "object",
    "required": ["kind"],
    "properties": {"kind": {"enum": list(_QUESTIONS)}},
    "allOf": [{"if": {"properties": {"kind": {"const": kind}}}, "then": each} for kind, each in _QUESTIONS.items()],
}
_STOP = _object(
    ["page"], title=_TITLE, page=_TITLE, values=_VALUES, note=_TEXT, question=_QUESTION, varies={"type": "boolean"}
)
_LESSON = _object(
    ["stops"], app={}, format={}, title=_TITLE, stops={"type": "array", "maxItems": MAX_STOPS, "items": _STOP}
)


def write_lesson(lesson: Lesson) -> bytes:
    data = json.dumps(_content(lesson), ensure_ascii=False, indent=2).encode()
    if len(data) > MAX_BYTES:
        raise _too_large()
    return data


def pack(lesson: Lesson) -> str:
    """JSON, zlib, then URL-safe base64."""
    data = json.dumps(_content(lesson), ensure_ascii=False, separators=(",", ":")).encode()
    return base64.urlsafe_b64encode(zlib.compress(data, 9)).decode().rstrip("=")


def read_lesson(data: bytes, pages: Collection[str] | None = None) -> Lesson:
    """If `pages` is given, a stop on any other page is refused."""
    if len(data) > MAX_BYTES:
        raise _too_large()
    return _parsed(text_files.decode(data)[0], pages)


def unpack(packed: str, pages: Collection[str] | None = None) -> Lesson:
    damaged = InputError(phrase("The lesson in this link is damaged or cut short. Ask its author for the whole link."))
    if len(packed) > 2 * MAX_BYTES:
        raise _too_large()
    expander = zlib.decompressobj()
    try:
        data = expander.decompress(base64.urlsafe_b64decode(packed + "=="), MAX_BYTES + 1)
    except (ValueError, zlib.error):
        raise damaged from None
    if len(data) > MAX_BYTES:
        raise _too_large()
    if not expander.eof:
        raise damaged
    return _parsed(data.decode(errors="replace"), pages)


def of_the_view(values: dict[str, str]) -> dict[str, str]:
    """Without the names that steer the player or the app, which no stop may set."""
    return {name: text for name, text in values.items() if name not in _RESERVED and not name.startswith("kept.")}


def _content(lesson: Lesson) -> dict[str, object]:
    stops = []
    for stop in lesson.stops:
        written: dict[str, Any] = asdict(stop, dict_factory=_without_blanks) | {"page": stop.page}
        if stop.question:
            written["question"] = {"kind": _KINDS[type(stop.question)]} | written.get("question", {})
        stops.append(written)
    return {"app": _APP, "format": FORMAT, "title": lesson.title, "stops": stops}


def _without_blanks(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    return {name: value for name, value in fields if value is not False and value not in (None, "", (), {})}


def _parsed(text: str, pages: Collection[str] | None) -> Lesson:
    try:
        content = json.loads(text, parse_float=_finite, parse_constant=_finite)
        json.dumps(content, ensure_ascii=False).encode()  # half of a surrogate pair could be shown nowhere
    except json.JSONDecodeError as problem:
        raise InputError(phrase("The lesson is not valid JSON at line {line}.", line=problem.lineno)) from None
    except InputError:
        raise
    except (ValueError, RecursionError):
        content = None
    if not isinstance(content, dict) or content.get("app") != _APP:
        raise InputError(phrase("This is not an Attention Lab lesson. Open a file that was saved from Lessons."))
    up_to_date("", {}, content.get("format"), "file")  # a newer format is named as such, and not as damage
    _check(content)
    stops = []
    for number, given in enumerate(content["stops"], 1):
        if pages is not None and given["page"] not in pages:
            message = phrase(
                "Stop {number} is on a page called “{page}”, where a lesson cannot stop.",
                number=number,
                page=given["page"],
            )
            raise InputError(message)
        stops.append(_stop(given, number, content["format"]))
    return Lesson(content.get("title", ""), tuple(stops))


def _check(content: object) -> None:
    from jsonschema import Draft202012Validator  # late: it is slow to import

    error = next(Draft202012Validator(_LESSON).iter_errors(content), None)
    if error is None:
        return
    place = "/".join(str(part + 1 if isinstance(part, int) else part)[:40] for part in error.absolute_path) or "/"
    limit = error.validator_value
    if error.validator == "maxLength":
        message = phrase(
            "In this lesson, “{place}” is over the limit of {limit:,} characters.", place=place, limit=limit
        )
    elif error.validator in ("maxItems", "maxProperties"):
        message = phrase("In this lesson, “{place}” is over the limit of {limit:,} items.", place=place, limit=limit)
    else:
        message = phrase("This lesson is damaged at “{place}”: {detail}.", place=place, detail=error.message[-120:])
    raise InputError(message)


def _stop(given: dict[str, Any], number: int, version: object) -> Stop:
    def values(of: dict[str, object]) -> dict[str, str]:
        return of_the_view(up_to_date(given["page"], {name: str(each) for name, each in of.items()}, version, "file"))

    asked = dict(given.get("question", {}))
    question: Question | None = None
    match asked.pop("kind", None):
        case "choice":
            choices, right = tuple(asked.pop("choices", ())), asked.pop("right", None)
            if right is not None and right >= len(choices):
                raise InputError(phrase("The right choice of stop {number} is not one of its choices.", number=number))
            question = Choice(choices=choices, right=None if right is None else int(right), **asked)
        case "number":
            if cell := asked.pop("cell", None):
                column = cell["column"]
                cell = Cell(cell["table"], int(cell["row"]), column if isinstance(column, str) else int(column))
            question = Number(cell=cell, **asked)
        case "exercise":
            question = Exercise(asked["name"], values(asked.get("then", {})))
    title, note = given.get("title", ""), given.get("note", "")
    return Stop(title, given["page"], values(given.get("values", {})), note, question, given.get("varies", False))


def _finite(text: str) -> float:
    if not math.isfinite(value := float(text)):
        raise InputError(phrase("The lesson holds {text}, which is not a finite number.", text=text[:20]))
    return value


def _too_large() -> InputError:
    return InputError(phrase("The lesson is over {limit} MB, which is the limit.", limit=MAX_BYTES // MB))
