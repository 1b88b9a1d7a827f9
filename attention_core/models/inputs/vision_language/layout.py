"""Where in the picture each of its tokens lies, found by survey, with no code for any architecture.

Between a picture and its tokens lie resizing, cropping, tiles, and a shuffle that packs several patches into one.
Two questions see through them all: which input numbers does each token depend on, and which place in the picture
did each of those numbers come from?
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from attention_core.arrays import Floats, Ints

NO_TOKEN = -1
_SAMPLING_STEP = 11  # of a token's thousands of numbers, a few hundred are enough. No patch's side has this factor
_EDGE = 0.012  # an edge that is measured this near to the picture's own is taken to be it


class NotAGridError(Exception):
    """The tokens do not lie in rows and columns."""


@dataclass(frozen=True, eq=False)
class TokenGrids:
    grids: tuple[Ints, ...]  # the token at each row and column. With tiles, a coarser overview comes second
    extent: tuple[float, float, float, float]  # left, top, right and bottom of what they cover, as shares


def owners(tokens_of: Callable[[Tensor], Tensor], pixel_values: Tensor) -> Ints:
    """For each input number, the token that depends on it. `tokens_of` must leave out the layers that mix tokens.

    Gradient b comes from the tokens whose number has bit b set. So seven gradients tell 64 tokens apart.
    """
    random = torch.Generator().manual_seed(0)
    with torch.inference_mode(False), torch.enable_grad():
        noise = torch.randn(pixel_values.shape, generator=random).requires_grad_()
        tokens = tokens_of(noise)  # (tokens, width)
        numbers = torch.arange(1, len(tokens) + 1)[:, None]
        push = torch.randn(tokens.shape, generator=random)
        found = torch.zeros(noise.shape, dtype=torch.long)
        for bit in range(len(tokens).bit_length()):
            (slopes,) = torch.autograd.grad(tokens, noise, (push * (numbers >> bit & 1)).to(tokens), retain_graph=True)
            found += (slopes != 0).long() << bit
    if found.max() > len(tokens):  # the bits of several tokens
        raise NotAGridError
    return (found.flatten() - 1).int().numpy()


def survey(owner: Ints, tiles: int, levels_of: Callable[[Image.Image], Tensor], size: tuple[int, int]) -> TokenGrids:
    """`owner` is that of one tile. `levels_of` is the processor, told to leave a picture's levels from 0 to 255."""
    per_tile = owner.max() + 1
    step = _SAMPLING_STEP if len(owner) > 2000 * per_tile else 1
    tile, within = np.divmod(np.arange(0, tiles * len(owner), step), len(owner))
    sampled = np.where(owner[within] == NO_TOKEN, NO_TOKEN, owner[within] + tile * per_tile)
    return _arranged(sampled, _places(lambda picture: levels_of(picture).flatten()[::step], size))


def _places(levels_of: Callable[[Image.Image], Tensor], size: tuple[int, int]) -> Floats:
    """(2, input numbers): how far across and down the picture each one came from, or NaN for padding.

    The processor is given a picture whose brightness is its x, and one whose brightness is its y.
    """
    width, height = size

    def processed(brightness: Floats) -> Floats:
        grey = np.broadcast_to(np.rint(255 * brightness).astype(np.uint8), (height, width))
        return levels_of(Image.fromarray(grey).convert("RGB")).float().numpy() / 255

    across, down = (np.arange(width) + 0.5) / width, (np.arange(height)[:, None] + 0.5) / height
    found = np.stack([processed(across), processed(down)])
    found[:, np.abs(found[0] + processed(1 - across) - 1) > 0.02] = np.nan  # padding does not follow the picture
    return found


def _arranged(owner: Ints, place: Floats) -> TokenGrids:
    """A token that depends on no part of the picture, such as a separator between rows, is in no grid."""
    is_used = (owner != NO_TOKEN) & ~np.isnan(place[0])
    owner, place = owner[is_used], place[:, is_used].astype(float)
    counts = np.bincount(owner)
    if not len(tokens := np.flatnonzero(counts)):
        raise NotAGridError

    def mean(values: Floats) -> Floats:
        return np.stack([np.bincount(owner, axis)[tokens] for axis in values]) / counts[tokens]

    centres = mean(place)  # (2, tokens)
    sides = np.sqrt(12 * np.maximum(mean(place**2) - centres**2, 0))  # an even spread over w has variance w² / 12
    is_coarse = sides.prod(axis=0) > 1.6 * np.median(sides.prod(axis=0))
    levels = [_grid(tokens[some], centres[:, some], sides[:, some]) for some in (~is_coarse, is_coarse) if some.any()]
    if not np.allclose(levels[0].extent, levels[-1].extent, atol=0.03):
        raise NotAGridError
    return TokenGrids(tuple(level.grids[0] for level in levels), levels[0].extent)


def _grid(tokens: Ints, centres: Floats, sides: Floats) -> TokenGrids:
    (column, left, right), (row, top, bottom) = map(_lines, centres, np.median(sides, axis=1))
    grid = np.full((row.max() + 1, column.max() + 1), NO_TOKEN)
    grid[row, column] = tokens
    if grid.size != len(tokens) or NO_TOKEN in grid:
        raise NotAGridError
    return TokenGrids((grid,), (left, top, right, bottom))


def _lines(centres: Floats, side: float) -> tuple[Ints, float, float]:
    """Along one axis: the row or column of each token, and where the first begins and the last ends."""
    ordered = np.sort(centres)
    line = np.searchsorted(ordered[1:][np.diff(ordered) > 0.3 * side], centres, side="right")
    count = line.max() + 1
    is_whole = (line > 0) & (line < count - 1) if count > 3 else line >= 0  # those at the edge may be part padding
    step, first = np.polyfit(line[is_whole], centres[is_whole], 1) if count > 1 else (side, centres.mean())
    if not 0.6 * step < side < 1.4 * step:  # tokens that overlap, or leave gaps
        raise NotAGridError
    start, end = first - step / 2, first + step * (count - 0.5)
    slack = max(_EDGE, step / 10)
    return line, 0.0 if abs(start) < slack else float(start), 1.0 if abs(end - 1) < slack else float(end)
