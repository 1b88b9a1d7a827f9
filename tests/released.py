"""What the tests of released behaviour share. Never edit a sample in `stored/`: add a folder for each release."""

import json
from pathlib import Path

import numpy as np
import pytest

STORED = Path(__file__).parent / "stored"


def read_json(path):
    return json.loads(path.read_text(encoding="utf-8"))


def fingerprint(array):
    """The mean, and the same weighted by position, so that moved numbers show too."""
    values = np.nan_to_num(np.asarray(array, float), posinf=0, neginf=0).ravel()
    return [float(values.mean()), float(values @ np.linspace(0, 1, len(values)) / len(values))]


def close_to(numbers):
    return pytest.approx(numbers, rel=1e-3, abs=2e-5)
