"""Words on the page. Anything that may hold a user's text goes through here, and stays text."""

import html
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import NoReturn

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from attention_core.errors import BusyError, InputError
from attention_core.experiments.arithmetic import Line
from attention_core.io.record import escape
from attention_core.settings import LOCALES

_LESSONS = LOCALES / "en" / "lessons"


class Halt(Exception):
    """The page has said why it cannot go on. Unlike `st.stop`, this lets the frame finish."""


def literal(text: str) -> str:
    """Markdown that shows exactly this text."""
    # Streamlit turns --, ->, :smile: and addresses into other things even when escaped; a word joiner stops it.
    joined = re.sub(r"(?<=-)(?=[->])|(?<=<)(?=[-=])|(?<=[>~])(?==)|(?<=[:@])(?=\S)|(?<=www)(?=\.)", "\u2060", text)
    return escape(joined)


def quoted(label: str) -> str:
    """A token inside a sentence, isolated so that right-to-left text cannot reorder its neighbours."""
    return f"“{label}”" if label.isascii() else f"“\u2068{label}\u2069”"


def takeaway(sentence: str) -> None:
    """The one sentence that says what to look at."""
    st.html(f'<p class="al-takeaway">{html.escape(sentence)}</p>')


def small(text: str) -> None:
    st.html(f'<p class="al-small">{html.escape(text)}</p>')


def working(lines: Sequence[Line]) -> None:
    """Arithmetic written out, with each number in the colour of its role."""
    rows = (
        f"<dt>{html.escape(line.title)}</dt><dd>"
        + "".join(
            f'<b class="al-{role}">{html.escape(text)}</b>' if role else html.escape(text) for text, role in line.parts
        )
        + "</dd>"
        for line in lines
    )
    st.html(f'<dl class="al-working">{"".join(rows)}</dl>')


def listing(title: str, rows: Sequence[tuple[str, str]]) -> None:
    items = "".join(f"<dt>{html.escape(term)}</dt><dd><bdi>{html.escape(text)}</bdi></dd>" for term, text in rows)
    st.html(f'<p class="al-small"><b>{html.escape(title)}</b></p><dl class="al-working">{items}</dl>')


def halt(message: str, *, is_error: bool = False) -> NoReturn:
    (st.error if is_error else st.info)(literal(message))
    raise Halt


@contextmanager
def errors_in(place: DeltaGenerator) -> Iterator[None]:
    """Show bad input as a sentence beside its cause, and end the page there."""
    try:
        yield
    except (InputError, BusyError) as problem:
        place.error(literal(str(problem)))
        raise Halt from problem


@cache
def sections(name: str) -> dict[str, str]:
    """A lesson file, split at its `## ` headings."""
    parts = re.split(r"^## (.+)\n", (_LESSONS / f"{name}.md").read_text(encoding="utf-8"), flags=re.MULTILINE)
    return {heading: body.strip() for heading, body in zip(parts[1::2], parts[2::2], strict=True)}


def lesson(name: str, heading: str) -> None:
    st.markdown(sections(name)[heading])


def in_depth(name: str, *headings: str) -> None:
    for heading in headings:
        fold = st.expander(heading, icon=":material/menu_book:", key=f"{name}.{heading}", on_change="rerun")
        if fold.open:
            fold.markdown(sections(name)[heading])
