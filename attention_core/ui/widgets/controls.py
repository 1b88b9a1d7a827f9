"""Streamlit's widgets, each tied to one name in the page's state."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Literal

import streamlit as st
from streamlit.delta_generator import DeltaGenerator
from streamlit.typing import UploadedFile

from attention_core.errors import BusyError, InputError
from attention_core.io.saved_state import Upload
from attention_core.phrases import in_english, language, phrase, said, said_within, say
from attention_core.settings import settings
from attention_core.ui import internals, prose
from attention_core.ui.visit import state
from attention_core.ui.visit.session import Widget

MAX_SEED = 2**32 - 1
_MORE = phrase("More")
_is_drawn = ContextVar("is_drawn", default=True)


def row() -> DeltaGenerator:
    """Controls side by side, wrapping on a narrow screen."""
    return st.container(horizontal=True, vertical_alignment="bottom", gap="medium")


@contextmanager
def folded(label: str = _MORE, icon: str = "tune", suffix: str = "") -> Iterator[bool]:
    """Controls that few need, behind one button. While it is shut they give their values and draw nothing.

    `suffix` tells apart folds with one label. Every element slows every rerun,
    so draw anything else in here only if the value given, "is open", is true.
    """
    key = f"{state.current().name}.fold.{in_english(label)}{suffix}"
    menu = st.popover(said(label), icon=f":material/{icon}:", key=key, on_change="rerun")
    token = _is_drawn.set(bool(menu.open))
    try:
        with menu:
            yield bool(menu.open)
    finally:
        _is_drawn.reset(token)


def is_drawn() -> bool:
    """False inside a fold that is shut."""
    return _is_drawn.get()


def toggle(name: str, label: str, default: bool = False, *, resets: Sequence[str] = (), **options: Any) -> bool:
    value = state.flag(name, default)
    if is_drawn():
        st.toggle(said(label), value, **_tied(name, value, resets), **said_within(options))
    return value


def segments(
    name: str,
    label: str,
    choices: Mapping[str, str],
    default: str,
    *,
    resets: Sequence[str] = (),
    **options: Any,
) -> str:
    """A few choices in a row. Their labels are Markdown, so never use this for users' text."""
    value = state.option(name, choices, default)
    tie = _tied(name, value, resets)
    if is_drawn():
        st.segmented_control(
            said(label),
            list(choices),
            format_func=_titles(choices),
            default=value,
            required=True,
            **tie,
            **said_within(options),
        )
    return value


def menu(
    name: str,
    label: str,
    choices: Mapping[str, str],
    default: str,
    *,
    resets: Sequence[str] = (),
    **options: Any,
) -> str:
    value = state.option(name, choices, default)
    # The browser holds on to a label, so a menu whose labels change must become a new widget.
    tie = _tied(name, value, resets, version=hash(tuple(choices.items())))
    if is_drawn():
        st.selectbox(
            said(label),
            list(choices),
            list(choices).index(value),
            format_func=_titles(choices),
            **tie,
            **said_within(options),
        )
    return value


def index_menu(name: str, label: str, labels: Sequence[str], default: int, **options: Any) -> int:
    return int(menu(name, label, _numbered(labels), str(min(default, len(labels) - 1)), **options))


def index_or_all(
    name: str, label: str, labels: Sequence[str], default: int | None, all_title: str, **options: Any
) -> int | None:
    """One position, or None for all of them."""
    choices = {"all": all_title} | _numbered(labels)
    chosen = menu(name, label, choices, "all" if default is None else str(default), **options)
    return None if chosen == "all" else int(chosen)


def pills(name: str, label: str, choices: Mapping[str, str], default: list[str], **options: Any) -> list[str]:
    value = state.several(name, choices, default)
    tie = tied(name, value, lambda given: state.update({name: ",".join(given)}))
    if is_drawn():
        st.pills(
            said(label),
            list(choices),
            default=value,
            selection_mode="multi",
            format_func=_titles(choices),
            **tie,
            **said_within(options),
        )
    return value


def slider(
    name: str, label: str, low: Any, high: Any, default: Any, *, resets: Sequence[str] = (), **options: Any
) -> Any:
    """Whole numbers if `default` is one."""
    value = _read_number(name, default, low, high)
    if low < high and is_drawn():
        st.slider(
            said(label), low, high, value, **_tied(name, value, resets, version=(low, high)), **said_within(options)
        )
    return value


def number(
    name: str, label: str, low: Any, high: Any, default: Any, *, resets: Sequence[str] = (), **options: Any
) -> Any:
    value = _read_number(name, default, low, high)
    if is_drawn():
        st.number_input(
            said(label), low, high, value, **_tied(name, value, resets, version=(low, high)), **said_within(options)
        )
    return value


def steps(name: str, label: str, values: Sequence[int], default: int, **options: Any) -> int:
    """A slider over a list, such as powers of two."""
    value = int(state.option(name, [str(each) for each in values], str(default)))
    tie = _tied(name, value, (), version=hash(tuple(values)))
    if is_drawn():
        st.select_slider(said(label), values, value, format_func="{:,}".format, **tie, **said_within(options))
    return value


def seed(default: int = 42, **options: Any) -> int:
    return number("seed", say("Seed"), 0, MAX_SEED, default, width=130, **options)


