"""The models that a server holds for all its visitors, within a memory budget.

A model is only ever used, loaded or evicted during a turn in the work queue. So visitors who want the same model
share one load. A model in use is never evicted, even while its work has given way.

A class uses more models than fit, and building one takes seconds. So an evicted model first *rests*: it stays built,
and gives back its weights' memory, which is mapped from a file. It is dropped only if that is not enough.
"""

from __future__ import annotations

import math
import os
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import copy_context
from typing import TYPE_CHECKING, TypeVar

from attention_core import jobs
from attention_core.errors import DeviceFullError, InputError, refusing_when_full, require_pytorch
from attention_core.models.card import Card
from attention_core.models.catalogue import CATALOGUE, title_of
from attention_core.phrases import phrase
from attention_core.server import memory, weights
from attention_core.server.downloads import Downloads, Report
from attention_core.server.queue import WorkQueue, running
from attention_core.settings import MB, settings

if TYPE_CHECKING:
    from attention_core.models.checkpoints.checkpoint import Checkpoint
    from attention_core.models.model import Model

T = TypeVar("T")

_MAX_CARDS = 200
_MAX_RESTING = 4  # as many as the pages open with; each still holds its tokenizer


class ModelPool:
    def __init__(
        self,
        budget: int,
        queue: WorkQueue,
        ceiling: float = math.inf,
        slack: int = 0,
        drop_runs: Callable[[], bool] = lambda: False,
    ) -> None:
        """`budget` is the bytes for models, unless a GPU's memory sets that.

        Above `ceiling` bytes for the whole server, idle models go too. A resting one holds little and takes a second to
        build again, so it stays until the server is `slack` bytes above that. Runs take one pass to make
        again, so `drop_runs` is tried first.
        """
        memory.share_one_heap()
        _share_the_cores()
        self._budget, self._queue, self._ceiling, self._slack = budget, queue, ceiling, slack
        self._drop_runs = drop_runs
        self._loaded: OrderedDict[str, tuple[Model, int]] = OrderedDict()  # least recently used first
        self._resting: OrderedDict[str, tuple[Model, int]] = OrderedDict()
        self._in_use: Counter[str] = Counter()
        self.unread: dict[str, int] = {}  # bytes of each loaded model that have yet to take memory
        self._downloads = Downloads()
        self.cards: dict[str, Card] = {}
        self.has_been_asked = False
        self.promised = {"export": 0, "page": 0}  # bytes, for work outside this queue

    @property
    def set_aside(self) -> int:
        return sum(self.promised.values())

    @property
    def loaded(self) -> list[str]:
        return list(self._loaded)

    def is_built(self, name: str) -> bool:
        return name in self._loaded or name in self._resting

    def fetch(self, name: str, report: Report) -> Checkpoint:
        """Call this before the turn, so that nobody waits behind a download."""
        require_pytorch()
        self.has_been_asked = True
        if settings().device != "cpu":
            return self._fetch_for_gpu(name, report)
        if name in CATALOGUE:
            self._require_room(name, CATALOGUE[name].megabytes * MB)  # before PyTorch is imported to size it
        checkpoint = self._downloads.checkpoint(name, report)
        self._require_room(name, checkpoint.nbytes)
        return checkpoint

    def use(self, checkpoint: Checkpoint, work: Callable[[Model], T]) -> T:
        """Call this during a turn. `work` must not keep the model."""
        name = checkpoint.name
        while name not in self._loaded and not self._make_room_for(checkpoint):
            self._queue.step_aside()
        if name not in self._loaded:
            self.unread[name] = checkpoint.nbytes if settings().device == "cpu" else 0
        if name in self._resting:
            self._loaded[name] = self._resting.pop(name)
        elif name not in self._loaded:
            try:
                self._load(checkpoint)
            except DeviceFullError:  # other programs use it too
                if not self._evict_every_idle():
                    raise
                self._load(checkpoint)
        self._loaded.move_to_end(name)
        self._in_use[name] += 1
        try:
            self.make_room(self.unread[name])
            with refusing_when_full(), self._reading(name), jobs.giving_way(self._pause_of(name)):
                return work(self._loaded[name][0])
        except DeviceFullError:
            self._evict_every_idle()  # so that the next try has all the room
            raise
        finally:
            self._in_use[name] -= 1

    def make_room(self, nbytes: int, keep: int = 0, sparing: str = "") -> bool:
        """Call this during a turn. Evicts idle models until so many more bytes fit, and says whether they do."""
        while memory.holds_more_than(most := self._ceiling - self.set_aside - nbytes):
            if self._forget_readings() or (len(self._loaded) > keep and self._evict_oldest()):
                continue
            if memory.held_bytes() <= most + self._slack:
                break
            if not (self._drop_runs() or self._drop_resting(sparing)):
                return False
        return True

    @contextmanager
    def _reading(self, name: str) -> Iterator[None]:
        """Work that only tokenises reads no weights. Their room must not then be given to another model."""
        before = memory.held_by(os.getpid())
        yield
        self.unread[name] -= min(max(memory.held_by(os.getpid()) - before, 0), self.unread[name])

    def _pause_of(self, name: str) -> Callable[[], None]:
        """Work that goes first may bring in a model, which must leave again if this one's weights need the room."""
        outside = copy_context()

        def pause() -> None:
            outside.run(jobs.give_way)
            while len(self._loaded) > 1 and memory.holds_more_than(self._ceiling - self.unread[name]):
                if not self._evict_oldest():
                    break

        return pause

    def _fetch_for_gpu(self, name: str, report: Report) -> Checkpoint:
        checkpoint = self._downloads.checkpoint(name, report)
        from attention_core.models import devices  # PyTorch has been imported by now

        gpu = devices.named(settings().device)
        self._budget = devices.models_bytes(gpu)
        devices.require_room(gpu, title_of(name), checkpoint.nbytes, self._budget)
        return checkpoint

    def _forget_readings(self) -> bool:
        """The KV caches of prompts that were read earlier. Those of a resting model are still held too."""
        if not (self._loaded or self._resting):
            return False
        from attention_core.models.hooks.caching import readings

        return readings.forget_earlier()

    def _require_room(self, name: str, nbytes: int) -> None:
        if nbytes > self._budget:
            raise InputError(
                phrase(
                    "{model} needs at least {needed:.0f} MB, and this server's memory budget leaves "
                    "{room:.0f} MB for models. Choose a smaller one, or on a machine with more memory "
                    "raise ATTENTION_LAB_MEMORY_MB. The labs need no model.",
                    model=title_of(name),
                    needed=nbytes / MB,
                    room=self._budget / MB,
                )
            )

    def _make_room_for(self, checkpoint: Checkpoint) -> bool:
        """Evict first, so that the old and the new never overlap. False while a model in use is in the way."""
        while sum(size for _, size in self._loaded.values()) + checkpoint.nbytes > self._budget:
            if not self._evict_oldest():
                return False
        # Weights are mapped from disk and count only once they are read, so they are allowed for in advance.
        # Those of half precision are held in both forms while they are converted.
        is_half = "16" in str(getattr(checkpoint.config, "dtype", "")) and checkpoint.name not in self._resting
        needed = checkpoint.nbytes * (3 if is_half else 2) // 2
        if self.make_room(needed, sparing=checkpoint.name):
            return True
        if not self._loaded:
            jobs.has_memory_for(needed)  # which drops results that can be made again
        return not self._loaded

    def _load(self, checkpoint: Checkpoint) -> None:
        from attention_core.models import loading

        ticket = running.get()
        assert ticket is not None
        ticket.doing = phrase("Loading {model}…", model=title_of(checkpoint.name))
        try:
            with self._reading(checkpoint.name):
                model = loading.build(checkpoint)
        except InputError:
            self._downloads.forget(checkpoint.name)  # its files are checked again next time
            raise
        finally:
            ticket.doing = ""
        if checkpoint.is_narrow:  # most of its file has been copied to float32, and will not be read again
            weights.give_back(model)
        self._loaded[checkpoint.name] = (model, checkpoint.nbytes)
        self.cards[checkpoint.name] = model.card
        if len(self.cards) > _MAX_CARDS:
            del self.cards[next(iter(self.cards))]

    def _evict_oldest(self) -> bool:
        idle = next((name for name in self._loaded if not self._in_use[name]), None)
        if idle is None:
            return False
        self._resting[idle] = self._loaded.pop(idle)
        self.unread.pop(idle, None)
        if not (weights.give_back(self._resting[idle][0]) or weights.move_to_disk(self._resting[idle][0])):
            del self._resting[idle]
            memory.release_memory()
        elif len(self._resting) > _MAX_RESTING:
            self._drop_resting()
        return True

    def _evict_every_idle(self) -> bool:
        count = len(self._loaded)
        while self._evict_oldest():
            pass
        return len(self._loaded) < count

    def _drop_resting(self, sparing: str = "") -> bool:
        oldest = next((name for name in self._resting if name != sparing), None)
        if oldest is not None:
            del self._resting[oldest]
            memory.release_memory()
        return oldest is not None


def _share_the_cores() -> None:
    """Call this before PyTorch is imported.

    Its threads wait for one another by spinning. While a page is being drawn, two of them share a core, and each
    spins through the other's turn: a pass of BERT on 2 cores then takes 2 s in place of 0.2.
    """
    from loky import cpu_count

    if (allowed := cpu_count()) < (os.cpu_count() or 1):  # PyTorch counts the host's cores, not a container's quota
        os.environ.setdefault("OMP_NUM_THREADS", str(allowed))
    if "OMP_WAIT_POLICY" not in os.environ:
        os.environ["OMP_WAIT_POLICY"] = "PASSIVE"
        os.environ.setdefault("GOMP_SPINCOUNT", "3000")  # on Linux, a moment's spin still catches the next step
