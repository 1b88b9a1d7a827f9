"""Where a lesson comes from: the app, a link or file, or the visitor's own draft."""

from dataclasses import dataclass

from cachetools.func import lru_cache

from attention_core.io.lesson_files import unpack
from attention_core.io.lessons import UNTITLED, Lesson
from attention_core.lazy import cached_property
from attention_core.phrases import said, say
from attention_core.ui.shell.lessons.built_in import BUILT_IN, TOUR, BuiltIn
from attention_core.ui.visit import address, record
from attention_core.ui.visit.sitemap import PAGES

LESSONS_PAGE = "lessons"
STOPPING_PAGES = frozenset({"", *PAGES}) - {LESSONS_PAGE}


@dataclass(frozen=True)
class Source:
    value: str  # of `lesson` in an address: the name of a built-in one, or the packed lesson itself
    lesson: Lesson
    preview_seed: int | None = None  # its author is trying it as the student with this seed, and nothing is recorded

    @property
    def built_in(self) -> BuiltIn | None:
        return BUILT_IN.get(self.value)

    @property
    def is_preview(self) -> bool:
        return self.preview_seed is not None

    @property
    def is_strangers(self) -> bool:
        return not (self.built_in or self.is_preview)

    @property
    def title(self) -> str:
        return said(self.lesson.title or UNTITLED)

    @property
    def question_count(self) -> int:
        return sum(stop.asked is not None for stop in self.lesson.stops)

    @cached_property
    def stop_names(self) -> list[str]:
        """The values of `tour` in an address."""
        return list(self.built_in.stops) if self.built_in else [str(i + 1) for i in range(len(self.lesson.stops))]

    def stop_title(self, index: int) -> str:
        stop = self.lesson.stops[index]
        return said(stop.title) or page_title(stop.page)

    def resume_at(self) -> int | None:
        """The stop at which this visitor left it."""
        name = record.read(self._bookmark)
        return self.stop_names.index(name) if name in self.stop_names and not self.is_preview else None

    def note_stop(self, index: int | None) -> None:
        if not self.is_preview:
            record.write(self._bookmark, "" if index is None else self.stop_names[index])

    def work_at(self, index: int) -> str:
        """The name in the record of what the visitor changed at a stop."""
        return f"work.{self._bookmark}.{self.stop_names[index]}"

    @property
    def _bookmark(self) -> str:
        if self.built_in is TOUR:
            return "stop"
        return f"stop.{self.value if self.built_in else address.digest(self.value.encode())}"


def find(value: str) -> Source:
    """Raises InputError if it is damaged."""
    if ours := BUILT_IN.get(value):
        return Source(value, Lesson(ours.title, tuple(ours.stops.values())))
    return Source(value, unpacked(value))


@lru_cache(maxsize=8)
def unpacked(packed: str) -> Lesson:
    """A whole class has the same link, and every rerun needs its lesson."""
    return unpack(packed, STOPPING_PAGES)


def page_title(page: str) -> str:
    return said(PAGES[page].title) if page else say("Home")
