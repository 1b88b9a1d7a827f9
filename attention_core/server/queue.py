"""Turns at the processor, for work too heavy to run side by side.

A place in the queue belongs to a piece of work, not to a visitor: everyone who asks for the same key follows one
ticket. Each piece runs in a thread of its own, one piece at a time, and may be overtaken wherever it calls
`jobs.give_way`. Shorter work goes first, and work of one length goes in order of arrival.

What a page needs before a job, such as an estimate of it, would only hold up the jobs that are ahead of it anyway.
So it waits behind them, but for 3 s at most, and not at all in a crowd, where they will take long.
"""

import atexit
import bisect
import itertools
import math
import threading
import time
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from enum import IntEnum
from functools import partial
from typing import Any

from attention_core import jobs
from attention_core.errors import BusyError
from attention_core.phrases import phrase
from attention_core.server.crowding import Crowding

POLL_SECONDS = 0.2
PATIENCE_SECONDS = 3.0  # longer work that is passed over for this long gets one turn, so that it never starves
GRACE_SECONDS = 5.0  # a click ends a visitor's script for a moment, and must not cost the place
_HEAD_START_SECONDS = 0.2
_SENDING_SECONDS = 0.02  # between two pages: while scripts hold the interpreter, Streamlit sends almost nothing
_NEXT_PIECE_SECONDS = 0.1  # a page that has had one piece of work asks for its next within this
_CROWD = 25  # threads
_MOST_SECONDS = (0.5, 6.0)  # work that has had more is no longer taken for short, or for one pass


class Length(IntEnum):
    SHORT = 0  # a sentence through a model that is loaded
    PASS = 1  # a long text, or a model to load first
    JOB = 2  # many passes: a sweep
    SET_UP = 3  # the first passes of a job, or a job of a few passes
    MINUTES = 4
    HOURS = 5


class Abandoned(BaseException):
    """Unwinds work that nobody follows any more. It is no Exception, so that the work's own handlers let it pass."""


@dataclass(eq=False)
class Ticket:
    key: Hashable
    number: int
    length: Callable[[float], Length]  # from the seconds that the work has had
    rested_since: float
    seconds_left: Callable[[float], float]  # on an idle server, likewise
    left_at: float = 0  # when its last follower left
    seconds: float = 0
    is_blocked: bool = False  # until some other work has had a turn
    doing: str = ""  # the work's own word for its followers
    partial: Any = None  # its result so far, if it has one
    future: Future[Any] = field(default_factory=Future)
    followers: list[tuple[int, threading.Thread]] = field(default_factory=list)  # in order of arrival
    has_turn: threading.Event = field(default_factory=threading.Event)
    _leaving: threading.Condition = field(default_factory=threading.Condition)
    _gone: int = 0

    def leave_in_order(self, me: tuple[int, threading.Thread]) -> None:
        """Followers draw their pages one after another. All at once, the first to come would finish with the last."""
        place = self.followers.index(me)
        with self._leaving:
            self._leaving.wait_for(lambda: self._gone >= place, place * _HEAD_START_SECONDS)
        if place:
            self.followers[place - 1][1].join(_HEAD_START_SECONDS)  # a script's thread ends with its page
            time.sleep(_SENDING_SECONDS)
        with self._leaving:
            self._gone = max(self._gone, place + 1)
            self._leaving.notify_all()


running: ContextVar[Ticket | None] = ContextVar("running", default=None)  # set in the work's own thread
_arrival: ContextVar[int | None] = ContextVar("arrival", default=None)
_numbers = itertools.count(1)


@contextmanager
def as_one_arrival() -> Iterator[None]:
    """A page asks for its work piece by piece. Each piece keeps the page's place, ahead of those who came later."""
    token = _arrival.set(next(_numbers))
    try:
        yield
    finally:
        _arrival.reset(token)


def has_ended(future: Future[Any]) -> bool:
    """Wait a moment for it. In a crowd the moment is longer, since every look takes the interpreter from the work."""
    return bool(wait([future], POLL_SECONDS * max(1, threading.active_count() / _CROWD)).done)


