"""Links, experiment files and tables, apart from the pages that use them."""

import csv
import io
import json
import random
from urllib.parse import quote, urlencode

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from attention_core import InputError
from attention_core.io import links, tables
from attention_core.io.saved_state import SavedState, Upload, read_saved_state, write_saved_state
from attention_core.text.maps import matrix_frame


@given(st.lists(st.lists(st.text(), min_size=1), min_size=1))
def test_any_grid_of_text_survives_a_link(rows):
    assert links.split_grid(links.join_grid(rows)) == rows


def test_a_long_state_is_packed_and_a_huge_one_is_not_linked():
    values = {"text": "猫 & <b> " * 2000, "layer": "3"}
    query = links.to_query(values)
    assert list(query) == ["packed"] and links.from_query(query) == links.Link(values, is_handwritten=True)
    assert "damaged or cut short" in links.from_query({"packed": query["packed"][:40]}).notes[0]
    assert links.to_query({"text": random.Random(0).randbytes(9000).hex()}) is None


@pytest.mark.parametrize(("length", "name"), [(450, "text"), (770, "packed")])
def test_a_link_still_fits_when_a_redirect_encodes_it_again(length, name):
    text = "".join(map(chr, random.Random(0).choices(range(0x4E00, 0x9000), k=length)))
    query = links.to_query({"text": text})
    assert list(query) == [name] and len(quote(urlencode(query))) <= 7000


def test_a_link_from_a_newer_version_is_refused():
    link = links.from_query({"layer": "3", "format": "2"})
    assert not link.values and "newer" in link.notes[0]


@given(st.dictionaries(st.text(), st.text()), st.binary(), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_an_experiment_survives_a_file(values, data, encoding):
    experiment = SavedState("masks", values, {"image": Upload("猫.png", data)})
    assert read_saved_state(write_saved_state(experiment).decode().encode(encoding)) == experiment


def saved(**changes):
    return json.dumps(json.loads(write_saved_state(SavedState("masks", {"seed": "1"}))) | changes).encode()


def test_damaged_parts_of_a_file_are_named_and_the_rest_opens():
    opened = read_saved_state(saved(values={"seed": 7, "text": ["x"]}, uploads={"image": {"name": "a", "base64": "!"}}))
    assert opened.values == {"seed": "7"} and "'text'" in opened.notes[0] and "'image'" in opened.notes[0]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (saved(format=2), "newer Attention Lab"),
        (saved(format="x"), "no valid format"),
        (saved(values=None), "does not name a page"),
        (saved()[:-5], "not valid JSON at line 1"),
        (b"[" * 100_000, "not an Attention Lab experiment"),
        (b"\x89PNG\xff", "not an Attention Lab experiment"),
    ],
    ids=range(6),
)
def test_a_file_that_cannot_be_opened_says_why(data, message):
    with pytest.raises(InputError, match=message):
        read_saved_state(data)


def test_formulas_stay_text_and_numbers_stay_numbers_in_csv():
    frame = pd.DataFrame({"=cmd": ["=1+1", "@x", 'a,"猫"'], "effect": [-0.5, 1.0, 1e-9]})
    rows = list(csv.reader(io.StringIO(tables.to_csv(frame).decode("utf-8-sig"))))
    assert rows == [["'=cmd", "effect"], ["'=1+1", "-0.5"], ["'@x", "1.0"], ['a,"猫"', "1e-09"]]


def test_equal_tokens_stay_apart_and_npz_needs_no_pickle():
    frame = matrix_frame(np.eye(2), ["the", "the"], ["the", "the"])
    loaded = np.load(io.BytesIO(tables.to_npz({"t": frame}, {"weights": np.eye(2)})), allow_pickle=False)
    assert loaded["t/row"].tolist() == ["0: the", "1: the"] and loaded["t/1: the"].tolist() == [0, 1]
