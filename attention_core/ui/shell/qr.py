"""A link as a QR code, with what its reader should know."""

import html
import re
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import urlsplit

import segno
import streamlit as st

from attention_core.phrases import phrase, said, say
from attention_core.ui import prose

LONGEST_LINK = 1732  # bytes, in 137 modules a side. A denser code is too fine for a phone to read off a screen
_LEAST_PIXELS, _LEAST_PIXELS_A_MODULE = 220, 3
_IMAGE = '<img class="al-qr" src="{picture}" width="{width}" alt="{name}">'
_THIS_COMPUTER = re.compile(r"(.+\.)?localhost|127(\.\d+){3}|::1?|0\.0\.0\.0")


@dataclass(frozen=True)
class Code:
    picture: str = ""  # a data URI; or nothing, and then the note says why
    modules: int = 0  # along one side, with the quiet border
    note: str = ""


def fits(url: str | None) -> bool:
    return url is not None and len(url.encode()) <= LONGEST_LINK


@lru_cache(32)
def code_of(url: str) -> Code:
    if not fits(url):
        note = phrase(
            "This link has {length:,} characters, and a QR code that a phone can read holds {limit:,}. "
            "Send the link itself, from Share.",
            length=len(url),
            limit=LONGEST_LINK,
        )
        return Code(note=note)
    code = segno.make_qr(url, error="L")
    warning = phrase("This address works only on this computer. For a phone to open it, the app must run on a server.")
    is_local = _THIS_COMPUTER.fullmatch(urlsplit(url).hostname or "")
    return Code(code.png_data_uri(scale=8), int(code.symbol_size()[0]), warning if is_local else "")


def draw(url: str) -> None:
    code = code_of(url)
    if code.picture:
        width, name = max(_LEAST_PIXELS, _LEAST_PIXELS_A_MODULE * code.modules), say("QR code of the link")
        st.html(_IMAGE.format(picture=code.picture, width=width, name=html.escape(name)))
    if code.note:
        prose.small(said(code.note))