@atexit.register
def _let_work_end() -> None:
    """A thread that is still inside PyTorch when the interpreter ends would abort the process."""
    deadline = time.monotonic() + GRACE_SECONDS
    for thread in threading.enumerate():
        if thread.name == "work":
            thread.join(max(deadline - time.monotonic(), 0))


class WorkQueue:
    def __init__(self, max_jobs: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._max_jobs, self._clock = max_jobs, clock
        self._tickets: dict[Hashable, Ticket] = {}
        self._current: Ticket | None = None
        self._turn_began = self._relieved_at = clock()
        self._long_turn_ended_at = -math.inf
        self._is_relief = self._is_expecting = False
        self._overdue = 0  # pages that arrived up to this number have waited long enough for their set-up
        self.crowding = Crowding()
        self._lock = threading.Lock()

    def do(
        self,
        key: Hashable,
        work: Callable[[], Any],
        on_wait: Callable[[Ticket], object] = lambda ticket: None,
        length: Callable[[float], Length] = lambda seconds: Length.SHORT,
        is_new_job: bool = False,
        seconds_left: Callable[[float], float] = lambda seconds: 0,
    ) -> Any:
        """The result of `work`, or of the work with this key that is already here. `on_wait` may raise to leave.

        Only a new job can be refused. Other work is over quickly, and needs a waiting visitor, of whom there are
        only so many.
        """
        if running.get():  # part of some larger work, which has its turn already
            return work()
        with self._following(key, work, length, is_new_job, seconds_left) as ticket:
            while not has_ended(ticket.future):
                on_wait(ticket)
        return ticket.future.result()

    def ahead_of(self, ticket: Ticket) -> int:
        """How many pieces of work go before this one, as things stand."""
        with self._lock:
            if ticket is self._current:
                return 0
            own = self._order(ticket)
            is_unbegun = not ticket.seconds
            return sum(self._order(other) < own or (is_unbegun and other is self._current) for other in self._wanted())

    def has(self, key: Hashable) -> bool:
        return key in self._tickets

    def is_shared(self) -> bool:
        return self.crowding.is_shared(self._clock())

    def seconds_until_done(self, key: Hashable, length: Length, seconds: float) -> float:
        """For a job that is here, or for a new one of this length that needs so many seconds of an idle server."""
        with self._lock:
            own = self._tickets.get(key)
            place = self._order(own) if own else (length, math.inf)
            ahead = [each for each in self._wanted() if self._order(each) < place]
            seconds = own.seconds_left(own.seconds) if own else seconds
            seconds += sum(each.seconds_left(each.seconds) for each in ahead)
            return seconds * self.crowding.slowing(self._clock())

    def step_aside(self) -> None:
        """Called by the running work when it cannot go on until other work has: any other goes first."""
        ticket = running.get()
        assert ticket is not None
        ticket.is_blocked = True
        self._pause(ticket)

    @contextmanager
    def _following(
        self,
        key: Hashable,
        work: Callable[[], Any],
        length: Callable[[float], Length],
        is_new_job: bool,
        seconds_left: Callable[[float], float],
    ) -> Iterator[Ticket]:
        me = (_arrival.get() or next(_numbers), threading.current_thread())
        with self._lock:
            ticket = self._tickets.get(key)
            if ticket is None:
                if is_new_job and sum(not _is_short(each) for each in self._wanted()) > self._max_jobs:
                    raise BusyError(
                        phrase(
                            "The server is busy: {jobs} long jobs are waiting, which is its limit. "
                            "Please try again in a minute.",
                            jobs=self._max_jobs,
                        )
                    )
                if self._wanted():
                    self.crowding.note_meeting(self._clock())
                ticket = self._tickets[key] = Ticket(key, me[0], length, self._clock(), seconds_left)
                threading.Thread(target=self._run, args=(ticket, work), name="work", daemon=True).start()
            bisect.insort(ticket.followers, me, key=lambda follower: follower[0])
            if self._current is None:
                self._hand_over()
        try:
            yield ticket
            ticket.leave_in_order(me)
        finally:
            with self._lock:
                if not ticket.future.done():
                    ticket.followers.remove(me)
                    ticket.left_at = self._clock()

    def _run(self, ticket: Ticket, work: Callable[[], Any]) -> None:
        running.set(ticket)
        result, problem = None, None
        try:
            self._await_turn(ticket)
            with jobs.giving_way(lambda: self._pause(ticket)), jobs.telling(partial(setattr, ticket, "doing")):
                result = work()
        except Abandoned:
            return
        except BaseException as raised:
            problem = raised
        with self._lock:
            del self._tickets[ticket.key]
            if problem is None:
                ticket.future.set_result(result)
            else:
                ticket.future.set_exception(problem)
            self._end_turn()
            longer = Length.PASS if self._length(ticket) == Length.SHORT else Length.JOB
            is_expecting = self._is_expecting = all(self._length(each) >= longer for each in self._wanted())
        if is_expecting:  # or the page would sit through a turn of longer work before each of its pieces
            time.sleep(_NEXT_PIECE_SECONDS)
        with self._lock:
            self._is_expecting = False
            if self._current is None:
                self._hand_over()

    def _pause(self, ticket: Ticket) -> None:
        with self._lock:
            ticket.has_turn.clear()
            self._hand_over()
        self._await_turn(ticket)

    def _await_turn(self, ticket: Ticket) -> None:
        while not ticket.has_turn.wait(5 * POLL_SECONDS):
            with self._lock:
                if self._current is None and not self._is_expecting:
                    self._hand_over()
                is_left = not ticket.followers and self._clock() - ticket.left_at > GRACE_SECONDS
                if is_left and ticket is not self._current:
                    del self._tickets[ticket.key]
                    raise Abandoned

    def _end_turn(self) -> None:
        now = self._clock()
        if self._current:
            taken = now - self._turn_began
            if _is_short(self._current):
                self.crowding.note_short_work(taken, now)
            if taken > _MOST_SECONDS[0]:
                self._long_turn_ended_at = now
            self._current.seconds += taken
            self._current.rested_since = now
            if self._is_relief:
                self._relieved_at = now
        if not (self._current and self._current.is_blocked):
            for ticket in self._tickets.values():
                ticket.is_blocked = False
        self._current = None

    def _hand_over(self) -> None:
        self._end_turn()
        now = self._clock()
        for each in self._wanted():
            is_overdue = now - each.rested_since > PATIENCE_SECONDS or self.crowding.is_crowded(now)
            if is_overdue and each.length(each.seconds) == Length.SET_UP:
                self._overdue = max(self._overdue, each.number)
        in_order = sorted((each for each in self._wanted() if not each.is_blocked), key=self._order)
        firsts = [next(group) for _, group in itertools.groupby(in_order, self._length)]
        if any(self._length(each) == Length.JOB for each in firsts):  # a job that is set up early only waits longer
            firsts = [each for each in firsts if self._length(each) != Length.SET_UP]
        starved = min(firsts[1:], key=lambda each: each.rested_since, default=None)
        relieved_at = self._relieved_at
        if firsts and self._length(firsts[0]) == Length.SHORT:  # it never sits through two long turns in a row
            relieved_at = max(relieved_at, self._long_turn_ended_at)
        self._is_relief = starved is not None and now - max(starved.rested_since, relieved_at) > PATIENCE_SECONDS
        self._current = starved if self._is_relief else next(iter(firsts), None)
        self._turn_began = now
        if self._current:
            self._current.has_turn.set()

    def _wanted(self) -> list[Ticket]:
        return [ticket for ticket in self._tickets.values() if ticket.followers]

    def _order(self, ticket: Ticket) -> tuple[Length, int]:
        return self._length(ticket), ticket.number

    def _length(self, ticket: Ticket) -> Length:
        so_far = Length(sum(ticket.seconds > most for most in _MOST_SECONDS))
        length = ticket.length(ticket.seconds)
        return so_far if length == Length.SET_UP and ticket.number <= self._overdue else max(length, so_far)


def _is_short(ticket: Ticket) -> bool:
    return ticket.length(ticket.seconds) < Length.JOB
