"""The whole app: the menu, and each page inside its frame."""

import ast
import threading
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from types import CodeType

import streamlit as st

from attention_core.phrases import said
from attention_core.ui import internals
from attention_core.ui.screens.home.welcome import home
from attention_core.ui.shell.frame import frame
from attention_core.ui.visit import keeper, language
from attention_core.ui.visit.sitemap import PAGES
from attention_core.views import assets

_thread = threading.local()  # each run of a script has a thread to itself
_importing = threading.Lock()


def main() -> None:
    """For an entry script."""
    page = _navigation()
    keeper.load_views()
    page.run()


def ensure_frame(page_file: str) -> None:
    """The first line of every page, before its other imports.

    On a fresh server, Streamlit answers a deep link by running the page without the entry script, until it has
    seen a menu. So show it one and start again: controls drawn in this run would not match those of the next.

    Threads that enter a package by different modules can deadlock, or find one half made. So they all enter by this
    one, and the pages' own imports take turns.
    """
    if getattr(_thread, "is_framed", False):
        return
    _navigation()
    if (entry := internals.entry_script()) and entry.name != Path(page_file).name:
        st.rerun()
    keeper.load_views()  # the page is itself the entry script
    frame(Path(page_file).stem, _body(Path(page_file).stem))
    st.stop()


def run_body(name: str) -> None:
    """A page without its frame."""
    (_body(name) if name else home)()


def _navigation() -> st.Page:
    language.read()
    st.set_page_config(page_icon=assets.icon(), layout="wide")
    sections = {
        "": [
            st.Page(
                partial(frame, "", home),
                title="Attention Lab",
                icon=":material/blur_on:",
                default=True,
                url_path="home",
            )
        ]
    }
    for name, entry in PAGES.items():
        page = st.Page(
            partial(frame, name, _body(name)), title=said(entry.title), icon=f":material/{entry.icon}:", url_path=name
        )
        sections.setdefault(said(entry.section), []).append(page)
    return st.navigation(sections, position="top")


def _body(name: str) -> Callable[[], None]:
    """A page's script as a function, which a fragment can run again by itself."""

    def run() -> None:
        _thread.is_framed = True
        try:
            exec(_compiled(name), {"__file__": str(PAGES[name].script)})  # runpy is not safe between threads
        finally:
            _thread.is_framed = False

    return run


@cache
def _compiled(name: str) -> CodeType:
    script = PAGES[name].script
    page = ast.parse(script.read_bytes())
    imports = ast.Module([line for line in page.body if isinstance(line, ast.Import | ast.ImportFrom)], [])
    with _importing:
        exec(compile(imports, script, "exec"), {})
    return compile(page, script, "exec")
