"""What lies below the first screen is not made again until the visitor reaches it."""

from dataclasses import dataclass

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from attention_core.ui.shell import toolbar
from attention_core.ui.visit import address, keeper, state


@dataclass
class _Sight:
    is_out_of_sight: bool = False  # as of the browser's latest act


def first_screen(is_needed: bool = False) -> DeltaGenerator | None:
    """A container for the rest of the page, or None if nobody would see it. A page has one at most.

    It is always drawn on arrival, in a lesson, and for Share and Export, which need all that the page holds.
    """
    page, rest = state.current(), st.container(key="below")
    sight = page.memory(_Sight)
    sight.is_out_of_sight = keeper.latest_act().get("is_below_unseen", sight.is_out_of_sight)
    if is_needed or not (sight.is_out_of_sight and address.has_acted()) or toolbar.is_open() or state.is_chosen("tour"):
        return rest
    page.is_on_screen = False
    with rest:
        keeper.mount("unmade", "below", {})
    return None
