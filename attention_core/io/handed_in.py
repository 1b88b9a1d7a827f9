"""Reading a record that a student has handed in: who they are, and what they answered. Its verdicts are left unread.

io/record.py writes it as Markdown, in the student's language. A `##` heading is a lesson, a `###` heading with a number
is a question, and the first bold words beneath that are the answer. Every release has kept to this.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from attention_core import languages
from attention_core.errors import InputError
from attention_core.io import record, text_files
from attention_core.io.homework import MAX_SEED
from attention_core.io.lessons import MAX_TITLE
from attention_core.phrases import phrase, speaking
from attention_core.settings import MB

MAX_BYTES = 1 * MB
_BOLD = re.compile(r"(?<!\\)\*\*((?:\\.|[^\\*])+)\*\*")
_BLANK = "\0"  # no text that can be read holds it


@dataclass(frozen=True)
class Reply:
    lesson: str  # its title
    stop: int  # from 1
    question: str
    given: str
    seed: int | None = None  # if the numbers were the student's own


@dataclass(frozen=True)
class HandedIn:
    file: str
    name: str
    seed: int | None
    replies: tuple[Reply, ...]


@dataclass(frozen=True)
class Unreadable:
    file: str
    why: str


def read_record(file: str, data: bytes) -> HandedIn | Unreadable:
    if len(data) > MAX_BYTES:
        return Unreadable(file, phrase("It is over {limit} MB, which is the limit.", limit=MAX_BYTES // MB))
    not_ours = phrase("It is not a record. Ask for the .md file that “My record” downloads, unzipped and unchanged.")
    try:
        text, _ = text_files.decode(data)
    except InputError:
        return Unreadable(file, not_ours)
    head, *lessons = re.split(r"^[^\S\n]*##[^\S\n]+", text, flags=re.MULTILINE)
    lines = [line.strip() for line in head.splitlines()]
    if not any(_found(record.title_line, line) for line in lines):
        return Unreadable(file, not_ours)
    name = next((found[1] for line in lines if (found := _found(record.name_line, line))), "")
    seed = next((_as_seed(found[1]) for line in lines if (found := _found(record.seed_line, line))), None)
    replies = tuple(reply for lesson in lessons for reply in _replies(lesson))
    return HandedIn(file, _unescaped(name)[:MAX_TITLE], seed, replies)


def _replies(section: str) -> list[Reply]:
    head, *questions = re.split(r"^[^\S\n]*###[^\S\n]+", section, flags=re.MULTILINE)
    title, replies = _unescaped(head.partition("\n")[0]), []
    for question in questions:
        heading, _, body = question.partition("\n")
        asked, given = _found(record.question_line, heading.strip()), _BOLD.search(body)
        if asked and given and re.fullmatch("[0-9]{1,3}", asked[1].strip()):
            own = _found(record.own_numbers_line, body[given.end() :], anywhere=True)
            seed = _as_seed(own[1]) if own else None
            replies.append(Reply(title, int(asked[1]), _unescaped(asked[2]), _unescaped(given[1]), seed))
    return replies


def _found(line: Callable[..., str], text: str, anywhere: bool = False) -> re.Match[str] | None:
    """The text as one of the record's lines, in any language. The groups are the line's blanks."""
    matches = (pattern.search(text) if anywhere else pattern.fullmatch(text) for pattern in _patterns(line, anywhere))
    return next(filter(None, matches), None)


@cache
def _patterns(line: Callable[..., str], is_seed: bool) -> list[re.Pattern[str]]:
    patterns = []
    for code in languages.codes():
        with speaking(code):
            template = re.escape(line(*[_BLANK] * line.__code__.co_argcount)).replace(r"\ ", r"\s")
        patterns.append(re.compile(template.replace(_BLANK, r"(\d{1,9})" if is_seed else "(.*?)")))
    return patterns


def _as_seed(text: str) -> int | None:
    return int(text) if re.fullmatch(r"\d{1,9}", text.strip()) and int(text) <= MAX_SEED else None


def _unescaped(markdown: str) -> str:
    return re.sub(r"\\([!-/:-@\[-`{-~])", r"\1", markdown).strip()
