import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal

import attention_core as ac
from attention_core import InputError, figures, models
from attention_core.figures.papers import as_grid
from attention_core.io.fasta import read_records
from attention_core.models.given import run_of_weights

WEIGHTS = ac.softmax(np.random.default_rng(0).normal(size=(12, 3, 4, 4))).astype(np.float32)
TOKENS = ["[CLS]", "the", "</script>", "the"]


def npz(*layers, **arrays):
    file = io.BytesIO()
    np.savez_compressed(file, *layers, **arrays)
    return file.getvalue()


@pytest.mark.parametrize(
    ("given", "shape"),
    [
        (WEIGHTS, (12, 3)),
        (WEIGHTS[0], (1, 3)),
        (WEIGHTS[0, 0].tolist(), (1, 1)),
        (torch.tensor(WEIGHTS, requires_grad=True).bfloat16(), (12, 3)),
        (tuple(torch.tensor(WEIGHTS)[:, None]), (12, 3)),
    ],
)
def test_any_array_of_weights_can_be_viewed(given, shape):
    run = run_of_weights(given, TOKENS)
    assert run.card.shape() == shape and run.labels == TOKENS and not run.notes
    assert_allclose(run.weights(shape[0] - 1, shape[1] - 1), WEIGHTS[shape[0] - 1, shape[1] - 1], atol=4e-3)
    assert ac.view(given, TOKENS).to_html().count(b"\\u003c/script>") > 0


def test_statistics_are_those_of_a_loaded_model(minilm):
    own = minilm.run("The cat sat on the mat. " * 8)
    weights = [[own.weights(layer, head) for head in range(12)] for layer in range(2)]
    run = run_of_weights(weights, own.labels)
    assert_allclose(run.statistics(), own.statistics().head(24), atol=1e-4)
    assert_allclose(run.stack().thumbnails, own.stack().thumbnails[:2], atol=1e-5)


def test_rows_that_do_not_sum_to_one_are_shown_as_they_are():
    with pytest.warns(UserWarning, match="4 rows of 4 do not sum to 1"):
        assert b"do not sum to 1" in ac.view(2 * WEIGHTS[0, 0]).to_html()
    assert_array_equal(run_of_weights(2 * WEIGHTS).weights(1, 2), 2 * WEIGHTS[1, 2])


@pytest.mark.parametrize(
    ("given", "message"),
    [((), "eager"), (WEIGHTS[..., :3, :3], "4 labels for 3"), ([[1], [1, 2]], "differ"), (np.ones(4), "shaped")],
)
def test_what_is_not_weights_is_refused(given, message):
    with pytest.raises(InputError, match=message):
        ac.view(given, TOKENS)


def test_a_view_needs_no_pytorch():
    code = (
        "import sys, attention_core as ac; assert not {'pandas', 'regex', 'PIL'} & set(sys.modules);"
        "ac.view([[1.0]], ['a']).to_html(); assert not {'torch', 'transformers', 'streamlit'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    "data", [npz(hidden=WEIGHTS - 1, attention=WEIGHTS, tokens=TOKENS), npz(*WEIGHTS[:, None], words=TOKENS)], ids=len
)
def test_an_npz_opens_on_its_weights(data):
    run = models.read_weights("mine.npz", data)
    assert run.labels == TOKENS and not run.notes
    assert_array_equal(run.weights(10, 2), WEIGHTS[10, 2])


def test_a_pickle_is_never_opened_and_a_bad_file_says_why(configure):
    pickled = np.array(TOKENS, object)
    assert "not opened: tokens" in models.read_weights("a.npz", npz(weights=WEIGHTS, tokens=pickled)).notes[0]
    configure(upload_mb=1, max_tokens=8)
    for data, message in [
        (npz(weights=WEIGHTS.astype(object)), "pickles"),
        (npz(tokens=TOKENS), "no matrix"),
        (npz(weights=WEIGHTS)[:-30], "damaged"),
        (npz(weights=np.eye(9)), "limit is 8"),
        (npz(weights=np.zeros((1000, 1000))), "expands to 8 MB"),
    ]:
        with pytest.raises(InputError, match=message):
            models.read_weights("a.npz", data)


def test_a_trace_and_a_table_of_heads_are_saved(tmp_path):
    figures.save(ac.attend(*[[[1, 0], [0, 1], [1, 1]]] * 3), tmp_path / "a.svg", tokens=["the", "cat", "sat"])
    assert all(text in (tmp_path / "a.svg").read_text(encoding="utf-8") for text in (">cat<", ".50"))
    table = pd.DataFrame({"layer": [1, 0, 0], "head": [0, 1, None], "spread": 0.0, "effect": [-1.5, 0.25, 9]})
    assert_array_equal(as_grid(table, None, "").values.numbers, [np.nan, 0.25, -1.5, np.nan])
    figures.save(table, tmp_path / "b.svg")
    assert ">−1.5<" in (tmp_path / "b.svg").read_text(encoding="utf-8")
    with pytest.raises(InputError, match="one row for a head"):
        figures.save(pd.concat([table, table]), tmp_path / "c.svg")


def test_a_fasta_file_gives_each_record():
    assert read_records("; a note\r\n>a\r\nMK\r\nTA\r\n\r\n>b\r\nGG*\r\n".encode("utf-16")) == [">a\nMK\nTA", ">b\nGG*"]
    assert read_records(b"MKTA\n") == ["MKTA"]