def text(
    name: str,
    label: str,
    default: str = "",
    *,
    lines: Literal[1, 2, 5] = 1,
    resets: Sequence[str] = (),
    **options: Any,
) -> str:
    value = state.text(name, default)
    state.protect(name)
    if not is_drawn():
        return value
    if lines == 1:
        st.text_input(said(label), value, **_tied(name, value, resets), **said_within(options))
    else:
        st.text_area(
            said(label), value, height=68 if lines == 2 else 140, **_tied(name, value, resets), **said_within(options)
        )
    return value


def upload(name: str, label: str, types: Sequence[str] | None, resets: Sequence[str] = ()) -> Upload | None:
    """The visitor's file, shown by name, or None if they chose none. If the server has lost it, the page ends here."""
    st.file_uploader(said(label), types, max_upload_size=settings().upload_mb, **_tied_to_file(name, name, resets))
    file_name, file = state.upload_name(name), state.upload(name)
    if file_name is None:
        return None
    with st.container(horizontal=True, vertical_alignment="center"):
        if file:
            prose.small(say("Using your file {name}.", name=prose.quoted(file_name)))
        remove = prose.literal(say("Remove {name}", name=file_name))
        st.button(
            remove, on_click=state.set_upload, args=(name, None, resets), type="tertiary", icon=":material/close:"
        )
    if file is None:
        prose.halt(
            say(
                "The server no longer has {name}. Choose that file again to go on, or remove it.",
                name=prose.quoted(file_name),
            )
        )
    return file


def recording(name: str, label: str, resets: Sequence[str] = ()) -> None:
    if is_drawn():
        st.audio_input(said(label), **_tied_to_file(name, f"{name}.microphone", resets))


def action(label: str, values: Mapping[str, object], **options: Any) -> None:
    """A button that changes the state."""
    if is_drawn():
        st.button(said(label), on_click=state.replace, args=(values,), **said_within(options))


def presets(label: str, choices: Mapping[str, Mapping[str, object]], **options: Any) -> None:
    """Buttons that each replace the page's state. The one that matches the state is lit."""
    page, titles = state.current(), {in_english(title): title for title in choices}
    choices = {in_english(title): values for title, values in choices.items()}
    names = {name for values in choices.values() for name in values}
    chosen = {name: value for name, value in page.chosen.items() if name in names}
    as_text = {title: {name: state.to_text(v) for name, v in values.items()} for title, values in choices.items()}
    lit = next((title for title, values in as_text.items() if values == chosen), None)
    if is_drawn():
        tie = tied("presets", lit, lambda title: state.start_again(choices[str(title or lit)]))
        st.pills(said(label), list(choices), default=lit, format_func=_titles(titles), **tie, **said_within(options))


def _titles(choices: Mapping[str, str]) -> Callable[[str], str]:
    return {name: said(title) for name, title in choices.items()}.__getitem__


def _numbered(labels: Sequence[str]) -> dict[str, str]:
    """Each label shows its position, so that equal tokens stay apart."""
    return {str(i): f"{said(text)} ({i})" for i, text in enumerate(labels)}


def _read_number(name: str, default: Any, low: Any, high: Any) -> Any:
    read = state.integer if isinstance(default, int) else state.number
    return read(name, min(max(default, low), high), low, high)


def tied(name: str, value: object, store: Callable[[Any], None], version: object = "") -> dict[str, Any]:
    """The key and callback of a widget that is drawn with `value` as its default.

    When anything but the widget itself changes the value, or `version` changes, it becomes a new widget.
    So a value that the browser still holds for the old one can never undo the change.
    """
    page, version = state.current(), (version, language())  # the browser holds a choice by its label
    widget = page.widgets.get(name)
    if widget is None or (widget.value, widget.version) != (value, version):
        if widget and isinstance(widget.value, str | int | float):
            page.replaced.append(widget)
        widget = page.widgets[name] = Widget(value, version, store)
    widget.store = store
    key = f"{page.name}.{name}.{widget.id}"

    def on_change() -> None:
        if st.session_state[key] == widget.value:
            return  # Streamlit has forgotten a widget that left the screen, and takes its last value for a change
        widget.value = st.session_state[key]
        if state.current() is page:  # or the visitor has pressed Back since
            store(widget.value)
        if isinstance(widget.value, UploadedFile):
            internals.uploads.drop(widget.value)

    return {"key": key, "on_change": on_change}


def _tied(name: str, value: object, resets: Sequence[str], version: object = "") -> dict[str, Any]:
    return tied(name, value, lambda given: state.choose({name: given}, resets), version)


def _tied_to_file(slot: str, widget: str, resets: Sequence[str]) -> dict[str, Any]:
    """The widget only takes files in, and is empty again at once. The state says which file is in use."""

    def store(file: Any) -> None:
        if not isinstance(file, UploadedFile):
            return
        try:
            if file.size > settings().upload_mb * 2**20:  # as the uploader counts
                raise InputError(say("The file is over the limit of {limit} MB.", limit=settings().upload_mb))
            state.set_upload(slot, Upload(file.name, file.getvalue()), resets)
        except (InputError, BusyError) as problem:
            st.toast(prose.literal(str(problem)), icon=":material/error:", duration="infinite")

    return tied(widget, None, store)
