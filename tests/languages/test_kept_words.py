"""Errors and reasons that are made of several phrases. They are English in Python, and wholly translated on a page."""

import pickle
import re

import pytest

from attention_core import InputError, attend
from attention_core.io.array_files import read_arrays
from attention_core.io.corpus import read_corpus
from attention_core.io.formats import up_to_date
from attention_core.io.matrices import parse_matrix
from attention_core.io.prompts import read_prompts
from attention_core.models.card import Card
from attention_core.models.given import run_of_weights
from attention_core.phrases import said, speaking
from tests.languages.on_page import IN_PSEUDO, PSEUDO, add_pseudo_language


@pytest.mark.parametrize(
    ("fail", "english"),
    [
        (lambda: parse_matrix("1,2\n3,x"), "Row 2, column 2 of the pasted matrix is “x”."),
        (lambda: attend([[1, 2]], [[1]], [[1]]), "and V is (1, 1). A dot product needs"),
        (lambda: read_arrays(b"PK\x05\x06" + bytes(18)), "no matrix of numbers. Save the weights"),
        (lambda: read_corpus("a.jsonl", b"7"), "Line 1: it is not one JSON object or string."),
        (lambda: read_corpus("a.csv", b"1,2\n3,4", column=5), "It has: column 1, column 2."),
        (lambda: read_prompts("a.csv", b"text,target\n,a"), "For example, row 2: It has no text."),
        (lambda: up_to_date("masks", {}, 99, "file"), "This file was made by a newer"),
        (lambda: run_of_weights([[1.0]]).card.require_qkv(), "and your weights gives only the weights."),
        (lambda: Card("m", "speech", {}, 1, False, None).require_text("X"), "m is for speech"),
    ],
)
def test_an_error_is_english_until_it_is_said(monkeypatch, fail, english):
    add_pseudo_language(monkeypatch)
    with speaking(PSEUDO):
        with pytest.raises(InputError) as caught:
            fail()
        assert english in str(caught.value) and not IN_PSEUDO.search(str(caught.value))
        assert not re.search("[A-Za-z]{2}", said(pickle.loads(pickle.dumps(str(caught.value)))))
