"""Every page under the question that it answers, and then the lessons. views/web/directory/ draws their sketches."""

from attention_core.phrases import say
from attention_core.ui.shell.lessons import draft
from attention_core.ui.shell.lessons.built_in import BUILT_IN
from attention_core.ui.shell.lessons.sources import LESSONS_PAGE
from attention_core.ui.visit import keeper
from attention_core.ui.visit.sitemap import PAGES, QUESTIONS


def directory() -> None:
    rows = [_row(question, hint, _pages_for(question)) for question, hint in QUESTIONS.items()]
    lessons = [_card(f"{LESSONS_PAGE}?lesson={name}", each.title, each.summary) for name, each in BUILT_IN.items()]
    rows += [
        _row(say("Want a guide?"), say("Lessons lead you through these pages, a stop at a time."), lessons),
        _row(say("Are you teaching?"), say("Nobody needs an account, and nothing is stored on the server."), _tools()),
    ]
    keeper.mount("directory", "pages", {"rows": rows, "is_teacher": draft.has_stops()})


def _pages_for(question: str) -> list[dict[str, str]]:
    return [
        _card(entry.name, entry.title, entry.summary)
        | {"sketch": entry.name, "note": say("Real model") if entry.model else ""}
        for entry in PAGES.values()
        if entry.section == question
    ]


def _tools() -> list[dict[str, str]]:
    return [
        _card(
            f"{LESSONS_PAGE}?lesson={draft.MINE}",
            say("Make a lesson"),
            say("Keep views from any page, add notes and questions, and send one link."),
        ),
        _card(
            f"{LESSONS_PAGE}?marking=1",
            say("Mark homework"),
            say("Drop in your students' records, and get a table of who got what right."),
        ),
        _card("hand_lab?present=1", say("Use a projector"), say("Show any page large, and give the room a QR code.")),
        _card(
            f"{LESSONS_PAGE}?marking=1",
            say("Mark homework"),
            say("Drop in the files that a class handed in, and see who got what right."),
        ),
    ]


def _row(title: str, hint: str, cards: list[dict[str, str]]) -> dict[str, object]:
    return {"title": title, "hint": hint, "cards": cards}


def _card(address: str, title: str, summary: str) -> dict[str, str]:
    return {"address": address, "title": title, "summary": summary}
