"""Share, Export and “Add to my lesson”. They stand by the heading, and are filled once the page has drawn."""

import html

import streamlit as st
from streamlit.typing import UploadedFile

from attention_core.errors import BusyError, InputError
from attention_core.io.formats import FORMAT
from attention_core.io.saved_state import SavedState, read_saved_state, write_saved_state
from attention_core.phrases import listed, say
from attention_core.ui import prose
from attention_core.ui.shell import forgetting, qr, stage
from attention_core.ui.shell.export_menu import download, export_menu
from attention_core.ui.shell.lessons import adding
from attention_core.ui.shell.lessons.sources import STOPPING_PAGES
from attention_core.ui.visit import holding, record, sitemap, state
from attention_core.ui.visit.exports import Exports
from attention_core.ui.visit.session import visit
from attention_core.ui.widgets import controls


class Toolbar:
    def __init__(self) -> None:
        pair = st.container(horizontal=True, width="content", wrap=False, key="toolbar")
        self._share = pair.popover(say("Share"), icon=":material/link:", key="share", on_change="rerun")
        self._export = pair.popover(say("Export"), icon=":material/download:", key="export", on_change="rerun")
        self._add_stop = None
        if state.current().name in STOPPING_PAGES:
            self._add_stop = pair.popover(
                adding.label(), icon=":material/bookmark_add:", key=adding.KEY, on_change=record.refresh
            )
            with pair:
                stage.present_button()
        self._has_shared = False

    def fill_share(self, is_complete: bool) -> None:
        if not self._share.open:
            forgetting.cancel()
        elif not self._has_shared:
            self._has_shared = True
            with self._share, st.container(width=440):
                _share(state.snapshot(is_complete))
                forgetting.draw()

    def fill_export(self, offered: Exports) -> None:
        if self._export.open:
            with self._export, st.container(width=440):
                export_menu(offered, state.current().name or "home")

    def fill_add_stop(self, offered: Exports, is_complete: bool) -> None:
        if self._add_stop is not None and self._add_stop.open:
            with self._add_stop, st.container(width=440, gap="xsmall"):
                adding.form(offered, is_complete)


def is_open() -> bool:
    return any(st.session_state.get(key) for key in ("share", "export", adding.KEY))


def _share(saved: SavedState) -> None:
    values = saved.values | {"format": str(FORMAT)}
    url = None if saved.uploads else sitemap.address(saved.page, values)
    if url:
        st.caption(say("A link to exactly what is on screen:"))
        st.code(url, language=None)
        qr.draw(url)
        st.caption(say("To embed it in a page or slide:"))
        frame = f'<iframe src="{html.escape(url)}&amp;embed=true" title="Attention Lab" width="100%" height="760">'
        st.code(f"{frame}</iframe>", language="html")
    else:
        why = say("What is on screen is too large for a link. Save it as a file, which opens here again.")
        if saved.uploads:
            names = listed(prose.quoted(file.name) for file in saved.uploads.values())
            why = say(
                "A link cannot carry your upload, {names}. Save it as a file, which opens here again.", names=names
            )
        st.info(prose.literal(why))
    name = f"attention-lab-{saved.page or 'home'}.json"
    download(say("Save as an experiment file"), name, lambda: write_saved_state(saved))

    def open_file(file: object) -> None:
        if not isinstance(file, UploadedFile):
            return
        try:
            opened = read_saved_state(file.getvalue())
            if opened.page and opened.page not in sitemap.PAGES:
                raise InputError(
                    say("The file is for a page called {page}, and there is none.", page=ascii(opened.page[:40]))
                )
            if not holding.has_room_for(opened.values.values(), visit()):
                holding.refuse_text()
                return
            state.open_saved_state(opened)
        except (InputError, BusyError) as problem:
            st.session_state["experiment_problem"] = str(problem)
        else:
            for note in opened.notes:
                st.toast(prose.literal(note), duration="infinite")
            st.session_state["share"] = False

    st.file_uploader(say("Open an experiment file"), ["json"], **controls.tied("experiment_file", None, open_file))
    if problem := st.session_state.pop("experiment_problem", ""):
        st.error(prose.literal(problem))
