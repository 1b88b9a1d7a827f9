"""What the tests of released behaviour share. Never edit a sample in `stored/`: add a folder for each release."""

import json
from pathlib import Path

import numpy as np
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
