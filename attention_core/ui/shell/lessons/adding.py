"""“Add to my lesson”: the view on screen becomes a stop. In a preview, it replaces the view of that stop instead."""

from collections.abc import Callable
from dataclasses import replace

import streamlit as st

from attention_core.io.lesson_files import of_the_view
from attention_core.io.lessons import Number, Stop
from attention_core.phrases import listed, say, say_count
from attention_core.ui import prose
from attention_core.ui.shell.lessons import cells, draft, player
from attention_core.ui.shell.lessons.player import Place
from attention_core.ui.shell.lessons.sources import LESSONS_PAGE
from attention_core.ui.shell.lessons.stop_form import StopForm
from attention_core.ui.visit import record, state
from attention_core.ui.visit.exports import Exports
from attention_core.ui.widgets import controls

KEY = "add_stop"  # of the popover


def label() -> str:
    return say("Edit this stop") if state.is_chosen("preview") else say("Add to my lesson")


def form(offered: Exports, is_complete: bool) -> None:
    page, here = state.current(), player.here()
    editing = here if here and here.source.is_preview else None
    identity = editing and (editing.source.value, editing.index)
    if "new_stop" not in page.scratch or page.scratch["new_stop"][0] != identity:
        page.scratch["new_stop"] = (identity, editing.stop if editing else Stop("", page.name))

    def change(edit: Callable[[Stop], Stop]) -> None:
        if "new_stop" in page.scratch:
            page.scratch["new_stop"] = (identity, edit(page.scratch["new_stop"][1]))

    view = _view(editing, is_complete)
    change(lambda stop: replace(stop, values=view))
    stop: Stop = page.scratch["new_stop"][1]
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
    StopForm(stop, change, identity).draw(offered)

    asked = stop.question
    if isinstance(asked, Number) and asked.cell and cells.computed(offered, asked.cell) is None:
        page.scratch["bad_cell"] = asked.cell
    else:
        page.scratch["bad_cell"] = None
    if lack := page.scratch.pop("stop_lacks", ""):
        st.error(prose.literal(lack))
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(
            say("Save, with this view") if editing else say("Add this view"),
            key="add_stop.save",
            on_click=_save,
            args=(editing,),
            type="primary",
            disabled=not record.has_arrived(),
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
    controls.finish_changes()
    scratch = state.current().scratch
    if "new_stop" not in scratch:  # a second click
        return
    stop: Stop = scratch["new_stop"][1]
    if isinstance(stop.question, Number) and stop.question.cell == scratch["bad_cell"]:
        stop = replace(stop, question=replace(stop.question, cell=None))
    if stop.lack:
        scratch["stop_lacks"] = stop.lack
        return
    if not (draft.change_stop(editing.index, lambda _: stop) if editing else draft.add(stop)):
        return
    del scratch["new_stop"]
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
