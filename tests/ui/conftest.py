import pytest
import streamlit as st
from streamlit.testing.v1 import AppTest

from attention_core.server import memory
from attention_core.settings import APP_ROOT
from attention_core.ui.visit import exports, serving
from tests.languages.on_page import add_pseudo_language


def pytest_runtest_teardown(item, nextitem):
    """The server's models and results would stay for the rest of the run."""
    if nextitem and nextitem.path.parent != item.path.parent:
        serving.host.pool._evict_every_idle()
        serving.host.results.clear_memory()


@pytest.fixture(autouse=True)
def only_the_servers_memory(monkeypatch):
    """This process also holds the tests' own models, which would make the server evict its models at every use."""
    monkeypatch.setattr(memory, "held_bytes", lambda: 0)


@pytest.fixture
def visit(monkeypatch):
    """Open a page by its link, as the first request to a fresh server does. Its exports go in the session."""
    make_exports = exports.Exports

    def kept_exports():
        st.session_state["exports"] = make_exports()
        return st.session_state["exports"]

    monkeypatch.setattr(exports, "Exports", kept_exports)
    add_pseudo_language(monkeypatch)

    def open_page(page, values=(), **session):
        app = AppTest.from_file(APP_ROOT / (f"pages/{page}.py" if page else "streamlit_app.py"), default_timeout=120)
        app.query_params.update({name: str(value) for name, value in dict(values).items()})
        for key, value in session.items():
            app.session_state[key] = value
        app.run()
        assert not app.exception, app.exception[0].stack_trace
        return app

    return open_page
