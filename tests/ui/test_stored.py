"""Links, files, lessons and records that releases have made. Never edit the samples: add a folder for each release."""

import re
from urllib.parse import parse_qsl, urlsplit

import pytest

from attention_core.io import links
from attention_core.io.lesson_files import read_lesson, unpack
from attention_core.io.saved_state import read_saved_state
from attention_core.ui.shell.lessons import answers, sources
from attention_core.ui.visit import state
from attention_core.ui.visit.session import Visit
from tests.released import STORED, assert_projects_to, close_to, fingerprint, read_json

RELEASE = STORED / "release_73be05c"


def page_of(folder, source):
    return read_json(folder / source)["page"] if source.endswith(".json") else urlsplit(source).path.strip("/")


def samples(folder):
    """Numbers by the id of their figure, or by `id/column` for a table. The oldest were stored by title."""
    found = read_json(folder / "numbers.json")
    if (folder / "shown.json").exists():
        ids = read_json(folder / "titles.json")
        for source, shown in read_json(folder / "shown.json").items():
            by_id = {ids[page_of(folder, source)][title]: numbers for title, numbers in shown.items()}
            found[source] = found.get(source, {}) | by_id
    return found


LINKS = [
    pytest.param(index.parent, link, stored, id=f"{index.parent.name}-{page_of(index.parent, link)}-{number}")
    for index in sorted(STORED.glob("release_*/links.json"))
    for number, (link, stored) in enumerate(read_json(index).items())
]
SAMPLES = [
    pytest.param(folder, source, stored, id=f"{folder.name}-{page_of(folder, source)}-{number}")
    for folder in sorted(STORED.glob("format_*"))
    for number, (source, stored) in enumerate(samples(folder).items())
]


def opened(visit, folder, source):
    """The app after opening a link or a file, and the values that it held."""
    if source.endswith(".json"):
        saved = read_saved_state((folder / source).read_bytes())
        session = Visit()
        return visit(saved.page, state.query_for(saved, session), visit=session), saved.values
    query = dict(parse_qsl(urlsplit(source).query, keep_blank_values=True))
    return visit(page_of(folder, source), query), links.from_query(query).values


def numbers_of(exports, name):
    figure, _, column = name.partition("/")
    return exports.tables[figure].make().sort_index()[column] if column else exports.arrays[figure].make()


def opened_whole(visit, folder, source, projected):
    app, values = opened(visit, folder, source)
    assert not app.error and not app.warning
    values.pop("flips", None)  # Masks now holds the same cells as `opened` and `shut`, which its numbers show
    assert values.items() <= app.session_state["visit"].current.shown.items()
    for name, stored in projected.items():
        assert_projects_to(stored, numbers_of(app.session_state["exports"], name), name)
    return app


@pytest.mark.parametrize(("folder", "source", "stored"), SAMPLES)
def test_a_stored_link_or_file_opens_whole(visit, folder, source, stored):
    app = opened_whole(visit, folder, source, read_json(folder / "projections.json").get(source, {}))
    assert stored
    for name, numbers in stored.items():
        assert fingerprint(numbers_of(app.session_state["exports"], name)) == close_to(numbers, source), name


@pytest.mark.parametrize(("folder", "link", "stored"), LINKS)
def test_a_released_link_opens_whole(visit, folder, link, stored):
    opened_whole(visit, folder, link, stored)


def test_links_to_the_stops_of_built_in_lessons_lead_to_the_same_pages():
    for name, pages in read_json(RELEASE / "built_in_lessons.json").items():
        source = sources.find(name)
        now = {name: stop.page for name, stop in zip(source.stop_names, source.lesson.stops, strict=True)}
        assert pages.items() <= now.items()


def test_a_browsers_record_keeps_its_lesson_and_its_answers(visit):
    entries, lesson = read_json(RELEASE / "record.json"), read_lesson((RELEASE / "lesson.json").read_bytes())
    assert unpack(entries["draft"]) == lesson
    for number, verdict in enumerate(["You answered 0.25", "You answered 1/2", "Right."], 1):
        values = {"lesson": entries["draft"], "tour": number}
        app = visit(lesson.stops[number - 1].page, values, visit=Visit(record=entries | {"asked": "1"}))
        assert not app.warning and verdict in [*app.info, *app.success][0].value.replace("\\", "")
    handed_in, now = (RELEASE / "attention-lab-record.md").read_text(encoding="utf-8"), answers.written_out(entries)
    assert [fact for fact in ("花子 Smith", "31415", *re.findall(r"\*\*(.+?)\*\*", handed_in)) if fact not in now] == []


@pytest.mark.parametrize("number", [1, 2])
def test_the_seed_in_a_handed_in_record_still_gives_its_numbers(visit, number):
    handed_in = (RELEASE / "attention-lab-record.md").read_text(encoding="utf-8")
    seed, computed = re.search(r"My seed: (\d+)", handed_in)[1], re.findall(r"The lab computed ([\d.]+),", handed_in)
    packed = read_json(RELEASE / "record.json")["draft"]
    stop = unpack(packed).stops[number - 1]
    app = visit(stop.page, {"lesson": packed, "tour": number}, visit=Visit(record={"asked": "1", "seed": seed}))
    cell = stop.question.cell
    shown = numbers_of(app.session_state["exports"], cell.table)[cell.row, cell.column]
    assert shown == pytest.approx(float(computed[number - 1]), rel=1e-5)
