import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_array_equal

from attention_core import InputError
from attention_core.io.matrices import parse_cells, parse_matrix, to_cells

MATRIX = np.array([[1, -0.5], [2.25, 0]])


@pytest.mark.parametrize(
    "text",
    [
        "1\t-0.5\r\n2.25\t0\r\n",
        "\ufeff1,-0.5\n\n2.25,0\n,\n",
        "1, -0.5,\n2.25, 0,",
        '"1","-0,5"\n"2,25","0"',
        "1;-0,5\n2,25;0",
        "sep=;\n1;-0,5\n2,25;0",
        "1\t-0,5\n2,25\t0",
        "1 -0,5\n2,25 0",
        "1   -.5\n2.25e0 0",
        "１　−０．５\n２．２５　０",
        "1 -1/2\n9/4 0",
        "[1 -0.5\n2.25 0]",
        "1 -0.5; 2.25 0",
        "[1 -0.5; 2.25 0]",
        "[1 -.5][2.25 0]",
        "((1, -0.5), (2.25, 0))",
        "x = np.array([[1, -0.5],\n [2.25, 0]])",
        "My matrix\nd1,d2\n1,-0.5\n2.25,0",
        "| a | b |\n|---|---|\n| 1 | -0.5 |\n| 2.25 | 0 |",
        r"\begin{bmatrix} 1 & -0.5 \\ 2.25 & 0 \end{bmatrix}",
        str(MATRIX),
        repr(MATRIX.astype(np.float32)),
        str(MATRIX.tolist()),
        str([list(row) for row in MATRIX]),
        repr(torch.tensor(MATRIX, requires_grad=True) * 1),
        str(pd.DataFrame(MATRIX)),
        pd.DataFrame(MATRIX).to_csv(),
    ],
)
def test_every_spelling_gives_the_same_matrix(text):
    assert_array_equal(parse_matrix(text).values, MATRIX)


@pytest.mark.parametrize("text", ["\td1\td2\ncat\t1\t-0.5\n[CLS]\t2.25\t0", "cat,1,-0.5\n[CLS],2.25,0"])
def test_a_column_of_words_names_the_rows(text):
    pasted = parse_matrix(text)
    assert pasted.row_names == ("cat", "[CLS]")
    assert_array_equal(pasted.values, MATRIX)


@pytest.mark.parametrize(
    ("text", "expected"),
    [("1,234.5\t2", 1234.5), ("1.234,5\t2", 1234.5), ("1 234,5\t2", 1234.5), ("1,234\t0,5", 1.234)],
)
def test_grouped_digits(text, expected):
    assert parse_matrix(text).values[0, 0] == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no numbers"),
        ("1\t\n2\t3", "Row 1, column 2 .* blank"),
        ("1 2\nnan 4", "Row 2, column 1 .*nan"),
        ("1 inf", "column 2 .*finite"),
        ("1 1e999", "finite"),
        ("1 1/0", "finite"),
        ("1 2²", "2²"),
        ("1 2\n3", "Row 2 .* 1 cells and row 1 has 2"),
        ("0,5\t1.000", "could mean 1,000 or 1000"),
        ("1,234\t5", "could mean 1.234 or 1234"),
        ("1,0;0,1", "could be one row"),
        ("[[1, 2], [3, 4]", "brackets"),
        (str(np.ones((2, 2, 2))), "three axes"),
        (str(np.ones((40, 40))), "tolist"),
        ("1\n" * 65, "limit is 64 x 64"),
        ("1 " * 10**6, "too many"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_or_ambiguous_text_says_why(text, message):
    with pytest.raises(InputError, match=message):
        parse_matrix(text)


@given(arrays(float, array_shapes(min_dims=2, max_dims=2), elements=st.floats(allow_nan=False, allow_infinity=False)))
def test_cells_read_back_to_the_last_digit(values):
    assert_array_equal(parse_cells(to_cells(values), "X"), values)


@given(st.text(alphabet='019.,;-e[]() \t\n"|&\\a/', max_size=25))
def test_any_text_gives_a_finite_matrix_or_a_message(text):
    try:
        values = parse_matrix(text).values
    except InputError as problem:
        assert str(problem).endswith(".")
    else:
        assert values.ndim == 2 and np.isfinite(values).all()


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("\t1\t2\t3\ncat\t4\t5\t6\nsat\t7\t8\t9", ("cat", "sat")),
        ("```\n,1.0,2.0,3.0\ncat,4,5,6\nsat,7,8,9\n```", ("cat", "sat")),
        (",1,2,3\n1,4,5,6\n2,7,8,9", ("1", "2")),
        ("    1 2 3\ncat 4 5 6\nsat 7 8 9", ("cat", "sat")),
    ],
)
def test_columns_numbered_from_one_under_an_empty_corner_are_a_header(text, names):
    pasted = parse_matrix(text)
    assert (pasted.values.tolist(), pasted.row_names) == ([[4, 5, 6], [7, 8, 9]], names)


def test_an_empty_first_cell_above_other_numbers_is_not_a_corner():
    with pytest.raises(InputError, match=r"Row 1, column 1 .* is blank"):
        parse_matrix(",1,2\n5,3,4\n9,6,7")
