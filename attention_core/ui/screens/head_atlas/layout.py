"""Where the atlas puts things: the picture first, with the choices beside it."""

from dataclasses import dataclass
from typing import Self

import streamlit as st
from streamlit.delta_generator import DeltaGenerator


@dataclass(frozen=True)
class Layout:
    summary: DeltaGenerator
    picture: DeltaGenerator
    question: DeltaGenerator
    choices: DeltaGenerator

    @classmethod
    def make(cls) -> Self:
        summary = st.container()
        picture, side = st.columns([5, 4], gap="medium")
        return cls(summary, picture, side.container(horizontal=True), side)
