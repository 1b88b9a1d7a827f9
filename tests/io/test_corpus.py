import csv
import io

import pytest

from attention_core import InputError
from attention_core.analysis import read_corpus
from attention_core.io.text_files import COMMON_ENCODINGS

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
    ],
)
def test_a_file_that_cannot_be_read_says_why(name, data, message):
    with pytest.raises(InputError, match=message):
        read_corpus(name, data)


@pytest.mark.parametrize(
    ("text", "codec", "name"),
    [
        ("Kočka seděla", "cp1250", "Windows-1250"),
        ("It’s fine.", "cp1252", "Windows-1252"),
        ("Кошка сидела", "cp1251", "Windows-1251"),
        ("猫が～座った。\\", "cp932", "Shift_JIS"),
        ("①髙橋さんは猫が好き。", "cp932", "Shift_JIS"),
        ("雨が降っていたので、家にいた。", "euc_jp", "EUC-JP"),
        ("고양이가 앉았다", "euc_kr", "EUC-KR"),
        ("猫坐在垫子上。", "gbk", "GB18030"),
        ("The cat sat.", "ascii", "UTF-8"),
        ("The café", "utf-8-sig", "UTF-8"),
        pytest.param("The cat sat. " * 30_000 + "猫", "utf-8", "UTF-8", id="late"),
    ],
)
def test_the_encoding_is_detected_and_its_name_can_be_given_back(text, codec, name):
    corpus = read_corpus("a.txt", text.encode(codec))
    assert (corpus.sentences[0].text, corpus.encoding) == (text, name)
    assert read_corpus("a.txt", text.encode(codec), encoding=name) == corpus


@pytest.mark.parametrize("name", COMMON_ENCODINGS)
def test_a_chosen_encoding_overrules_detection(name):
    codec = name.replace("Windows-", "cp")
    letters = "é č ґ α ş ā א ع ก 中 ─".encode(codec, "ignore").decode(codec).strip()
    corpus = read_corpus("a.txt", letters.encode(codec), encoding=name.lower())
    assert (corpus.sentences[0].text, corpus.encoding) == (letters, name)


@pytest.mark.parametrize(
    ("data", "encoding", "message"),
    [
        ("猫が座った。\nマットの上".encode() + b"\xff", "utf8", "Line 2 is not valid UTF-8"),
        ("上\n上".encode("utf-16") + b"!", "UTF-16", "Line 2 is not valid UTF-16"),
        (b"The cat sat.\nIt purred.\0", "UTF-8", "Line 2 holds binary data"),
        *[(b"text", name, "no encoding called .*Shift_JIS") for name in ("klingon", "zlib", "idna", "", "a\0", 8)],
    ],
)
def test_a_wrong_or_unknown_encoding_says_why(data, encoding, message):
    with pytest.raises(InputError, match=message):
        read_corpus("a.txt", data, encoding=encoding)


def test_a_cell_may_hold_line_breaks():
    corpus = read_corpus("a.csv", table(["One.\nTwo.", "Three.\nFour."]).encode())
    assert [(each.line, each.text) for each in corpus.sentences] == [(2, "One.\nTwo."), (4, "Three.\nFour.")]
