"""Streamlit's widgets, each tied to one name in the page's state."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from attention_core.io.saved_state import Upload
from attention_core.settings import settings
from attention_core.ui.visit import state

MAX_SEED = 2**32 - 1


def row() -> DeltaGenerator:
    """Controls side by side, wrapping on a narrow screen."""
    return st.container(horizontal=True, vertical_alignment="bottom", gap="medium")


def toggle(name: str, label: str, default: bool = False, *, resets: Sequence[str] = (), **options: Any) -> bool:
    value = state.flag(name, default)
    st.toggle(label, **_tied(name, value, resets), **options)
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
    st.segmented_control(label, list(choices), format_func=choices.__getitem__, required=True, **tie, **options)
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
    st.selectbox(label, list(choices), format_func=choices.__getitem__, **tie, **options)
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
    tie = _tied(name, value, (), to_state=",".join)
    st.pills(label, list(choices), selection_mode="multi", format_func=choices.__getitem__, **tie, **options)
    return value


def slider(
    name: str, label: str, low: Any, high: Any, default: Any, *, resets: Sequence[str] = (), **options: Any
) -> Any:
    """Whole numbers if `default` is one."""
    value = _read_number(name, default, low, high)
    if low < high:
        st.slider(label, low, high, **_tied(name, value, resets, version=(low, high)), **options)
    return value


def number(
    name: str, label: str, low: Any, high: Any, default: Any, *, resets: Sequence[str] = (), **options: Any
) -> Any:
    value = _read_number(name, default, low, high)
    st.number_input(label, low, high, **_tied(name, value, resets, version=(low, high)), **options)
    return value


def steps(name: str, label: str, values: Sequence[int], default: int, **options: Any) -> int:
    """A slider over a list, such as powers of two."""
    value = int(state.option(name, [str(each) for each in values], str(default)))
    tie = _tied(name, value, (), version=hash(tuple(values)))
    st.select_slider(label, values, format_func="{:,}".format, **tie, **options)
    return value


def seed(default: int = 42, **options: Any) -> int:
    return number("seed", "Seed", 0, MAX_SEED, default, width=130, **options)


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
    if lines == 1:
        st.text_input(label, **_tied(name, value, resets), **options)
    else:
        st.text_area(label, height=68 if lines == 2 else 140, **_tied(name, value, resets), **options)
    return value


def upload(name: str, label: str, types: Sequence[str] | None, resets: Sequence[str] = ()) -> Upload | None:
    """A file from the visitor, or from the experiment that they opened."""
    st.file_uploader(label, types, max_upload_size=settings().upload_mb, **_tied_to_file(name, name, resets))
    return state.upload(name)


def recording(name: str, label: str, resets: Sequence[str] = ()) -> None:
    st.audio_input(label, **_tied_to_file(name, f"{name}.microphone", resets))


def action(label: str, values: Mapping[str, object], **options: Any) -> None:
    """A button that changes the state."""
    st.button(label, on_click=state.update, args=(values,), **options)


def presets(label: str, choices: Mapping[str, Mapping[str, object]], **options: Any) -> None:
    """Buttons that each replace the page's state. The one that matches the state is lit."""
    page = state.current()
    key = f"{page.name}.presets"
    names = {name for values in choices.values() for name in values}
    chosen = {name: value for name, value in page.chosen.items() if name in names}
    as_text = {title: {name: state.to_text(v) for name, v in values.items()} for title, values in choices.items()}
    st.session_state[key] = next((title for title, values in as_text.items() if values == chosen), None)
    lit = st.session_state[key]

    def apply() -> None:
        state.update(dict.fromkeys(page.chosen) | dict(choices[st.session_state[key] or lit]))

    st.pills(label, list(choices), key=key, on_change=apply, **options)


def _numbered(labels: Sequence[str]) -> dict[str, str]:
    """Each label shows its position, so that equal tokens stay apart."""
    return {str(i): f"{text} ({i})" for i, text in enumerate(labels)}


def _read_number(name: str, default: Any, low: Any, high: Any) -> Any:
    read = state.integer if isinstance(default, int) else state.number
    return read(name, min(max(default, low), high), low, high)


def _tied(
    name: str,
    value: Any,
    resets: Sequence[str],
    version: object = "",
    to_state: Callable[[Any], Any] | None = None,
) -> dict[str, Any]:
    key = f"{state.current().name}.{name}{version and f'.{version}'}"
    if st.session_state.get(key) != value:  # setting an equal value would wipe out typing in progress
        st.session_state[key] = value

    def store() -> None:
        given = st.session_state[key]
        state.update(dict.fromkeys(resets) | {name: to_state(given) if to_state else given})

    return {"key": key, "on_change": store}


def _tied_to_file(name: str, widget: str, resets: Sequence[str]) -> dict[str, Any]:
    page = state.current()
    key = f"{page.name}.{widget}"

    def store() -> None:
        file = st.session_state[key]
        page.uploads.pop(name, None)
        if file is not None:
            page.uploads[name] = Upload(file.name, file.getvalue())
        state.update(dict.fromkeys(resets))

    return {"key": key, "on_change": store}
