"""The queue's rules, on fake work and a clock that only the work moves."""

import threading
from contextlib import contextmanager
from contextvars import copy_context
from functools import partial

import pytest

from attention_core.errors import BusyError, InputError
from attention_core.jobs import give_way
from attention_core.server import queue
from attention_core.server.queue import GRACE_SECONDS, Length, WorkQueue, as_one_arrival

PATIENCE = 30


class Room:
    def __init__(self, visitors, max_jobs=100):
        self.now, self.log, self.tickets, self._visitors = 0.0, [], {}, visitors
        self.queue = WorkQueue(max_jobs, clock=lambda: self.now)
        self.leaving = set()

    def ask(self, key, work=None, length=Length.SHORT, steps=1, seconds=0.01, context=None, **options):
        """Returns once the visitor is seen waiting, or has an answer."""
        is_settled = threading.Event()

        def fake_work():
            for step in range(steps):
                if step:
                    give_way()
                self.log.append(key)
                self.now += seconds
            return key

        def on_wait(ticket):
            self.tickets[key] = ticket
            is_settled.set()
            if key in self.leaving:
                raise KeyError(key)

        run = (copy_context() if context is None else context).run
        answer = self._visitors.submit(run, self.queue.do, key, work or fake_work, on_wait, lambda _: length, **options)
        answer.add_done_callback(lambda _: is_settled.set())
        assert is_settled.wait(PATIENCE)
        return answer

    @contextmanager
    def busy(self):
        is_over = threading.Event()
        self.ask("busy", lambda: is_over.wait(PATIENCE))
        try:
            yield
        finally:
            is_over.set()


@pytest.fixture
def room(visitors):
    return Room(visitors)


def answers(asked):
    return [each.result(PATIENCE) for each in asked]


def test_a_hundred_who_want_one_result_take_one_place_and_one_computation(visitors):
    room = Room(visitors, max_jobs=1)
    with room.busy():
        asked = [room.ask("sweep", length=Length.JOB, steps=3, is_new_job=True) for _ in range(100)]
        last = room.ask("other", length=Length.JOB, is_new_job=True)
        assert room.queue.ahead_of(room.tickets["other"]) == 2
    assert answers([*asked, last]) == ["sweep"] * 100 + ["other"]
    assert room.log == ["sweep"] * 3 + ["other"]


def test_long_jobs_finish_in_order_of_arrival_after_the_short_work(room):
    with room.busy():
        asked = [room.ask(name, length=Length.JOB, steps=4, seconds=1) for name in "abc"]
        asked += [room.ask("long text", length=Length.PASS), room.ask("sentence")]
        places = [room.queue.ahead_of(room.tickets[key]) for key in ("sentence", "long text", *"abc")]
        assert places == [1, 2, 3, 4, 5]
    answers(asked)
    assert room.log == ["sentence", "long text", *"aaaabbbbcccc"]


def test_setting_up_a_job_waits_for_begun_jobs_but_not_for_one_of_minutes(room):
    with room.busy():
        lengths = {"atlas": Length.MINUTES, "set-up": Length.SET_UP, "sweep": Length.JOB}
        asked = [room.ask(name, length=length) for name, length in lengths.items()]
    answers(asked)
    assert room.log == ["sweep", "set-up", "atlas"]


def test_the_pieces_of_one_page_go_before_those_of_a_page_that_came_later(room):
    with as_one_arrival():
        early_page = copy_context()
    with room.busy():
        asked = [room.ask("later page"), room.ask("earlier page", context=early_page)]
    answers(asked)
    assert room.log == ["earlier page", "later page"]


def test_a_set_up_waits_behind_a_job_for_three_seconds_at_most(room):
    with room.busy():
        asked = [room.ask("job", length=Length.JOB, steps=8, seconds=1), room.ask("set-up", length=Length.SET_UP)]
    answers(asked)
    assert room.log == [*["job"] * 4, "set-up", *["job"] * 4]


