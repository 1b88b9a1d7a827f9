"""Every column of a table is used or named, and any can be assigned by hand."""

import json

import numpy as np
import pandas as pd
import pytest

from attention_core import InputError
from attention_core.analysis import read_corpus, read_labelled, read_prompts
from attention_core.io.prompts import as_prompts

pytestmark = pytest.mark.filterwarnings("error")  # a warning that a test does not expect is a fault too
PROMPT = {"text": "The keys", "target": " are", "versus": " is", "patch_from": "The key"}
PAIR = {"text": "Who sat?", "pair": "The cat sat on the mat.", "label": "1"}


def csv(header, *rows):
    return "\n".join(",".join(row) for row in [header.split(","), *rows]).encode()


@pytest.mark.parametrize(
    "header",
    [
        "Text,Answer,Versus,Contrast",
        "テキスト,答え,対抗候補,対照文",
        "Text,Answer,Wrong answer,Corrupted prompt",
        "テキスト,答え,誤答,改変プロンプト",
        "clean,correct,incorrect,corrupted",
        "Clean prompt,correct_answer,Wrong answer,corrupted-prompt",
    ],
)
def test_common_headings_of_prompts_are_recognised(header):
    table = read_prompts("a.csv", csv(header, PROMPT.values()), encoding="utf-8")
    assert table.to_dict("records") == [PROMPT] and not table.attrs["skipped"]
    assert as_prompts(pd.DataFrame([PROMPT.values()], columns=header.split(","))).to_dict("records") == [PROMPT]


def test_any_column_of_prompts_can_be_assigned_and_the_rest_are_named():
    data = csv("id,text,a,b,answer,other", ["1", "The key", " are", " is", "no", "The keys"])
    with pytest.warns(UserWarning, match="not used: answer.$"):
        table = read_prompts("a.csv", data, column="other", target="a", versus=3, patch_from="text")
    assert table.to_dict("records") == [PROMPT] and table.attrs["unused"] == ["id", "answer"]
    as_prompts(table)  # it has been said once
    with pytest.warns(UserWarning, match="not used: a, b, answer, other"):
        assert list(read_prompts("a.csv", data, target=None)) == ["text"]
    with pytest.warns(UserWarning, match="not used: foil"):
        as_prompts([{"text": "The keys", "foil": " is"}])
    with pytest.raises(InputError, match="It has: id, text"):
        read_prompts("a.csv", data, versus="c")


@pytest.mark.parametrize(
    ("header", "order"),
    [
        ("question,sentence,label", "text pair label"),
        ("Quality,#1 String,#2 String", "label text pair"),
        ("question1,question2,is_duplicate", "text pair label"),
        ("sentence_B,sentence_A,gold label", "pair text label"),
    ],
)
def test_both_sentences_of_a_labelled_pair_are_read(header, order):
    table = read_labelled("a.csv", csv(header, *[[PAIR[name] for name in order.split()]] * 2))
    assert table.to_dict("records") == [PAIR] * 2 and not table.attrs["skipped"]


def test_a_labelled_file_and_a_corpus_name_their_unused_columns():
    data = csv("idx,question,sentence,label", ["0", *PAIR.values()], ["1", *PAIR.values()])
    with pytest.warns(UserWarning, match="not used: question.$"):
        assert list(read_labelled("a.csv", data, text="sentence")) == ["text", "label"]
    assert read_corpus("a.csv", data, column="question").unused == ["idx", "sentence", "label"]


def test_one_word_that_could_be_a_heading_is_data():
    assert len(read_labelled("a.csv", b"clean,good\nwrong,bad\nfine,good\n")) == 3


@pytest.mark.parametrize(
    "content",
    [
        "\n".join([json.dumps(PAIR)] * 2),
        json.dumps([PAIR] * 2, indent=2),
        json.dumps({"version": "1", "data": [PAIR] * 2}),
        json.dumps({name: [cell] * 2 for name, cell in PAIR.items()}),
        pd.DataFrame([PAIR] * 2).to_json(),
    ],
)
def test_json_is_read_in_its_usual_shapes(content):
    assert read_labelled("a.json", content.encode()).to_dict("records") == [PAIR] * 2


def test_broken_json_says_where():
    with pytest.raises(InputError, match="broken at line 3, column 11"):
        read_labelled("a.json", b'[\n {"text": "One."},\n {"text": Two}\n]')


def test_a_space_after_every_comma_leaves_an_answer_its_own():
    table = read_prompts("a.csv", b'text, target, versus\n"Well,  the keys",  are,  is\n')
    assert table.to_numpy().tolist() == [["Well,  the keys", " are", " is"]]
    with pytest.warns(UserWarning, match="write it as ␣"):
        assert read_prompts("a.csv", b"text, target\nThe keys, are\n")["target"].tolist() == ["are"]


def test_answers_that_are_numbers_say_how_they_were_taken():
    frame = pd.DataFrame({"text": ["40 + 5 =", "20 + 1 =", "Hi"], "target": [45, 21, None]})
    with pytest.warns(UserWarning, match="such as 45 are numbers, so they are taken as token ids"):
        table = as_prompts(frame)
    assert [(cell, type(cell)) for cell in table["target"][:2]] == [(45, int), (21, int)]
    assert read_prompts("a.csv", b"text,target\n40 + 5 =,45\n")["target"].tolist() == ["45"]


def test_a_prompt_need_not_be_a_text():
    prompts = [[{"role": "user", "content": "Hi"}], [464, 8251], np.array([464, 8251]), object(), "Hi"]
    assert all(kept is given for kept, given in zip(as_prompts(prompts)["text"], prompts, strict=True))
    with pytest.raises(InputError, match="Give one text"):
        as_prompts([464, 8251])


def test_chat_and_start_token_are_yes_or_no():
    table = read_prompts("a.csv", b"text,chat,start token\nOne,Yes,0\nTwo,,TRUE\nThree,maybe,\n")
    assert table.to_numpy().tolist() == [["One", True, False], ["Two", None, True]]
    assert [(each.line, each.reason) for each in table.attrs["skipped"]] == [
        (4, "Its chat is “maybe”. Write yes or no.")
    ]
