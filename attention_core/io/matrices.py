"""Matrices as people type and paste them: from spreadsheets, NumPy, PyTorch, Python, MATLAB or LaTeX."""

import csv
import math
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from attention_core.arrays import Floats
from attention_core.errors import InputError
from attention_core.phrases import phrase
from attention_core.settings import settings

Cells = list[list[str]]

_CHARACTERS_PER_CELL = 40  # generous: it only bounds the work done before the size is known
_PASTED = phrase("the pasted matrix")
_MINUS_SIGNS = str.maketrans(dict.fromkeys("−–—‐‑‒", "-") | dict.fromkeys("\ufeff\u200b\u200e\u200f", ""))
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([,. '’])\d{3}(\1\d{3})*(?!\1)([,.]\d+)?")
_COULD_BE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_NOT_FINITE = re.compile(r"[+-]?(nan|inf|infinity|∞|none|null|n/?a|#.*)", re.IGNORECASE)


class CellError(InputError):
    """One cell cannot be read."""

    def __init__(self, message: str, row: int, column: int) -> None:
        super().__init__(message)
        self.cell = (row, column)


@dataclass(frozen=True, eq=False)
class PastedMatrix:
    values: Floats
    row_names: tuple[str, ...] | None = None


def parse_matrix(text: str) -> PastedMatrix:
    """Read a matrix from text. A first column of words names the rows; a header of words is skipped."""
    side = settings().max_matrix_side
    if len(text) > side * side * _CHARACTERS_PER_CELL:
        raise InputError(
            phrase("That is {count:,} characters, too many for a {side} x {side} matrix.", count=len(text), side=side)
        )
    text = _normalised(text)
    if re.search(r"(?<![^\s,\[])\.\.\.(?![^\s,\]])", text):
        raise InputError(phrase("The matrix was printed with '...' for some rows. Print `x.tolist()` and paste that."))
    bracketed = re.search(r"\[\s*[-+.\d\[]|\(\s*\(", text) and "\t" not in text.partition("[")[0]
    rows = _bracketed_rows(text) if bracketed else _delimited_rows(text)
    cells, row_names = _without_labels(rows)
    return PastedMatrix(parse_cells(cells, _PASTED), row_names)


def parse_cells(cells: Sequence[Sequence[str]], name: str) -> Floats:
    """The numbers in a grid of typed cells. An error names its cell, counting from 1."""
    if not cells or not cells[0]:
        raise InputError(phrase("There are no numbers in {name}. Give a row of numbers for each token.", name=name))
    side = settings().max_matrix_side
    width = len(cells[0])
    if max(len(cells), width) > side:
        raise InputError(
            phrase(
                "The size of {name} is {rows} x {width}. The limit is {side} x {side}.",
                name=name,
                rows=len(cells),
                width=width,
                side=side,
            )
        )
    cleaned = [[_normalised(cell).strip() for cell in row] for row in cells]
    mark = _decimal_mark([cell for row in cleaned for cell in row])
    values = np.empty((len(cells), width))
    for i, row in enumerate(cleaned):
        if len(row) != width:
            raise InputError(
                phrase(
                    "Row {row} of {name} has {count} cells and row 1 has {width}. Make the rows equally long.",
                    row=i + 1,
                    name=name,
                    count=len(row),
                    width=width,
                )
            )
        for j, cell in enumerate(row):
            try:
                values[i, j] = _number(cell, mark, partial(_place, name, i, j))
            except InputError as problem:
                raise CellError(str(problem), i, j) from None
    return values


def to_cells(values: Floats) -> Cells:
    """The shortest text that reads back as exactly these numbers."""
    return [[str(value + 0).removesuffix(".0") for value in row] for row in values]


def _normalised(text: str) -> str:
    # NFKC folds full-width digits, but would also read "2²" as 22.
    folded = (
        character if unicodedata.category(character) == "No" else unicodedata.normalize("NFKC", character)
        for character in text
    )
    return text if text.isascii() else "".join(folded).translate(_MINUS_SIGNS).replace("、", ",")


def _bracketed_rows(text: str) -> Cells:
    if "[" not in text:
        text = text.replace("(", "[").replace(")", "]")
    if re.search(r"\]\s*\]\s*,?\s*\[\s*\[", text):
        raise InputError(phrase("That is several matrices, with three axes. Paste one of them, such as `x[0]`."))
    if text.count("[") != text.count("]"):
        raise InputError(phrase("The brackets do not match. Paste the whole matrix, from its first [ to its last ]."))
    text = re.sub(r"np\.\w+\(([^()\[\]]*)\)", r"\1", text)  # np.float64(0.5) inside a list
    rows = re.findall(r"\[([^\[\]]*)\]", text)
    if len(rows) == 1 and "[[" not in text:  # MATLAB: [1 0; 0 1]
        # Equal lines are rows. NumPy and Python wrap one long row into unequal lines, or after a comma.
        lines = [line.strip() for line in rows[0].splitlines() if line.strip()]
        widths = {len(line.replace(",", " ").split()) for line in lines}
        has_rows = ";" in rows[0] or (len(widths) == 1 and not lines[0].endswith(","))
        rows = re.split(r"[;\n]", rows[0]) if has_rows else rows
    return [re.split(r"\s*,\s*|\s+", row.strip().removesuffix(",").strip()) for row in rows if row.strip()]


def _delimited_rows(text: str) -> Cells:
    if "&" in text and "\\\\" in text:  # LaTeX
        text = re.sub(r"\\(begin|end)\{\w+\}|\$|\n", "", text).replace("\\\\", "\n").replace("&", "\t")
    lines = [line for line in text.splitlines() if line.strip(' \t,;"') and not line.startswith(("sep=", "```"))]
    body = "\n".join(lines)
    if len(lines) == 1 and ";" in body and re.search(r"\d(,? +|,[-\d.]+,)[-\d.]", body):  # 1 0; 0 1
        return _delimited_rows(body.replace(";", "\n"))
    if len(lines) == 1 and ";" in body and all("," in part for part in body.split(";")):
        raise InputError(
            phrase(
                "That could be one row with decimal commas, or rows divided by semicolons. Put each row on its own "
                "line, or use decimal points."
            )
        )
    delimiter = next((mark for mark in "\t;|" if mark in body), None)
    # In "0,5 1,5" the spaces divide the cells and the commas are decimal marks.
    spaced = all(re.search(r"\d +[-+]?\d", line) for line in lines[-2:])
    if delimiter is None and "," in body and not spaced:
        delimiter = ","
    if delimiter is None:
        return [line.split() for line in lines]
    lines = [line for line in lines if line.strip("|-: ")]  # the rule under a Markdown header
    try:
        rows = list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
    except csv.Error as problem:
        raise InputError(
            phrase("The text cannot be split into cells ({problem}). Paste only the numbers.", problem=problem)
        ) from None
    return _without_empty_edges([[cell.strip() for cell in row] for row in rows])


def _without_empty_edges(rows: Cells) -> Cells:
    used = [j for row in rows for j, cell in enumerate(row) if cell]
    return [row[min(used) : max(used) + 1] for row in rows] if used else []


def _without_labels(rows: Cells) -> tuple[Cells, tuple[str, ...] | None]:
    def is_word(cell: str) -> bool:
        looks_numeric = re.fullmatch(r"[-+.,'’ \d]*\d[-+.,/eE%\d]*", cell) or _NOT_FINITE.fullmatch(cell)
        return bool(cell) and not looks_numeric

    def is_heading(row: list[str]) -> bool:
        return all(is_word(cell) or not cell for cell in row)

    while len(rows) > 1 and is_heading(rows[0]):
        rows = rows[1:]
    if len(rows) > 1 and len(rows[1]) > 1:  # headings under an empty corner. pandas counts from 0, and people from 1
        names, width, has_corner = [row[0] for row in rows[1:]], len(rows[1]) - 1, rows[0][:1] == [""]
        header = rows[0][1:] if has_corner else rows[0]
        is_counted = has_corner and header == _counted(1, width) and names == _counted(1, len(names))
        if header == _counted(0, width) or is_counted or (len(header) == width and all(map(is_word, names))):
            return [row[1:] for row in rows[1:]], tuple(names)
    if rows and all(len(row) > 1 and is_word(row[0]) for row in rows):
        return [row[1:] for row in rows], tuple(row[0] for row in rows)
    return rows, None


def _counted(first: int, count: int) -> list[str]:
    return [str(first + i) for i in range(count)]


def _decimal_mark(cells: Sequence[str]) -> str | None:
    """The comma or the point, if the cells show which of the two starts the decimals."""
    last_marks = {
        max(",.", key=cell.rfind)
        for cell in cells
        if ("," in cell or "." in cell) and not re.fullmatch(r"[+-]?[1-9]\d{0,2}([,.]\d{3})+", cell)
    }
    return last_marks.pop() if len(last_marks) == 1 else None


def _place(name: str, row: int, column: int) -> str:
    return phrase("Row {row}, column {column} of {name}", row=row + 1, column=column + 1, name=name)


def _number(cell: str, mark: str | None, place: Callable[[], str]) -> float:
    if not cell:
        raise InputError(phrase("{place} is blank. Type a number there; 0 will do.", place=place()))
    shown = cell if len(cell) <= 24 else cell[:24] + "…"
    if _COULD_BE_THOUSANDS.fullmatch(cell) and mark != ",":
        raise InputError(
            phrase(
                "{place} is “{text}”, which could mean {fraction} or {thousands}. Write it one of those ways.",
                place=place(),
                text=shown,
                fraction=cell.replace(",", "."),
                thousands=cell.replace(",", ""),
            )
        )
    if mark == "," and "." in cell and _COULD_BE_THOUSANDS.fullmatch(cell.replace(".", ",")):
        raise InputError(
            phrase(
                "{place} is “{text}”, which beside decimal commas could mean {fraction} or {thousands}. Write it one "
                "of those ways.",
                place=place(),
                text=shown,
                fraction=cell.replace(".", ","),
                thousands=cell.replace(".", ""),
            )
        )
    grouped = _GROUPED.fullmatch(cell)
    if grouped and (grouped[2] or grouped[3] or grouped[1] not in ",."):
        cell = cell.replace(grouped[1], "")
    numerator, slash, denominator = cell.replace(",", ".").partition("/")
    if _NUMBER.fullmatch(numerator) and (not slash or (_NUMBER.fullmatch(denominator) and float(denominator))):
        value = float(numerator) / float(denominator or 1)
        if math.isfinite(value):
            return value
    raise InputError(phrase("{place} is “{text}”. Type a finite number, such as 0.5 or -2.", place=place(), text=shown))
