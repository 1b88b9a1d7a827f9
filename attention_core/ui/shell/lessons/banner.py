"""The strip above a page that is on a stop: where you are, the note, and the question."""

import html

import streamlit as st

from attention_core.phrases import listed, say, sentences
from attention_core.ui import prose
from attention_core.ui.shell.lessons import answers, player, questions, spotlight
from attention_core.ui.shell.lessons.built_in import IN_JAPANESE, TOUR
from attention_core.ui.shell.lessons.player import Place
from attention_core.ui.shell.lessons.sources import Source
from attention_core.ui.visit import state


def banner(place: Place) -> None:
    source = place.source
    with st.container(border=True, key="tour", gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False, gap="xsmall", key="tour-steps"):
            _steps(place)
        if source.built_in is TOUR and place.stop.page == "inspect_heads":
            _in_two_languages()
        elif source.built_in:
            st.markdown(source.built_in.note(source.stop_names[place.index]))
        else:
            note = place.stop.note and f'<p class="al-note" dir="auto" tabindex="0">{html.escape(place.stop.note)}</p>'
            st.html(f'{note}<p class="al-origin">{html.escape(_origin(place))}</p>')
        questions.ask(place)
        spotlight.draw()


def _steps(place: Place) -> None:
    source, index, count = place.source, place.index, len(place.source.lesson.stops)
    where = say("Stop {number} of {count}: {title}", number=index + 1, count=count, title=source.stop_title(index))
    st.html(f'<p class="al-stop">{html.escape(where)}</p>', width="stretch")
    if not source.built_in or place.varies or player.is_changed(place):
        st.button(
            say("Reset this stop"),
            key="restore",
            on_click=player.restore_view,
            args=(place,),
            type="tertiary",
            icon=":material/restart_alt:",
        )
    if place.keeps_work:
        _record(source)
    st.button(say("Leave"), key="leave", on_click=player.leave, args=(place,), type="tertiary", icon=":material/close:")
    st.button(say("Back"), key="lesson-back", on_click=player.go_to, args=(source, index - 1), disabled=index == 0)
    if index + 1 < count:
        st.button(say("Next"), key="lesson-next", on_click=player.go_to, args=(source, index + 1), type="primary")
    else:
        st.button(say("Finish"), key="lesson-finish", on_click=player.finish, args=(place,), type="primary")


def _record(source: Source) -> None:
    """A teacher's lesson is homework, so its record asks for a name."""
    if source.built_in:
        answers.record_button(source, say("My record"), "tertiary")
        return
    menu = st.popover(say("My record"), type="tertiary", icon=":material/download:", key="hand_in", on_change="rerun")
    if menu.open:
        with menu, st.container(width=420):
            answers.hand_in(source, "primary")


def _in_two_languages() -> None:
    is_japanese = state.latest("model") == IN_JAPANESE["model"]
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.markdown(TOUR.note("japanese" if is_japanese else "inspect"), width="stretch")
        label, values = (say("In English"), {}) if is_japanese else (say("In Japanese"), IN_JAPANESE)
        st.button(label, key="lesson-aside", on_click=state.start_again, args=(values,))


def _origin(place: Place) -> str:
    title = prose.quoted(place.source.title)
    if place.source.is_preview:
        parts = [say("Your own lesson, {title}. Answers here are not recorded.", title=title)]
    else:
        parts = [say("{title} came from a link or a file. Attention Lab did not write it.", title=title)]
    if place.seed is not None:
        parts.append(say("Each student gets other numbers here (seed {seed}).", seed=place.seed))
    if uploads := place.stop.uploads:
        parts.append(say("This stop needs the author's file {names}.", names=listed(map(prose.quoted, uploads))))
    return sentences(*parts)
