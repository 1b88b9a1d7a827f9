import json

import numpy as np
import pandas as pd
import pytest

from attention_core.figures.charts import files
from attention_core.figures.curves import Curves, Line, Ruler, lines_of


@pytest.mark.parametrize("log", [False, True])
def test_an_axis_holds_all_its_numbers_and_has_ticks(log):
    random = np.random.default_rng(0)
    for _ in range(300):
        values = random.standard_normal(random.integers(1, 5)) * 10.0 ** random.integers(-12, 12)
        values = np.abs(values) if log else values
        (low, high), ticks = Ruler("", log).fitted([values], is_padded=True)
        assert low <= values.min() <= values.max() <= high and low < high
        assert 2 <= len(ticks) <= 8


def test_what_a_log_axis_cannot_hold_is_a_gap():
    line = Line("loss", [1, 2, 3, 4], [1, 0, np.inf, 10])
    data = Curves("id", "Loss", "", Ruler("step"), Ruler("loss", log=True), [line]).described()
    assert json.loads(json.dumps(data, allow_nan=False))["lines"][0]["y"] == [1, None, None, 10]


def test_the_export_has_the_names_and_the_ticks_of_the_view():
    frame = pd.DataFrame({"n": [1, 8, 1, 8], "y": [0.2, 0.4, 0.6, 1], "who": ["one", "one", "two", "two"]})
    lines = lines_of(frame.assign(low=0.1, high=1.0, theory=0.5), "n", "y", "who")
    figure = Curves("id", "Share", "", Ruler("n", True, (1, 8)), Ruler("right", percent=True), lines, marker=8)
    drawn = files.render(figure.chart(), "svg").decode()
    assert all(f">{text}<" in drawn for text in ("Share", "one", "two", "8", "100%"))
