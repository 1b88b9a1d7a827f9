"""What happens when the browser asks for a run while another is under way, or is waiting.

Streamlit has no setting for when a newer request may cut a run short, and its own rule suits us badly:

| during    | Streamlit's rule                               | ours
| callbacks | any whole run may, which loses what was typed  | none may
| the frame | only a whole run may                           | the same: a fragment may still be the last page's
| the body  | only a whole run may, so Stop waits for a job  | any may
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from typing import Any, Literal

from streamlit import config
from streamlit.runtime.scriptrunner_utils import script_requests
from streamlit.runtime.scriptrunner_utils.script_requests import RerunData, ScriptRequests, ScriptRequestType
from streamlit.runtime.state import SafeSessionState

_Part = Literal["callbacks", "frame", "body"]
_running: ContextVar[_Part] = ContextVar("running", default="frame")
_run_callbacks = SafeSessionState.on_script_will_rerun
_merge_request = ScriptRequests._request_rerun_locked


@contextmanager
def running(part: _Part) -> Iterator[None]:
    token = _running.set(part)
    try:
        yield
    finally:
        _running.reset(token)


def _must_wait(fragments: list[str], *_: Any) -> bool:
    return {"callbacks": True, "frame": bool(fragments), "body": False}[_running.get()]


def _merge_keeping_the_move(requests: ScriptRequests, new: RerunData) -> bool:
    """A waiting request to go elsewhere outlives a later one that merges with it.

    `st.rerun()` would put back the page that was left. The browser, which still means the new page, then clears the
    screen for a run of the old page's fragment, and goes white.
    """
    if requests._state is ScriptRequestType.RERUN:
        waiting = requests._rerun_data
        if new.widget_states is None:  # only the browser sends those
            place = ("page_script_hash", "page_name", "query_string")
            new = replace(new, **{name: getattr(waiting, name) for name in place})
        new = replace(new, is_history_navigation=new.is_history_navigation or waiting.is_history_navigation)
    return _merge_request(requests, new)


config.set_option("runner.fastReruns", False)  # or a newer run would start beside the older one, and share its state
script_requests._fragment_run_should_not_preempt_script = _must_wait  # type: ignore[assignment]
SafeSessionState.on_script_will_rerun = running("callbacks")(_run_callbacks)  # type: ignore[method-assign]
ScriptRequests._request_rerun_locked = _merge_keeping_the_move  # type: ignore[method-assign,assignment]
