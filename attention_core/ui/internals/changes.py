"""Only what has changed travels to the browser.

Streamlit sends every element of a fragment on each run, and the browser removes those that the run did not send.
Taking them in costs it more than most of our pages cost to compute. So a fragment's run is held back until it ends.
Its changed elements then go in one batch, under the id of the run before, which keeps the others alive.

A picture does not wait long for the rest. A run that is slow, is cut short or removes an element is sent whole, as
Streamlit would send it.
"""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.runtime.app_session import AppSession

PICTURES_FIRST_S = 0.06
PATIENCE_S = 0.5  # after which the visitor should see progress, and the old results fade

_Path = tuple[int, ...]  # the container, which is 0 for the page itself, and then an index at each depth
_ENDED_WELL = (ForwardMsg.FINISHED_SUCCESSFULLY, ForwardMsg.FINISHED_FRAGMENT_RUN_SUCCESSFULLY)


@dataclass
class _Run:
    start: ForwardMsg
    began: float
    is_held: bool
    held: list[ForwardMsg] = field(default_factory=list)
    drawn: dict[_Path, tuple[str, str]] = field(default_factory=dict)  # what stands at each place: its kind and hash

    @property
    def latest(self) -> dict[_Path, ForwardMsg]:
        return {path: message for message in self.held if (path := _path(message)) in self.drawn}

    def draw(self, message: ForwardMsg) -> None:
        """As in the browser, a container keeps its contents only if one of the same kind takes its place."""
        path, kind = _path(message), message.delta.add_block.WhichOneof("type") or ""
        if path in self.drawn and self.drawn[path][0] != kind:
            self.drawn = {at: each for at, each in self.drawn.items() if not _is_within(at, path)}
        self.drawn[path] = kind, message.hash or message.ref_hash


class Changes:
    """One browser's messages, in the order in which they would be sent."""

    def __init__(self, wake_after: Callable[[float], object]) -> None:
        self._wake_after = wake_after
        self._run: _Run | None = None
        self._run_id = ""  # of the last run that the browser heard of
        self._on_screen: dict[_Path, tuple[str, str]] = {}  # empty if a run was cut short, which leaves a mixture

    def among(self, messages: Iterable[ForwardMsg], now: float) -> list[ForwardMsg]:
        sent = [each for message in messages for each in self._take(message, now)]
        if self._run and self._run.is_held:
            if now - self._run.began >= PATIENCE_S:
                return sent + self._release()
            if now - self._run.began >= PICTURES_FIRST_S:
                return sent + self._new_pictures(self._run)
        return sent

    def _take(self, message: ForwardMsg, now: float) -> list[ForwardMsg]:
        kind = message.WhichOneof("type")
        if kind == "new_session":
            return self._begin(message, now)
        if kind == "script_finished":
            return self._end(message)
        if self._run and kind in ("delta", "ref_hash"):
            self._run.draw(message)
            if self._run.is_held:
                self._run.held.append(message)
                return []
        return [message]

    def _begin(self, start: ForwardMsg, now: float) -> list[ForwardMsg]:
        unfinished = self._release()
        may_hold = bool(start.metadata.run.fragment_ids and self._on_screen and not self._run)
        self._run = _Run(start, now, is_held=True)
        if not may_hold:
            return unfinished + self._release()
        for seconds in (PICTURES_FIRST_S, PATIENCE_S):
            self._wake_after(seconds)
        return []

    def _end(self, end: ForwardMsg) -> list[ForwardMsg]:
        run = self._run
        has_ended_well = bool(run and run.drawn and end.script_finished in _ENDED_WELL)
        if run and run.is_held and has_ended_well and self._keeps_every_place(run):
            for message in (run.start, end):
                message.metadata.run.script_run_id = self._run_id
            sent = [run.start, *self._changed(run), end]
        else:
            sent = [*self._release(), end]
        self._on_screen, self._run = run.drawn if run and has_ended_well else {}, None
        return sent

    def _release(self) -> list[ForwardMsg]:
        run = self._run
        if not (run and run.is_held):
            return []
        sent, run.held, run.is_held = [run.start, *run.held], [], False
        self._run_id = run.start.metadata.run.script_run_id
        return sent

    def _new_pictures(self, run: _Run) -> list[ForwardMsg]:
        """Those that take the place of another element, in containers that have not changed."""
        pictures = []
        for path, message in run.latest.items():
            before, containers = self._on_screen.get(path), [path[:depth] for depth in range(len(path))]
            is_new = before and not before[0] and before != run.drawn[path]
            is_placed = all(run.drawn[at] == self._on_screen.get(at) for at in containers if at in run.drawn)
            if is_new and is_placed and message.delta.new_element.bidi_component.component_name.endswith("_view"):
                self._on_screen[path] = run.drawn[path]
                pictures.append(message)
        return pictures

    def _keeps_every_place(self, run: _Run) -> bool:
        """A toast lies outside the fragment, and is shown again even if its words are the same."""
        fragment = min(run.drawn)
        before = {path for path in self._on_screen if _is_within(path, fragment)}
        return fragment in before and before <= run.drawn.keys() and all(_is_within(at, fragment) for at in run.drawn)

    def _changed(self, run: _Run) -> list[ForwardMsg]:
        """In the page's order. A container that has changed may have lost its contents, so they go with it."""
        last = run.latest
        changed = {
            path
            for path, drawn in run.drawn.items()
            if drawn != self._on_screen.get(path) or last[path].delta.new_element.has_one_shot_effect
        }
        return [last[path] for path in sorted(run.drawn) if any(_is_within(path, other) for other in changed)]


def _path(message: ForwardMsg) -> _Path:
    return tuple(message.metadata.delta_path)


def _is_within(path: _Path, container: _Path) -> bool:
    return path[: len(container)] == container


_flush = AppSession.flush_browser_queue


def _flush_changes(session: AppSession) -> list[ForwardMsg]:
    if "changes" not in vars(session):
        loop, wake = session._event_loop, session._message_enqueued_callback
        vars(session)["changes"] = Changes(lambda seconds: wake and loop.call_later(seconds + 0.01, wake))
    return vars(session)["changes"].among(_flush(session), time.monotonic())


AppSession.flush_browser_queue = _flush_changes  # type: ignore[method-assign,assignment]
