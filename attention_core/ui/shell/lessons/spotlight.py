"""The first lesson shows one thing at a time: a stop's picture, and not the page around it until that is asked for."""

from dataclasses import dataclass

import streamlit as st

from attention_core.phrases import say
from attention_core.ui.shell.lessons import player
from attention_core.ui.shell.lessons.built_in import NEWCOMER
from attention_core.ui.visit import address, keeper, state


@dataclass
class _Opened:
    stop: str = ""  # at which the visitor asked for the whole page


def lit_stop() -> str:
    """The name of the first lesson's stop, if the page is showing only what that stop needs."""
    place = player.here()
    name = place.source.stop_names[place.index] if place and place.source.built_in is NEWCOMER else ""
    return "" if name == state.current().memory(_Opened).stop else name


def draw() -> None:
    """The browser puts the rest out of sight, in views/web/spotlight/, as it does by itself when presenting."""
    stop, opened = lit_stop(), state.current().memory(_Opened)
    if not stop or address.is_presenting() or st.context.is_embedded:
        return

    def show_all(_: object) -> None:
        opened.stop = stop

    keeper.mount("spotlight", "lesson", {"words": {"all": say("Show the whole page")}}, show_all)
