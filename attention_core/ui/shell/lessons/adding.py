"""“Add to my lesson”: the view on screen becomes a stop. In a preview, it replaces the view of that stop instead."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import streamlit as st

from attention_core.io.lesson_files import of_the_view
from attention_core.io.lessons import Cell, Number, Stop
from attention_core.phrases import listed, say, say_count
from attention_core.ui import prose
from attention_core.ui.shell.lessons import cells, draft, player
from attention_core.ui.shell.lessons.player import Place
from attention_core.ui.shell.lessons.sources import LESSONS_PAGE
from attention_core.ui.shell.lessons.stop_form import StopForm
from attention_core.ui.visit import record, state
from attention_core.ui.visit.exports import Exports

KEY = "add_stop"  # of the popover


@dataclass
class _Form:
    stop: Stop | None = None  # as filled in so far
    id: str = ""  # of the stop that it will replace, if any
    bad_cell: Cell | None = None  # its cell, if that holds no number
    lack: str = ""  # why the last press could not save it


def label() -> str:
    return say("Edit this stop") if state.is_chosen("preview") else say("Add to my lesson")


def form(offered: Exports, is_complete: bool) -> None:
    page, here = state.current(), player.here()
    editing = here if here and here.source.is_preview else None
    id = draft.stop_ids()[editing.index] if editing else ""
    filled = page.memory(_Form)
    if filled.stop is None or filled.id != id:
        filled.stop, filled.id = editing.stop if editing else Stop("", page.name), id

    def change(edit: Callable[[Stop], Stop]) -> None:
        filled.stop = filled.stop and edit(filled.stop)

    stop = filled.stop = replace(filled.stop, values=_view(editing, is_complete))
    is_broken = not (is_complete or stop.uploads) and (editing is None or player.is_changed(editing))
    if is_broken:
        st.warning(say("This page shows no result yet, and your students would see the same. Mend that first."))
    if stop.uploads:
        names = listed(map(prose.quoted, stop.uploads))
        st.warning(
            prose.literal(
                say(
                    "A lesson cannot carry your upload, {names}. Give it to your students yourself: "
                    "this stop will ask for it by name.",
                    names=names,
                )
            )
        )
    StopForm(stop, change, id).draw(offered)

    cell = stop.question.cell if isinstance(stop.question, Number) else None
    filled.bad_cell = cell if cell and cells.computed(offered, cell) is None else None
    if filled.lack:
        st.error(prose.literal(filled.lack))
        filled.lack = ""
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(
            say("Save this stop") if editing else say("Add this view"),
            key="add_stop.save",
            on_click=_save,
            args=(editing,),
            type="primary",
            disabled=is_broken or not record.has_arrived(),
        )
        if draft.has_stops():
            count = len(draft.lesson().stops)
            opening = say_count("Open my lesson ({count} stop)", "Open my lesson ({count} stops)", count)
            st.button(opening, key="add_stop.open", on_click=_open_draft, type="tertiary")


def _view(editing: Place | None, is_complete: bool) -> dict[str, str]:
    """What Share would give, with the names of any uploads."""
    page = state.current()
    if editing and not player.is_changed(editing):
        return dict(editing.stop.values)  # and not the numbers of the seed that it is being tried with
    uploads = {name: text for name, text in page.chosen.items() if name.startswith("upload.") and name in page.shown}
    return of_the_view(state.snapshot(is_complete).values | uploads)


def _save(editing: Place | None) -> None:
    filled = state.current().memory(_Form)
    if filled.stop is None:  # a second click
        return
    stop = filled.stop
    if isinstance(stop.question, Number) and stop.question.cell == filled.bad_cell:
        stop = replace(stop, question=replace(stop.question, cell=None))
    if stop.lack:
        filled.lack = stop.lack
        return
    if not (draft.change_stop(filled.id, lambda _: stop) if editing else draft.add(stop)):
        return
    filled.stop = None
    st.session_state[KEY] = False
    if editing:
        player.go_to(draft.preview(editing.source.preview_seed or 0), editing.index)
        st.toast(say("Stop {number} is saved.", number=editing.index + 1), icon=":material/check:")
    else:
        added = say("This view is now stop {number} of your lesson.", number=len(draft.lesson().stops))
        st.toast(added, icon=":material/check:")


def _open_draft() -> None:
    st.session_state[KEY] = False
    state.go(LESSONS_PAGE, {"lesson": draft.MINE})
