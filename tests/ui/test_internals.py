"""What we take from inside Streamlit is still there, and is taken in one place."""

import re
from pathlib import Path

import pytest
import streamlit as st
from streamlit.proto.WidgetStates_pb2 import WidgetStates
from streamlit.runtime.scriptrunner import RerunData, get_script_run_ctx
from streamlit.runtime.scriptrunner_utils.script_requests import ScriptRequests
from streamlit.testing.v1 import AppTest

from attention_core.settings import APP_ROOT
from attention_core.ui import internals
from attention_core.ui.visit import state
from attention_core.ui.widgets import controls

PACKAGE = APP_ROOT / "attention_core"


def test_no_other_python_reaches_inside_streamlit():
    public = r"import streamlit as st|from streamlit\.(typing|delta_generator) import|from streamlit\.web import cli"
    for path in {*PACKAGE.rglob("*.py"), *APP_ROOT.glob("pages/*.py")} - {*PACKAGE.glob("ui/internals/*.py")}:
        for line in re.findall(r"^\s*((?:from|import) streamlit.*)", path.read_text(), re.MULTILINE):
            assert re.match(public, line), path


def test_a_run_says_what_kind_it_is():
    def script():
        import streamlit as st

        from attention_core.ui import internals as run

        st.text([run.is_in_script(), run.entry_script().is_file(), run.has_history_moved(), run.is_fragment_run()])
        st.text(isinstance(st.expander("fold", on_change="rerun"), run.Expander))

    assert [text.value for text in AppTest.from_function(script).run().text] == ["[True, True, False, False]", "True"]
    assert not internals.is_in_script()
    assert st.get_option("runner.fastReruns") is False


@pytest.mark.parametrize("part, cut_by", [("callbacks", []), ("frame", [None]), ("body", [None, "fragment"])])
def test_which_requests_cut_a_run_short(part, cut_by):
    for fragment in (None, "fragment"):
        requests = ScriptRequests()
        requests.request_rerun(RerunData(fragment_id=fragment))
        with internals.running(part):
            assert (requests.on_scriptrunner_yield() is not None) == (fragment in cut_by)


@pytest.mark.parametrize(
    "later",
    [RerunData("a=1", page_script_hash="left"), RerunData("b=2", WidgetStates(), "new", fragment_id="body")],
    ids=["the old page reruns itself", "a control is used"],
)
def test_a_move_to_another_page_outlives_a_later_request(later):
    requests = ScriptRequests()
    requests.request_rerun(RerunData("b=2", WidgetStates(), "new", is_history_navigation=True))
    requests.request_rerun(later)
    run = requests.on_scriptrunner_ready().rerun_data
    assert (run.page_script_hash, run.query_string, run.fragment_id_queue) == ("new", "b=2", [])
    assert run.is_history_navigation


def test_typed_text_survives_a_click_that_comes_during_its_callback(visit, monkeypatch):
    update = state.update

    def after_a_click(values):
        run = get_script_run_ctx()
        run.script_requests.request_rerun(RerunData(run.query_string, page_script_hash=run.page_script_hash))
        update(values)

    app = visit("masks")
    monkeypatch.setattr(state, "update", after_a_click)
    next(box for box in app.text_input if box.label == "Words").set_value("one two three").run()
    assert app.session_state["visit"].current.chosen["text"] == "one two three"


def test_a_lit_preset_that_is_reported_again_does_not_replace_typed_text(visit, monkeypatch):
    """The browser may send a replaced widget's value once more, after the server has dropped it."""
    tied, ties = controls.tied, []

    def repeating(name, value, *others, **options):
        tie = tied(name, value, *others, **options)
        if name == "formula_preset":
            ties.append((tie, value))
            if value is None:
                first, lit = ties[0]
                st.session_state[first["key"]] = lit
                first["on_change"]()
        return tie

    monkeypatch.setattr(controls, "tied", repeating)
    app = visit("modern_attention", {"topic": "formula"})
    app.text_input[0].set_value("score * 3").run()
    assert not app.exception and len(ties) > 1
    assert app.session_state["visit"].current.chosen["formula"] == "score * 3"


def test_what_our_scripts_and_styles_know_of_streamlits_page_is_in_one_module_and_still_there():
    web, inside = PACKAGE / "views/web", r"\bst[A-Z]\w+|InputInstructions|data-(?:test-[\w-]+|stale)"
    ours = web / "app/internals.js"
    for path in {*web.rglob("*.js"), *web.rglob("*.css")} - {ours}:
        assert not re.findall(f"{inside}|data-testid", path.read_text()), path
    theirs = "".join(path.read_text() for path in Path(st.__file__).parent.glob("static/static/js/*.js"))
    names = {re.sub("(?<=stAlertContent).*", "", name) for name in re.findall(inside, ours.read_text())}
    assert len(names) > 30
    assert not {*names, "notRunning", "CONNECTED"} - {*re.findall(f"{inside}|notRunning|CONNECTED", theirs)}
