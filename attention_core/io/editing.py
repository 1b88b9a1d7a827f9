"""Small acts on a page's matrices. Each applies to the latest state, so acts made in a hurry all hold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count

from attention_core.errors import InputError
from attention_core.io.matrices import Cells, parse_matrix, to_cells
from attention_core.phrases import phrase
from attention_core.settings import settings

_WORDS = (  # noqa: SIM905 (a list would take 64 lines)
    "dog ran far bird sang fish swam sun rose rain fell wind blew tree grew leaf moon shone boat sailed sea hill fox "
    "hid owl flew bee hummed cow ate hay frog leapt pond snow lay deep fire burned bell rang door shut key lost map "
    "found road bent star cup tea hot pen wrote book read song town woke day went night came"
).split()
_MOST_STEPS = 50


def named(typed: Sequence[str], length: int) -> list[str]:
    """The names as typed, and then unused words up to `length`."""
    words = (f"{word}{turn if turn > 1 else ''}" for turn in count(1) for word in _WORDS)
    unused = (word for word in words if word not in typed)
    return [typed[i] if i < len(typed) else next(unused) for i in range(length)]


@dataclass
class Sheet:
    """Matrices as typed. Axes with the same name grow and shrink together."""

    cells: dict[str, Cells]
    axes: Mapping[str, tuple[str, str]]  # of each matrix: its rows and its columns
    names: dict[str, list[str]]  # along each axis that is made of tokens

    def write(self, matrix: str, row: int, column: int, texts: Sequence[str]) -> None:
        """Some cells of one row. An earlier act may have made the matrix smaller, so it grows to hold them."""
        self._fill(matrix, row, column, [list(texts)])

    def rename(self, matrix: str, row: int, names: Sequence[str]) -> None:
        axis = self.axes[matrix][0]
        _check_size(row + len(names), 1)
        known = named(self.names[axis], max(len(self.names[axis]), len(self.cells[matrix]), row))
        self.names[axis] = [*known[:row], *names, *known[row + len(names) :]]

    def resize(self, matrix: str, side: int, change: int) -> None:
        """`side` is 0 for rows and 1 for columns."""
        length = _shape(self.cells[matrix])[side] + change
        if 1 <= length <= settings().max_matrix_side:
            for other, axes in self.axes.items():
                shape = zip(axes, _shape(self.cells[other]), strict=True)
                rows, columns = (length if axis == self.axes[matrix][side] else size for axis, size in shape)
                self.cells[other] = _resized(self.cells[other], rows, columns)

    def paste(self, matrix: str, row: int, column: int, text: str) -> None:
        """Fill from a cell, as a spreadsheet does. A block in the first cell is the whole new matrix."""
        pasted = parse_matrix(text)
        if (row, column) == (0, 0) and min(pasted.values.shape) > 1:
            self.cells[matrix] = to_cells(pasted.values)
        else:
            self._fill(matrix, row, column, to_cells(pasted.values))
        self._take_names(matrix, row, pasted.row_names)

    def replace(self, matrix: str, text: str) -> None:
        """Its partners stay as they are: trimming them to fit would throw away typed numbers."""
        pasted = parse_matrix(text)
        self.cells[matrix] = to_cells(pasted.values)
        self._take_names(matrix, 0, pasted.row_names)

    def _take_names(self, matrix: str, row: int, names: Sequence[str] | None) -> None:
        if names and self.axes[matrix][0] in self.names:
            self.rename(matrix, row, names)

    def _fill(self, matrix: str, row: int, column: int, block: Cells) -> None:
        needed = row + len(block), column + len(block[0])
        _check_size(*needed)
        for side, axis in enumerate(self.axes[matrix]):
            if needed[side] > _shape(self.cells[matrix])[side]:
                self._grow(axis, needed[side])
        self.cells[matrix] = grid = [list(each) for each in self.cells[matrix]]
        for i, texts in enumerate(block, row):
            grid[i][column : column + len(texts)] = texts

    def _grow(self, grown: str, length: int) -> None:
        for matrix, axes in self.axes.items():
            shape = zip(axes, _shape(self.cells[matrix]), strict=True)
            rows, columns = (max(size, length) if axis == grown else size for axis, size in shape)
            self.cells[matrix] = _resized(self.cells[matrix], rows, columns)


Snapshot = dict[str, str | None]


@dataclass
class History:
    """The states that Undo and Redo move between."""

    states: list[Snapshot] = field(default_factory=list)
    at: int = -1

    def note(self, now: Snapshot) -> None:
        """The browser's Back and Forward also move between neighbours. Anything else is a new step."""
        for index in (self.at, self.at - 1, self.at + 1):
            if 0 <= index < len(self.states) and self.states[index] == now:
                self.at = index
                return
        self.add(now)

    def add(self, now: Snapshot) -> None:
        if not self.states or self.states[self.at] != now:
            self.states = [*self.states[: self.at + 1][-_MOST_STEPS:], now]
            self.at = len(self.states) - 1

    def can_move(self, by: int) -> bool:
        return 0 <= self.at + by < len(self.states)

    def move(self, by: int) -> Snapshot:
        self.at += by if self.can_move(by) else 0
        return self.states[self.at]


def _shape(cells: Cells) -> tuple[int, int]:
    return len(cells), len(cells[0])


def _resized(cells: Cells, rows: int, columns: int) -> Cells:
    return [[*row, *["0"] * columns][:columns] for row in [*cells, *[[]] * rows][:rows]]


def _check_size(rows: int, columns: int) -> None:
    side = settings().max_matrix_side
    if max(rows, columns) > side:
        raise InputError(
            phrase(
                "That would reach row {rows}, column {columns}. The limit is {side} x {side}.",
                rows=rows,
                columns=columns,
                side=side,
            )
        )
