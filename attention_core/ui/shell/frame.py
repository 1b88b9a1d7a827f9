"""What surrounds every page. Below the heading, a page is one fragment: a control reruns that and nothing else."""

import html
from collections.abc import Callable

import streamlit as st

from attention_core.errors import BusyError, InputError
from attention_core.models.card import precision_note
from attention_core.phrases import said, say, sentences
from attention_core.server.queue import as_one_arrival
from attention_core.settings import settings
from attention_core.ui import internals, prose
from attention_core.ui.shell import following, stage, toolbar, undo
from attention_core.ui.shell.lessons import player, questions
from attention_core.ui.shell.lessons.banner import banner
from attention_core.ui.visit import address, exports, keeper, state
from attention_core.ui.visit.sitemap import PAGES


def frame(name: str, body: Callable[[], object]) -> None:
    address.read(name)
    entry = PAGES.get(name)
    with st.container(horizontal=True, vertical_alignment="center", key="heading"):
        st.title(said(entry.title) if entry else "Attention Lab", anchor=False, width="content")
        tagline = said(entry.summary) if entry else say("From pencil arithmetic to real models.")
        st.html(f'<p class="al-tagline">{html.escape(tagline)}</p>')
        menus = toolbar.Toolbar()
    if state.current().is_on_screen:  # so that Share need not wait for a long job
        menus.fill_share(state.current().is_complete)
    offered = _page(name, body)
    menus.fill_share(state.current().is_complete)
    menus.fill_export(offered)
    menus.fill_add_stop(offered, state.current().is_complete)


@st.fragment
def _page(name: str, body: Callable[[], object]) -> exports.Exports:
    if internals.is_fragment_run():
        if toolbar.is_open():  # its content would fall behind
            st.rerun()
        address.read(name)
    page = state.current()
    shown_before = page.shown
    page.shown, page.is_on_screen, page.is_complete = {}, True, False
    place = player.arrive()
    is_waiting = bool(page.elsewhere or (place and place.is_waiting))
    is_answer_due = bool(place and not is_waiting and questions.is_due(place))
    if not (place and place.source.is_strangers):  # its model would be downloaded by the next page, unasked
        following.note(page, shown_before)
    keeper.send_orders(following.FOLLOWS)
    notices = st.empty()
    with st.empty():
        if place and not is_waiting:
            banner(place)
    st.session_state["status"] = st.empty()
    stage.bar()
    undo.offer()
    following.offer(page)
    if settings().dtype != "float32" and name in PAGES and PAGES[name].model:
        prose.small(precision_note())

    with exports.collecting(), as_one_arrival(), internals.running("body"):
        try:
            if is_waiting:
                prose.halt(say("Fetching your work from this browser…"))
            body()
            page.is_complete = True
        except (InputError, BusyError) as problem:
            st.error(prose.literal(str(problem)))
        except prose.Halt:
            pass
        if notes := state.notes(page.is_complete):
            notices.warning(prose.literal(sentences(*notes)), icon=":material/link:")
        is_whole = page.is_complete and not page.stopped_jobs
        if place and is_answer_due and is_whole and questions.check(place, exports.exports()):
            st.rerun()  # for the banner to show the verdict, and the browser to keep it
        return exports.exports()
