"""Words on the page. Anything that may hold a user's text goes through here, and stays text."""

import html
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NoReturn

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from attention_core import languages
from attention_core.errors import BusyError, InputError
from attention_core.experiments.arithmetic import Line
from attention_core.phrases import language, said, say
from attention_core.ui.internals import Expander


class Halt(Exception):
    """The page has said why it cannot go on. Unlike `st.stop`, this lets the frame finish."""


def literal(text: str) -> str:
    """Markdown that shows exactly this text."""
    text = said(text)
    # Streamlit turns --, ->, :smile: and addresses into other things even when escaped; a word joiner stops it.
    joined = re.sub(r"(?<=-)(?=[->])|(?<=<)(?=[-=])|(?<=[>~])(?==)|(?<=[:@])(?=\S)|(?<=www)(?=\.)", "\u2060", text)
    escaped = re.sub(r"([\\`*_{}\[\]<>#+!|~$&=-])", r"\\\1", re.sub("[\r\n]", " ", joined))
    return re.sub(r"^(\d+)([.)])(?!\d)", r"\1\\\2", escaped)  # or it would begin a numbered list


def quoted(label: str) -> str:
    """A token inside a sentence, isolated so that right-to-left text cannot reorder its neighbours."""
    label = said(label)
    return say("“{label}”", label=label if label.isascii() else f"\u2068{label}\u2069")


def takeaway(sentence: str) -> None:
    """The one sentence that says what to look at."""
    st.html(f'<p class="al-takeaway">{_text(sentence)}</p>')


def small(text: str) -> None:
    st.html(f'<p class="al-small">{_text(text)}</p>')


def working(lines: Sequence[Line]) -> None:
    """Arithmetic written out, with each number in the colour of its role."""
    rows = (
        f"<dt>{_text(line.title)}</dt><dd>"
        + "".join(f'<b class="al-{role}">{_text(text)}</b>' if role else _text(text) for text, role in line.parts)
        + "</dd>"
        for line in lines
    )
    st.html(f'<dl class="al-working">{"".join(rows)}</dl>')


def listing(title: str, rows: Sequence[tuple[str, str]]) -> None:
    items = "".join(f"<dt>{_text(term)}</dt><dd><bdi>{_text(text)}</bdi></dd>" for term, text in rows)
    st.html(f'<p class="al-small"><b>{_text(title)}</b></p><dl class="al-working">{items}</dl>')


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


def sections(name: str) -> dict[str, str]:
    """A lesson file in the visitor's language, by its English headings."""
    return {key: section.body for key, section in languages.lesson(language(), name).items()}


def lesson(name: str, heading: str) -> None:
    st.markdown(sections(name)[heading])


def expander(label: str, icon: str, key: str) -> Expander:
    """One that tells whether it is open. Streamlit knows it by its label too, so another language would shut it."""
    if st.session_state.get(key) and st.session_state.get(f"{key}.language", language()) != language():
        st.session_state[key] = True
    st.session_state[f"{key}.language"] = language()
    return st.expander(label, icon=f":material/{icon}:", key=key, on_change="rerun")


def in_depth(name: str, *headings: str) -> None:
    for heading in headings:
        section = languages.lesson(language(), name)[heading]
        fold = expander(section.title, "menu_book", f"{name}.{heading}")
        if fold.open:
            fold.markdown(section.body)


def _text(words: str) -> str:
    return html.escape(said(words))
