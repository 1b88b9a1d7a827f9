"""How much slower than an idle server a queue is for jobs just now."""

import math

_MEMORY_SECONDS = 20.0  # what happened this long ago counts for about a third
_MEETINGS_OF_A_CROWD = 4  # one visitor who leaves a page in a hurry causes one or two
_CROWDED_SHARE, _MOST_SHARE = 0.3, 0.9
_MOST_PACE = 4.0
_TELLING_STEP_SECONDS = 0.1  # a shorter step is mostly overhead


class _FadingSum:
    def __init__(self) -> None:
        self._sum, self._added_at = 0.0, -math.inf

    def at(self, now: float) -> float:
        return self._sum * math.exp((self._added_at - now) / _MEMORY_SECONDS)

    def add(self, amount: float, now: float) -> None:
        self._sum, self._added_at = self.at(now) + amount, now


class Crowding:
    """A lone visitor also fills the queue with short work, but never while waiting for a job. So that is no crowd."""

    def __init__(self) -> None:
        self._short_seconds, self._meetings, self._pace = _FadingSum(), _FadingSum(), 1.0

    def note_meeting(self, now: float) -> None:
        """New work has found other work in the queue."""
        self._meetings.add(1, now)

    def note_short_work(self, seconds: float, now: float) -> None:
        self._short_seconds.add(seconds, now)

    def note_step(self, seconds: float, expected: float) -> None:
        """A job's steps slow down while other visitors' pages are drawn on the same cores."""
        if expected > _TELLING_STEP_SECONDS:
            self._pace += 0.1 * (min(max(seconds / expected, 1), _MOST_PACE) - self._pace)

    def is_crowded(self, now: float) -> bool:
        return self.is_shared(now) and self._share(now) > _CROWDED_SHARE

    def slowing(self, now: float) -> float:
        """A job gets only the time that short work leaves."""
        return self._pace / (1 - self._share(now)) if self.is_shared(now) else 1.0

    def is_shared(self, now: float) -> bool:
        return self._meetings.at(now) > _MEETINGS_OF_A_CROWD

    def _share(self, now: float) -> float:
        return min(self._short_seconds.at(now) / _MEMORY_SECONDS, _MOST_SHARE)
