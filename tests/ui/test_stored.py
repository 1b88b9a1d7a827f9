"""Links and files that releases have made. Never edit the samples: add a folder for each new format."""

from urllib.parse import parse_qsl, urlsplit

import pytest

from attention_core.io import links
from attention_core.io.saved_state import read_saved_state
from attention_core.ui.visit import state
from attention_core.ui.visit.session import Visit
from tests.released import STORED, close_to, fingerprint, read_json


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


@pytest.mark.parametrize(("folder", "source", "stored"), SAMPLES)
def test_a_stored_link_or_file_opens_whole(visit, folder, source, stored):
    app, values = opened(visit, folder, source)
    assert stored and not app.error and not app.warning
    assert values.items() <= app.session_state["visit"].current.shown.items()
    for name, numbers in stored.items():
        assert fingerprint(numbers_of(app.session_state["exports"], name)) == close_to(numbers, source), name
