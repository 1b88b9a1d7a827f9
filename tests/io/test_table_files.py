import csv
import io
import json
import random
import zipfile

import openpyxl
import pandas as pd
import pytest

from attention_core import InputError
from attention_core.analysis import read_corpus, read_labelled, read_prompts
from attention_core.io import archives
from attention_core.io.rows import Row
from attention_core.io.table_files import Choices, read_table

PIECES = [*"ab ,;|\t\"'\n\\#=1", "\r\n", "\r", '""', ', "', "猫", "é", "\u2028", " Mary", "NA", "null", "sep=;"]
SENTENCES = ['He said, "hello" to me.', "Dogs bark", "007", "Well; it rains, I think."]


def written(rows, **options):
    file = io.StringIO(newline="")
    csv.writer(file, **options).writerows(rows)
    return file.getvalue().encode()


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file)  # with an empty sheet first
    return file.getvalue()


def read(name, content, **options):
    corpus = read_corpus(name, content.encode() if isinstance(content, str) else content, **options)
    return [each.text for each in corpus.sentences], [each.line for each in corpus.skipped]


def test_whatever_python_writes_is_read_back_exactly():
    for seed in range(400):
        chance = random.Random(seed)
        header = chance.choice([["text"], ["id", "text"], ["", "text"], ["text", "target", "label"]])
        rows = [
            ["".join(chance.choices(PIECES, k=chance.randrange(7))) for _ in header]
            for _ in range(chance.randint(1, 8))
        ]
        quoting = chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
        data = written([header, *rows], delimiter=chance.choice(",;\t|"), quoting=quoting)
        layout, found = read_table(chance.choice(["a.csv", "a.tsv"]), data, Choices(encoding="utf-8"))
        assert layout.columns == tuple(name or "column 1" for name in header), seed
        assert [getattr(row, "cells", row) for row in found] == [row for row in rows if "".join(row).strip()], seed


def test_no_line_vanishes_from_a_file_of_any_shape():
    for seed in range(300):
        chance = random.Random(seed)
        pieces = ["Dogs bark", "review", "text", "7", ",", ", ", "\t", ";", "It rained."]
        lines = ["x" + "".join(chance.choices(pieces, k=chance.randrange(5))) for _ in range(chance.randint(1, 14))]
        choices = Choices("utf-8", first_row=chance.choice([None, 2, 20]))
        layout, rows = read_table(chance.choice(["a.csv", "a.txt"]), "\n".join(lines).encode(), choices)
        header = {layout.used.first_row} if layout.is_named else set()
        assert {row.line for row in rows} | header == set(range(1, len(lines) + 1)), seed


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.csv", written([["id", "text"], *enumerate(SENTENCES)])),
        ("a.csv", written(enumerate(SENTENCES))),
        ("a.csv", written([each] for each in SENTENCES)),
        ("a.csv", "\n".join(SENTENCES)),
        ("a.csv", pd.DataFrame({"said": SENTENCES}).to_csv()),
        ("a.csv", pd.Series(SENTENCES).to_csv()),
        (
            "a.csv",
            written([["id", "genre", "example"], *zip("abcd", ["x", "y", "z", "review"], SENTENCES, strict=True)]),
        ),
        ("a.txt", "id\ttext\n" + "".join(f"{i}\t{each}\n" for i, each in enumerate(SENTENCES))),
        ("a.txt", "".join(f"{i}\t{each}\n" for i, each in enumerate(SENTENCES))),
        ("a.txt", "".join(f"\t{each}\n" for each in SENTENCES)),
        ("a.jsonl", "\n".join(json.dumps({"n": i, "text": each}) for i, each in enumerate(SENTENCES))),
        ("a.jsonl", "\r\n".join(map(json.dumps, SENTENCES))),
        ("a.xlsx", workbook(data=[[], [None, "id", "text"], *([None, i, each] for i, each in enumerate(SENTENCES))])),
    ],
    ids=lambda value: value if len(value) < 8 else "",
)
def test_every_format_gives_the_same_sentences(name, data):
    assert read(name, data) == (SENTENCES, [])


