import json

import pytest

from attention_core.io import formats, links
from attention_core.io.saved_state import read_saved_state


@pytest.fixture
def two_later_formats(monkeypatch):
    def rename(page, values):
        return {"title" if (page, name) == ("masks", "text") else name: text for name, text in values.items()}

    monkeypatch.setattr(formats, "MIGRATIONS", [rename, lambda page, values: values | {"title": values["title"] + "!"}])
    monkeypatch.setattr(formats, "FORMAT", 3)


@pytest.mark.parametrize(
    "given",
    [{"text": "a"}, {"text": "a", "format": "1"}, {"title": "a", "format": "2"}, {"title": "a!", "format": "3"}],
)
def test_a_link_takes_every_step_after_its_own_format(two_later_formats, given):
    assert links.from_query(given, "masks").values == {"title": "a!"}


def test_a_file_takes_the_same_steps(two_later_formats):
    file = {"app": "attention-lab", "format": 1, "page": "masks", "values": {"text": "a"}}
    assert read_saved_state(json.dumps(file).encode()).values == {"title": "a!"}
