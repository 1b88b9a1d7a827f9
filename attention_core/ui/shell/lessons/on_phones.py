"""A lesson's way onto the students' phones: as much of it as one QR code can hold."""

from dataclasses import replace

from attention_core.io.lesson_files import pack
from attention_core.io.lessons import Lesson
from attention_core.phrases import listed, say, sentences
from attention_core.ui.shell import qr
from attention_core.ui.shell.lessons.sources import LESSONS_PAGE, Source
from attention_core.ui.visit import sitemap


def link_to(source: Source, index: int | None) -> tuple[str | None, str]:
    """To a stop, or with None to the lesson's outline; and a sentence that says what it leaves out.

    The notes are on the screen, so they go first. Answers are recorded alike by all these links.
    """
    whole = whole_link(source, index)
    if qr.fits(whole):
        return whole, ""
    brief = _without_notes(source.lesson)
    if qr.fits(link := _link(pack(brief), source, index)):
        return link, say("This code opens every stop and question, but without the notes, which would not fit.")
    if index is not None:
        stop = brief.stops[index]
        link = sitemap.address(stop.page, {"tour": 1, "lesson": pack(replace(brief, stops=(stop,)))})
        if qr.fits(link):
            return link, say("This code opens only this stop, because the lesson is long. Scan again at the next.")
    return whole, ""


def whole_link(source: Source, index: int | None) -> str | None:
    return _link(source.value, source, index)


def advice(source: Source) -> tuple[str, bool]:
    """For the author, beforehand: what a code will carry, and whether that is every stop."""
    count = len(source.lesson.stops)
    longest = max(range(count), key=lambda index: len(source.lesson.stops[index].page) + len(str(index + 1)))
    if qr.fits(whole_link(source, longest)):
        return say("While you present, “QR code” puts the whole lesson on your students' phones."), True
    if qr.fits(_link(pack(_without_notes(source.lesson)), source, longest)):
        words = say(
            "While you present, “QR code” puts every stop and question on your students' phones, but not the notes, "
            "which do not fit. For the notes too, send them the link."
        )
        return words, True
    lacking = [str(index + 1) for index in range(count) if not qr.fits(link_to(source, index)[0])]
    words = sentences(
        say("This lesson is too long for one QR code, so students must scan a new one at each stop."),
        say("These stops fit no code at all: {stops}.", stops=listed(lacking)) if lacking else "",
        say("Send them the link or the file before the class, or split the lesson in two."),
    )
    return words, False


def _link(value: str, source: Source, index: int | None) -> str | None:
    if index is None:
        return sitemap.address(LESSONS_PAGE, {"lesson": value})
    return sitemap.address(source.lesson.stops[index].page, {"tour": source.stop_names[index], "lesson": value})


def _without_notes(lesson: Lesson) -> Lesson:
    return replace(lesson, stops=tuple(replace(stop, note="") for stop in lesson.stops))
