import csv
import io

import pytest

from attention_core import InputError
from attention_core.analysis import read_corpus

WESTERN = ["The café, however, closed.", 'She said "no" twice.', "It’s Seán’s; really."]
JAPANESE = ["猫が座った。", "雨が降っていたので、家にいた。"]
CONLLU = """# text = I don't know
1\tI\t_\t_\t_\t_\t4\tnsubj\t_\t_
2-3\tdon't\t_\t_\t_\t_\t_\t_\t_\t_
2\tdo\t_\t_\t_\t_\t4\taux\t_\t_
3\tn't\t_\t_\t_\t_\t4\tadvmod\t_\t_
3.1\tgap\t_\t_\t_\t_\t_\t_\t_\t_
4\tknow\t_\t_\t_\t_\t0\troot\t_\t_

"""


def texts(name, data, **options):
    return [sentence.text for sentence in read_corpus(name, data, **options).sentences]


def table(sentences, delimiter=",", header=("id", "sentence")):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=delimiter, lineterminator="\n").writerows([header, *enumerate(sentences)])
    return buffer.getvalue()


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r", "\n\n"])
@pytest.mark.parametrize(
    ("encoding", "sentences"),
    [(name, WESTERN) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")]
    + [(name, JAPANESE) for name in ("utf-8", "utf-16", "shift_jis")],
)
def test_every_encoding_and_line_ending_gives_the_same_sentences(encoding, sentences, newline):
    files = {"a.txt": "\n".join(sentences), "a.csv": table(sentences), "b.CSV": table(sentences, ";")}
    for name, content in (files | {"a.tsv": table(sentences, "\t")}).items():
        assert texts(name, content.replace("\n", newline).encode(encoding)) == sentences


@pytest.mark.parametrize("title", ["My corpus\n\n", "My corpus,\nExported on Monday,\n", "sep=,\n"])
def test_a_title_above_the_header_is_not_a_sentence(title):
    assert texts("a.csv", (title + table(WESTERN)).encode()) == WESTERN


def test_the_column_is_guessed_or_chosen():
    data = table(WESTERN, header=("n", "what was said")).encode()
    assert texts("a.csv", data) == WESTERN
    assert texts("a.csv", data, column="n") == ["0", "1", "2"]
    with pytest.raises(InputError, match="It has: n, what was said"):
        read_corpus("a.csv", data, column="text")


def test_ragged_and_empty_rows_are_listed_by_line():
    corpus = read_corpus("a.csv", b"id,text\n1,One.\n2,\n3,Well, three.\n4,Four.\n")
    assert [each.text for each in corpus.sentences] == ["One.", "Four."]
    assert [each.line for each in corpus.skipped] == [3, 4]


@pytest.mark.parametrize(
    "content", [CONLLU * 2, (CONLLU * 2).replace("\n", "\r\n"), CONLLU.strip() + "\n" + CONLLU.strip()]
)
def test_multiword_and_empty_nodes_are_not_words(content):
    first, second = read_corpus("a.conllu", content.encode("utf-8-sig")).sentences
    assert first.text == "I don't know" and first.parse == second.parse
    assert (first.parse.words, first.parse.heads) == (("I", "do", "n't", "know"), (3, 3, 3, None))


@pytest.mark.parametrize(("old", "new", "reason"), [("\taux\t_", "", "8 columns"), ("4\taux", "9\taux", "its head")])
def test_a_malformed_line_is_named_by_number(old, new, reason):
    corpus = read_corpus("a.conllu", (CONLLU + CONLLU.replace(old, new)).encode())
    assert len(corpus.sentences) == 1 and corpus.skipped[0].line == 12 and reason in corpus.skipped[0].reason


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.txt", b" \n", "no sentence"),
        ("a.csv", b"PK\x03\x04", "workbook"),
        ("a.docx", b"text", "not a .txt"),
        ("a.csv", b'id,text\n1,"Open\n2,Next\n', "Line 2 has a quotation mark"),
        ("a.txt", "猫が座った。\nマットの上".encode() + b"\xff", "Line 2 is not valid"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(name, data, message):
    with pytest.raises(InputError, match=message):
        read_corpus(name, data)


@pytest.mark.parametrize("ending", ["", "x"])
def test_a_stray_nul_is_named_and_not_taken_for_utf16(ending):
    with pytest.raises(InputError, match="Line 2 holds binary data"):
        read_corpus("a.txt", f"The cat sat.\nÇa va très bien.\0\nA third line{ending}".encode())
