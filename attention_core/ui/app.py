"""What surrounds every page: navigation, the heading, notes about the link, Share and Export."""

import threading
from collections.abc import Callable
from pathlib import Path

import streamlit as st

from attention_core.errors import BusyError, InputError
from attention_core.ui import prose
from attention_core.ui.screens.home.welcome import home
from attention_core.ui.shell import toolbar, tour
from attention_core.ui.visit import exports, state
from attention_core.ui.visit.sitemap import LABS, MODELS, PAGES
from attention_core.views import assets

_thread = threading.local()  # each run of a script has a thread to itself


def main() -> None:
    """The whole app, for an entry script."""
    page = _navigation()
    _frame(page.url_path, page.run)


def ensure_frame(page_file: str) -> None:
    """The first line of every page.

    On a fresh server, Streamlit answers a deep link by running the page without the entry script.
    """
    if not getattr(_thread, "is_framed", False):
        _navigation()
        code = compile(Path(page_file).read_bytes(), page_file, "exec")  # runpy is not safe between threads
        _frame(Path(page_file).stem, lambda: exec(code, {"__file__": page_file}))
        st.stop()


def _navigation() -> st.Page:
    st.set_page_config(page_icon=assets.icon(), layout="wide")
    sections: dict[str, list[st.Page]] = {"": [_page("")], LABS: [], MODELS: []}
    for entry in PAGES.values():
        sections[entry.section].append(_page(entry.name))
    return st.navigation(sections, position="top")


def _page(name: str) -> st.Page:
    if not name:
        return st.Page(home, title="Attention Lab", icon=":material/blur_on:", default=True)
    entry = PAGES[name]
    return st.Page(entry.script, title=entry.title, icon=f":material/{entry.icon}:", url_path=name)


@exports.collecting()
def _frame(name: str, body: Callable[[], object]) -> None:
    entry = PAGES.get(name)
    follows_model = entry is not None and entry.section == MODELS
    target = state.destination()
    if target is not None and target != name:
        st.switch_page(_page(target))
    state.begin(name, follows_model)
    st.html(f"<style>{assets.stylesheet('views', 'page')}</style>")

    with st.container(horizontal=True, vertical_alignment="center"):
        st.title(entry.title if entry else "Attention Lab", anchor=False, width="content")
        st.html(f'<p class="al-tagline">{entry.summary if entry else "From pencil arithmetic to real models."}</p>')
        menus = toolbar.Toolbar()
    notices = st.empty()
    with st.empty():
        tour.guide()
    st.session_state["status"] = st.empty()

    is_complete = False
    _thread.is_framed = True
    try:
        body()
        is_complete = True
    except (InputError, BusyError) as problem:
        st.error(prose.literal(str(problem)))
    except prose.Halt:
        pass
    finally:
        _thread.is_framed = False
    if notes := state.end(follows_model, is_complete):
        notices.warning(prose.literal(" ".join(notes)), icon=":material/link:")
    menus.fill(is_complete)
