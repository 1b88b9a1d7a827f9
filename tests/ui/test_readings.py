import numpy as np
import pytest

import attention_core as ac
from attention_core.experiments import arithmetic, projection
from attention_core.experiments.presets import Projection
from attention_core.text.maps import map_of_trace
from attention_core.ui.widgets import readings


@pytest.mark.parametrize(
    ("scores", "allowed", "ending"),
    [
        ([0, 0, 0, 0], None, "equally to all 4 keys: 0.250 each."),
        ([0, 0, 0, 0], [1, 1, 1, 0], "equally to all 3 keys that it may look at: 0.333 each."),
        ([1, 0, 1, 0], None, "to both “a” and “c”."),
        ([1, 0, 1, 1], None, "equally to “a”, “c” and “d”."),
        ([1, 1, 1, 1, 0], None, "equally to 4 keys, among them “a” and “b”."),
        ([1, 0, 0, 0], None, "“a” (0.475), then 3 keys equally (0.175 each)."),
        ([20, 0], None, "“a” (1.000), then “b” (2.06e−9)."),
        ([1, 2], [0, 0], "are all zero."),
    ],
)
def test_the_sentence_is_true_of_ties_and_tiny_weights(scores, allowed, ending):
    keys = np.array(scores, float)[:, None]
    trace = ac.attend([[1]], keys, keys, allowed and np.array([allowed], bool))
    assert readings.of_row(map_of_trace(trace, ["q"], list("abcde"[: len(keys)])), 0).endswith(ending)


def test_terms_that_cancel_read_zero_and_small_numbers_do_not():
    trace = ac.attend([[2, 2, 2]], [[0.1, 0.2, -0.3], [1e-17, 0, 0]], [[1], [1]])
    assert trace.scores[0, 0] != 0
    assert str(arithmetic.explain(trace, "score", 0, 0)[0]).endswith("(−0.3) = 0")
    assert str(arithmetic.explain(trace, "score", 0, 1)[0]).endswith("≈ 2.00e−17")
    matrix = np.array([[0.1], [0.2], [-0.3]])
    assert projection.trace_of(Projection(("a",), np.full((1, 3), 2.0), matrix, matrix, matrix)).q == 0
