"""A server that has just woken, and visitors who reach different pages at the same instant."""

import ast
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from attention_core.ui.visit.sitemap import LABS, PAGES
from benchmarks.harness import serve
from benchmarks.visitor import Visitor


@pytest.mark.parametrize("name", PAGES)
def test_a_page_imports_nothing_before_its_frame(name):
    _, *first = ast.parse(PAGES[name].script.read_text()).body[:3]
    assert list(map(ast.unparse, first)) == ["from attention_core.ui.app import ensure_frame", "ensure_frame(__file__)"]


@pytest.mark.filterwarnings("ignore:connect")
@pytest.mark.parametrize("script", ["streamlit_app.py", "deploy/streamlit_app.py"])
def test_no_first_visitor_meets_an_exception(script):
    """A model page is given a model that it only asks about, so it makes its imports and loads nothing."""
    values = {name: {} if name in LABS else {"model": "someone/unlisted"} for name in PAGES}
    values = {"": {}} | {name: each for name, each in values.items() if name != "training"}
    together = threading.Barrier(len(values))

    def arrive(name):
        visitor = Visitor(server.url)
        together.wait()
        answer = visitor.open(name, values[name])
        visitor.leave()
        return answer.exceptions

    with serve(script, env={"HF_HUB_OFFLINE": "1"}) as server, ThreadPoolExecutor(len(values)) as visitors:
        assert not any(visitors.map(arrive, values)), server.log.read_text()
        assert "Traceback" not in server.log.read_text()
