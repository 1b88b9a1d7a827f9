"""Links and files that releases have made. Never edit the samples: add a folder for each new format."""

import json
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pytest

from attention_core.io import links
from attention_core.io.experiments import read_experiment
from attention_core.ui import state

STORED = Path(__file__).parents[1] / "stored"
SAMPLES = [
    pytest.param(index.parent, source, shown, id=f"{index.parent.name}-{number}")
    for index in sorted(STORED.glob("*/shown.json"))
    for number, (source, shown) in enumerate(json.loads(index.read_text(encoding="utf-8")).items())
]


def fingerprint(array):
    """The mean, and the same weighted by position, so that moved numbers show too."""
    values = np.nan_to_num(np.asarray(array, float), posinf=0, neginf=0).ravel()
    return [float(values.mean()), float(values @ np.linspace(0, 1, len(values)) / len(values))]


def opened(visit, folder, source):
    """The app after opening a link or a file, and the values that it held."""
    if source.endswith(".json"):
        experiment = read_experiment((folder / source).read_bytes())
        return visit(experiment.page, visit=state._Visit(incoming=experiment)), experiment.values
    query = dict(parse_qsl(urlsplit(source).query, keep_blank_values=True))
    return visit(urlsplit(source).path.strip("/"), query), links.from_query(query).values


@pytest.mark.parametrize(("folder", "source", "shown"), SAMPLES)
def test_a_stored_link_or_file_opens_whole(visit, folder, source, shown):
    app, values = opened(visit, folder, source)
    assert not app.error and not app.warning
    assert values.items() <= app.session_state["visit"].current.shown.items()
    for title, numbers in shown.items():
        assert fingerprint(app.session_state["exports"].arrays[title]) == pytest.approx(numbers, rel=1e-3, abs=2e-5)