@pytest.mark.parametrize(
    ("name", "content", "sentences", "listed"),
    [
        ("a.csv", "Dogs bark\nThe cat sat on the mat all day.", ["Dogs bark", "The cat sat on the mat all day."], []),
        ("a.csv", "Dogs bark,a\nThe cat sat on the mat.,b", ["Dogs bark", "The cat sat on the mat."], []),
        ("a.csv", "Yes, it is.\nNo, it is not.", ["Yes, it is.", "No, it is not."], []),
        ("a.csv", "genre,said\nnews,Dogs bark loudly\nreview,Good film", ["Dogs bark loudly", "Good film"], []),
        ("a.csv", "review,Good film\nnews,Dogs bark", ["Good film", "Dogs bark"], []),
        ("a.csv", "id,genre,example\n1,review,Hi.", ["Hi."], []),
        ("a.csv", "Pay 1,000 yen.\nPay 2,500 yen.", ["Pay 1,000 yen.", "Pay 2,500 yen."], []),
        ("a.csv", "Yes, sir.,1\nFine.,0\nGood.,1", ["Fine.", "Good."], [1]),
        ("a.txt", "Text, images\nOne, two.", ["Text, images", "One, two."], []),
        ("a.csv", "who,said\nAnn,Dogs bark at night.", ["Dogs bark at night."], [1]),
        ("a.csv", 'id, text\n1, "Yes, it is."', ["Yes, it is."], []),
        ("a.csv", 'id,text\n1,"Hi" she said.\n2,Fine.', ["Fine."], [2]),
        ("a.csv", "Report, May\nid,text\n1,One.", ["One."], [1]),
        ("a.tsv", '1\t"It opens.\n2\tIt goes on.\n3\tIt ends."', ['"It opens.', "It goes on.", 'It ends."'], []),
        ("a.txt", 'text\n"Quoted."', ["text", '"Quoted."'], []),
        ("a.jsonl", '{"text": "One."}\n{"text": \n{"n": 1}\n[1]\n"\\ud800"', ["One."], [2, 3, 4, 5]),
    ],
)
def test_a_doubtful_row_is_kept_or_listed(name, content, sentences, listed):
    assert read(name, content) == (sentences, listed)


def test_every_guess_can_be_overruled():
    content = 'A "title\nid,text\n1,One.\n2,Two.\n'
    assert read("a.csv", content, first_row=3) == (["One.", "Two."], [1, 2])
    assert read("a.csv", content, first_row=3, has_header=True, column=0) == (["2"], [1, 2])
    assert read("a.csv", content, has_header=False) == (["text", "One.", "Two."], [1])
    assert read("a.csv", content, first_row=3, delimiter="") == (["1,One.", "2,Two."], [1, 2])
    for options, message in [
        ({"first_row": 0}, "first_row"),
        ({"first_row": 9}, "above"),
        ({"delimiter": ",,"}, "one"),
    ]:
        with pytest.raises(InputError, match=message):
            read("a.csv", content, **options)


def test_a_workbook_names_its_other_sheets_and_keeps_what_was_typed():
    data = workbook(first=[["text", "label"], ["=1+1", 1], ["One.\nTwo.", 0.5]], second=[["Three."]])
    layout, rows = read_table("a.xlsx", data)
    *kept, other = rows
    assert kept == [Row(2, ["=1+1", "1"]), Row(3, ["One.\nTwo.", "0.5"])] and other.text == "second"
    assert layout.sheets == ("first", "second") and read("a.xlsx", data, sheet="second") == (["Three."], [])
    for file, options, message in [(data, {"sheet": "x"}, "It has: first, second"), (data[:900], {}, "damaged")]:
        with pytest.raises(InputError, match=message):
            read("a.xlsx", file, **options)


def test_a_sheet_of_notes_gives_way_to_the_sheet_of_texts():
    data = workbook(notes=[["Collected in May."], ["Ask before sharing."]], data=[["id", "text"], [1, "One."]])
    corpus = read_corpus("a.xlsx", data)
    assert [each.text for each in (*corpus.sentences, *corpus.skipped)] == ["One.", "notes"]
    assert read_table("a.xlsx", data)[0].sheets == ("data", "notes")  # the menu opens on the first
    assert read("a.xlsx", data, sheet="notes")[0] == ["Collected in May.", "Ask before sharing."]


@pytest.mark.parametrize("indent", [None, 2])
def test_one_json_array_is_read_as_its_items(indent):
    items = [{"text": "One.", "tags": ["a", "b"]}, 7, {"text": "Two."}]
    assert read("a.jsonl", json.dumps(items, indent=indent)) == (["One.", "Two."], [2])
    assert read("a.jsonl", '[1]\n"One."') == (["One."], [1])


def test_a_table_copied_from_markdown_leaves_its_fences_out():
    assert read("a.csv", "```csv\ntext,label\nOne.,1\nTwo.,0\n```\n") == (["One.", "Two."], [1, 5])


def test_an_archive_is_refused_before_it_is_expanded(configure, monkeypatch):
    configure(upload_mb=1)
    file = io.BytesIO(workbook(data=[["One."]]))
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/more.xml", bytes(6_000_000))
    monkeypatch.setattr(archives.shutil, "copyfileobj", None)
    with pytest.raises(InputError, match="expands to 6 MB, and the limit is 5 MB"):
        read("a.xlsx", file.getvalue())


def test_prompts_and_labelled_sets_take_the_same_settings():
    data = workbook(data=[["text", "mine", "target"], ["no", "One", " a"], ["no", "Two", " b"]])
    assert read_prompts("a.xlsx", data, column="mine").to_numpy().tolist() == [["One", " a"], ["Two", " b"]]
    assert read_prompts("a.xlsx", data, column=1, has_header=False)["text"].tolist() == ["mine", "One", "Two"]
    labelled = read_labelled("a.xlsx", data, text=1, label=2, first_row=3)
    assert labelled.to_numpy().tolist() == [["Two", "b"]] and len(labelled.attrs["skipped"]) == 2
