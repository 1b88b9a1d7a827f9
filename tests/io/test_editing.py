import pytest

from attention_core.errors import InputError
from attention_core.io.editing import History, Sheet, named
from attention_core.io.matrices import parse_matrix


@pytest.fixture
def sheet():
    cells = {"k": [["1", "2"], ["3", "4"]], "v": [["5"], ["6"]]}
    return Sheet(cells, {"k": ("keys", "d_k"), "v": ("keys", "d_v")}, {"keys": ["cat", "dog"]})


def test_a_paste_fills_from_its_cell_and_partners_grow_with_it(sheet):
    sheet.paste("k", 1, 1, "one\t7\t8\ntwo\t9\t10")
    assert sheet.cells == {"k": [["1", "2", "0"], ["3", "7", "8"], ["0", "9", "10"]], "v": [["5"], ["6"], ["0"]]}
    assert sheet.names == {"keys": ["cat", "one", "two"]}


def test_in_the_first_cell_a_row_fills_and_a_block_replaces(sheet):
    sheet.resize("v", 0, 1)
    sheet.paste("k", 0, 0, "7\t8")
    assert sheet.cells["k"] == [["7", "8"], ["3", "4"], ["0", "0"]]
    sheet.paste("k", 0, 0, "1 0\n0 1")
    assert sheet.cells == {"k": [["1", "0"], ["0", "1"]], "v": [["5"], ["6"], ["0"]]}


def test_a_paste_past_the_limit_changes_nothing(sheet):
    with pytest.raises(InputError, match="row 2, column 65"):
        sheet.paste("k", 1, 1, "\t".join("1" * 64))
    assert sheet.cells["k"] == [["1", "2"], ["3", "4"]]


def test_new_tokens_get_words_that_are_not_in_use():
    names = named(["dog", "cat"], 64)
    assert len(set(names)) == 64 and all(name.isalpha() for name in names)


def test_history_follows_the_browsers_back_and_forgets_redo_after_a_new_edit():
    history = History()
    for text in "abcb":
        history.note({"x": text})
    assert history.move(1) == history.move(1) == {"x": "c"}
    assert history.move(-1) == {"x": "b"}
    history.add({"x": "d"})
    assert not history.can_move(1) and history.move(-1) == {"x": "b"}


@pytest.mark.parametrize(
    ("text", "shape"), [("[1 2 3\n4 5 6]", (2, 3)), ("[1 2 3\n 4 5]", (1, 5)), ("[1, 2, 3,\n 4, 5, 6]", (1, 6))]
)
def test_equal_lines_in_brackets_are_rows_and_a_wrapped_row_is_not(text, shape):
    assert parse_matrix(text).values.shape == shape
