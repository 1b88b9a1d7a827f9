"""An input that is not text: positions of an axis lie on a photograph or a spectrogram."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from attention_core.arrays import Bools, Floats, Ints
from attention_core.errors import InputError
from attention_core.phrases import phrase

_LONGEST_REGION = 20_000  # characters


@dataclass(frozen=True, eq=False)
class Picture:
    """What a model saw, and which of its keys lie where on it."""

    pixels: np.ndarray  # uint8: (height, width, 3) for an image, (bands, frames) for a spectrogram
    grid: tuple[int, int]  # rows and columns of keys over the picture
    first_key: int = 0  # class and register tokens come before the patches


@dataclass(frozen=True, eq=False)
class PictureTokens:
    """A picture among the words of a prompt, and which of the prompt's tokens lie where on it."""

    pixels: np.ndarray  # uint8: (height, width, 3)
    # The position of the token at each row and column. With tiles, a coarser overview of the whole comes second.
    grids: tuple[Ints, ...]

    @property
    def shape(self) -> tuple[int, int]:
        rows, columns = self.grids[0].shape
        return rows, columns

    @property
    def positions(self) -> Ints:
        return np.sort(np.concatenate([grid.ravel() for grid in self.grids]))

    def spread(self, values: Floats) -> Floats:
        """(..., tokens) -> (..., rows, columns). An overview's token shares its value among the patches under it."""
        fine, *coarse = self.grids
        laid_out = values[..., fine]
        for grid in coarse:
            down, across = map(overlaps, grid.shape, fine.shape)
            laid_out = laid_out + down.T @ values[..., grid] @ across
        return laid_out

    def positions_in(self, region: Bools) -> Ints:
        """The tokens that show any of these patches. `region` is (rows, columns)."""
        found = []
        for grid in self.grids:
            down, across = map(overlaps, grid.shape, self.shape)
            found.append(grid[down @ region @ across.T > 0])
        return np.sort(np.concatenate(found))


def overlaps(count: int, other_count: int) -> Floats:
    """(count, other_count): a length is cut evenly in two ways. The share of each piece in each other piece."""
    own, other = np.arange(count)[:, None] * other_count, np.arange(other_count) * count  # in whole units
    shared = np.minimum(own + other_count, other + count) - np.maximum(own, other)
    return (np.maximum(shared, 0) / other_count).astype(np.float32)


def as_region(given: Any, shape: tuple[int, int]) -> Bools:
    """A grid of any size, stretched over the patches. As text it is rows of 0 and 1 between slashes: "10/00"."""
    try:
        is_text = isinstance(given, str) and len(given) <= _LONGEST_REGION
        grid = np.array([list(map(int, row)) for row in given.split("/")] if is_text else given, float)
    except (ValueError, TypeError):
        grid = np.empty(0)
    if grid.ndim != 2 or not grid.size or not np.isin(grid, (0, 1)).all():
        raise InputError(phrase('A region is a grid of 0 and 1, such as "10/00" for the top left quarter.'))
    down, across = map(overlaps, shape, grid.shape)
    return down @ grid @ across.T > 0


def even_regions(shape: tuple[int, int], side: int) -> dict[tuple[int, int], Bools]:
    """At most side x side blocks of whole patches, by their row and column, as even as the grid allows."""
    row, column = (np.arange(count) * min(side, count) // count for count in shape)
    return {(i, j): np.outer(row == i, column == j) for i in range(row[-1] + 1) for j in range(column[-1] + 1)}
