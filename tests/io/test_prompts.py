"""Sets of prompts from files and templates, and circuits in links."""

import json

import pandas as pd
import pytest

from attention_core import InputError
from attention_core.analysis.patching.known_circuits import INDIRECT_OBJECT
from attention_core.io import circuits
from attention_core.io.prompt_templates import prompts_from_template, sample_prompts, word_lists
from attention_core.io.prompts import as_prompts, read_prompts

ROWS = [['He said, "go"; and', " café", None], ["NA", " 1", "007"]]


@pytest.mark.parametrize(("delimiter", "encoding"), [(",", "utf-8-sig"), ("\t", "utf-16"), (";", "utf-8")])
@pytest.mark.parametrize("title", ["", "My prompts\r\n\r\n"])
def test_cells_are_read_as_typed(delimiter, encoding, title):
    text = pd.DataFrame(ROWS, columns=["Text", "Target", "Patch from"]).to_csv(sep=delimiter, lineterminator="\r\n")
    table = read_prompts("p.csv", (title + text).encode(encoding))
    assert list(table) == ["text", "target", "patch_from"] and table.to_numpy().tolist() == ROWS


def test_bad_rows_are_listed_and_the_others_keep_their_numbers():
    table = read_prompts("p.csv", b"text,target\none, a\ntwo, with a comma, b\n\n, c\nfive\n")
    assert table["text"].to_dict() == {0: "one", 4: "five"}
    assert [each.line for each in as_prompts(table).attrs["skipped"]] == [3, 5]


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("p.csv", b"a,b\n1,2\n3,4", "no column called text"),
        ("p.csv", b"text\n", "no prompt"),
        ("p.pdf", b"text\na", "not a"),
    ],
)
def test_a_file_with_no_prompts_says_why(name, data, message):
    with pytest.raises(InputError, match=message):
        read_prompts(name, data)


def test_a_template_draws_different_words_and_never_repeats_a_row():
    words = word_lists("name: Ann, Bo\n\nthing: key/keys")
    with pytest.warns(UserWarning, match="only 2 of the 10"):
        table = prompts_from_template({"text": "{name1} gave {name2} {thing/2} {}", "target": " {name1}"}, words, 10)
    assert sorted(table.to_numpy().tolist()) == [["Ann gave Bo keys {}", " Ann"], ["Bo gave Ann keys {}", " Bo"]]
    for text, message in [("{name1}{name2}{name3}", "takes 3"), ("{place}", "which has 0"), ("{name/2}", "no form 2")]:
        with pytest.raises(InputError, match=message):
            prompts_from_template({"text": text}, words)


@pytest.mark.parametrize(("names", "count"), [(15, 200), (15, 210), (101, 10_000)])
def test_a_template_gives_as_many_prompts_as_its_words_allow(names, count):
    table = prompts_from_template({"text": "{n1} and {n2}"}, {"n": [f"name{i}" for i in range(names)]}, count)
    assert len(table) == table["text"].nunique() == count and not table.attrs["notes"]


def test_the_induction_set_asks_for_a_start_token():
    assert as_prompts(sample_prompts("induction", 2))["start_token"].tolist() == [True, True]


def test_a_sample_depends_on_its_seed_alone_and_grows_at_its_end():
    assert sample_prompts(count=8).equals(sample_prompts(count=16).head(8))
    assert not sample_prompts(seed=1).equals(sample_prompts())


def test_a_circuit_survives_its_link_and_leaves_as_json():
    circuit = INDIRECT_OBJECT.named([(9, 9)], '"</script>, 名').without((8, 10))
    values = circuit.to_values()
    heads = circuits.parse_heads(values["circuit"], (12, 12))
    edges, names = circuits.parse_edges(values["edges"], heads), circuits.parse_names(values["names"], heads)
    assert circuits.Circuit(heads, edges, names) == circuit and len(heads) == 25
    saved = json.loads(circuit.to_json("gpt2", {circuits.Edge((0, 1)): 0.5}))
    assert saved["edges"][0] == {"from": [0, 1], "to": "logits", "site": None, "effect": 0.5}
    for text in ("9.9-9.6q", "8.10-9.9q", "7.3-9.9x"):
        with pytest.raises(ValueError, match="9"):
            circuits.parse_edges(text, heads)


def test_answers_keep_their_leading_space_where_every_answer_has_one():
    table = read_prompts("p.csv", b"text,target,versus\nThe keys, are, is\nThe key, is, are\n")
    assert table["target"].tolist() == [" are", " is"]
