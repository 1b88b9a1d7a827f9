"""How much slower than an idle server a queue is for jobs just now."""

import math

_MEMORY_SECONDS = 20.0  # what happened this long ago counts for about a third
_CROWDED_SHARE, _MOST_SHARE = 0.3, 0.9
_MOST_PACE = 4.0


class Crowding:
    """A lone visitor also fills the queue with short work, but never while waiting for a job. So that is no crowd."""

    def __init__(self) -> None:
        self._short_seconds, self._noted_at, self._shared_at = 0.0, 0.0, -math.inf
        self._pace = 1.0

    def note_sharing(self, now: float) -> None:
        """Two pieces of work are wanted at once."""
        self._shared_at = now

    def note_short_work(self, seconds: float, now: float) -> None:
        self._short_seconds, self._noted_at = self._faded(now) + seconds, now

    def note_step(self, seconds: float, expected: float) -> None:
        """A job's steps slow down while other visitors' pages are drawn on the same cores."""
        self._pace += 0.1 * (min(max(seconds / expected, 1), _MOST_PACE) - self._pace)

    def is_crowded(self, now: float) -> bool:
        return self._is_shared(now) and self._share(now) > _CROWDED_SHARE

    def slowing(self, now: float) -> float:
        """A job gets only the time that short work leaves."""
        return self._pace / (1 - self._share(now)) if self._is_shared(now) else 1.0

    def _is_shared(self, now: float) -> bool:
        return now - self._shared_at < _MEMORY_SECONDS

    def _share(self, now: float) -> float:
        return min(self._faded(now) / _MEMORY_SECONDS, _MOST_SHARE)

    def _faded(self, now: float) -> float:
        return self._short_seconds * math.exp((self._noted_at - now) / _MEMORY_SECONDS)