def test_in_a_crowd_a_set_up_goes_before_the_jobs_and_a_job_is_told_its_real_time(room):
    alone = partial(room.queue.seconds_until_done, "new", Length.JOB, 2)
    for i in range(50):
        room.ask(f"alone {i}", seconds=0.4).result(PATIENCE)
    assert alone() == 2
    with room.busy():
        asked = [room.ask("job", length=Length.JOB, seconds_left=lambda _: 3), room.ask("set-up", length=Length.SET_UP)]
        assert alone() == 2 + 3
        asked += [room.ask(f"another's {i}") for i in range(3)]
        assert 2 * (2 + 3) < alone() < 3 * (2 + 3)  # short work has had about 63% of the time
    answers(asked)
    assert room.log[-5] == "set-up" and room.log[-1] == "job"


def test_a_page_of_several_short_pieces_sits_through_one_long_pass(room, visitors, monkeypatch):
    monkeypatch.setattr(queue, "_NEXT_PIECE_SECONDS", 0.3)
    has_arrived = threading.Event()

    def first_pass():
        assert has_arrived.wait(PATIENCE)
        room.now += 4
        room.log.append("long")

    def page():
        with as_one_arrival():
            for piece in "abc":
                room.queue.do(piece, partial(room.log.append, piece), lambda ticket: has_arrived.set())

    asked = [room.ask("long", first_pass, Length.PASS), *(room.ask(i, length=Length.PASS, seconds=4) for i in range(5))]
    answers([visitors.submit(page), *asked])
    assert room.log == ["long", *"abc", *range(5)]


def test_short_work_overtakes_a_job_at_its_next_step(room):
    asked = []

    def job():
        room.log.append("first step")
        asked.append(room.ask("sentence"))
        give_way()
        room.log.append("second step")

    room.ask("job", job, Length.JOB).result(PATIENCE)
    assert room.log == ["first step", "sentence", "second step"]


def test_work_that_turns_out_long_stops_counting_as_short(room):
    with room.busy():
        asked = [room.ask("slow", steps=3, seconds=0.4), room.ask("quick")]
    answers(asked)
    assert room.log == ["slow", "slow", "quick", "slow"]


def test_a_stream_of_short_work_never_starves_a_job(room):
    with room.busy():
        asked = [room.ask("job", length=Length.JOB, steps=2), *(room.ask(i, seconds=0.4) for i in range(20))]
    answers(asked)
    assert [i for i, key in enumerate(room.log) if key == "job"] == [8, 17]


def test_only_a_new_job_is_ever_refused(visitors):
    room = Room(visitors, max_jobs=2)
    with room.busy():
        asked = [room.ask(name, length=Length.JOB, is_new_job=True) for name in "abc"]
        with pytest.raises(BusyError, match="2 long jobs are waiting"):
            room.ask("d", length=Length.JOB, is_new_job=True).result(PATIENCE)
        asked += [room.ask("half done", length=Length.JOB), room.ask("short"), room.ask("a", is_new_job=True)]
    assert answers(asked) == ["a", "b", "c", "half done", "short", "a"]


def test_a_click_keeps_the_place_and_leaving_gives_it_up(room):
    with room.busy():
        clicked, left, last = (room.ask(key) for key in ("clicked", "left", "last"))
        room.leaving = {"clicked", "left"}
        assert clicked.exception(PATIENCE) and left.exception(PATIENCE)
        room.leaving = set()
        clicked = room.ask("clicked")
    answers([clicked, last])
    assert room.log == ["clicked", "last"]


def test_a_job_ends_when_its_last_follower_has_gone(room):
    has_left, is_unwound = threading.Event(), threading.Event()

    def job():
        try:
            assert has_left.wait(PATIENCE)
            room.now += 2 * GRACE_SECONDS
            give_way()
            room.log.append("went on")
        finally:
            is_unwound.set()

    asked = room.ask("job", job, Length.JOB)
    room.leaving = {"job"}
    assert asked.exception(PATIENCE)
    has_left.set()
    assert is_unwound.wait(PATIENCE) and room.ask("next").result(PATIENCE) == "next"
    assert room.log == ["next"]


def test_every_follower_hears_of_a_failure_and_it_is_not_kept(room):
    def fail():
        raise InputError("too long")

    with room.busy():
        asked = [room.ask("text", fail) for _ in range(3)]
    assert [str(each.exception(PATIENCE)) for each in asked] == ["too long"] * 3
    assert room.ask("text").result(PATIENCE) == "text"


def test_work_that_asks_for_more_work_does_not_wait_for_itself(room):
    assert room.queue.do("outer", lambda: room.queue.do("inner", lambda: 7)) == 7
