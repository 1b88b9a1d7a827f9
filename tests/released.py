"""What the tests of released behaviour share. Never edit a sample in `stored/`: add a folder for each release.

`release_1.0.0/` and `format_1/` were made by commit 8b91cc6, and `release_73be05c/` holds what that commit added. Its
`api_*` snippets call the documented names that no page prints. Every number comes from the release's own code.
"""

import json
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

STORED = Path(__file__).parent / "stored"

# Training an RNN or unscaled attention magnifies rounding, so the release's own curves differ by up to 14% between
# processors. The rest of these two contests is held to the usual tolerance by `steady_training.json`.
CHAOTIC = ("training_2", "training_3", "/training?topic=scaling", "/training?topic=distance")


def read_json(path):
    return json.loads(path.read_text(encoding="utf-8"))


def fingerprint(array):
    """The mean, and the same weighted by position, so that moved numbers show too."""
    values = np.nan_to_num(np.asarray(array, float), posinf=0, neginf=0).ravel()
    return [float(values.mean()), float(values @ np.linspace(0, 1, len(values)) / len(values))]


def close_to(numbers, sample=""):
    return pytest.approx(numbers, rel=0.2 if any(name in sample for name in CHAOTIC) else 1e-3, abs=2e-5)


def projections(array):
    """Its size, and its products with four fixed random directions. Any number that changes or moves shows in them.

    Text counts by its checksum. NumPy never changes the draws of `RandomState`.
    """
    cells = np.asarray(array).ravel()
    try:
        values = np.nan_to_num(cells.astype(float), posinf=0, neginf=0)
    except (TypeError, ValueError):
        values = np.array([zlib.crc32(str(cell).encode()) / 2**32 for cell in cells])
    directions = np.random.RandomState(0).standard_normal((4, len(values)))
    return [len(values), *(directions @ values / np.sqrt(max(len(values), 1))).tolist()]


def assert_projects_to(stored, array, name):
    """Each product is about as large as a typical entry, so the largest sets the tolerance of all."""
    (size, *found), (stored_size, *wanted) = projections(array), stored
    assert size == stored_size, name
    assert found == pytest.approx(wanted, abs=1e-3 * max(map(abs, wanted)) + 2e-5), name


def parts_of(result, name="result"):
    """Every array in a result, by a name such as `result/effect`. A result may be a table, or a dict of results."""
    if isinstance(result, pd.DataFrame):
        result = dict(result.sort_index().items())
    if not isinstance(result, dict):
        return {name: result}
    return {path: part for key, each in result.items() for path, part in parts_of(each, f"{name}/{key}").items()}
