"""The matrices in an NPZ or NPY file, and their labels. A pickle is never opened."""

import io
import re
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from tokenize import TokenError

import numpy as np

from attention_core.errors import InputError
from attention_core.io import archives
from attention_core.phrases import phrase

SUFFIXES = ("npz", "npy")
_GROWTH = 6  # the expanded file, its arrays, and a copy as float32
_LONGEST_LABEL = 1000  # bytes


@dataclass(frozen=True, eq=False)
class ArrayFile:
    matrices: Mapping[str, np.ndarray]  # those likeliest to be weights come first
    texts: Mapping[str, np.ndarray]
    unread: tuple[str, ...]  # pickled or damaged

    def labels(self, matrix: str) -> tuple[Sequence[str] | None, Sequence[str] | None]:
        """Of its rows, and of its columns if they have others."""
        n, m = self.matrices[matrix].shape[-2:]
        loose = [name for name in self.texts if "/" not in name]
        rows = self._first([f"{matrix}/rows", "queries", "tokens", "labels", *loose], n)
        columns = self._first([f"{matrix}/columns", "keys", "tokens", "labels", *loose], m)
        return rows, None if columns == rows else columns

    def _first(self, names: Sequence[str], length: int) -> list[str] | None:
        found = (self.texts[name] for name in names if name in self.texts and self.texts[name].size == length)
        cells = next((array.ravel().tolist() for array in found), None)
        return cells and [cell.decode(errors="replace") if isinstance(cell, bytes) else cell for cell in cells]


def read_arrays(data: bytes) -> ArrayFile:
    members = {"weights": _array(io.BytesIO(data))} if data.startswith(np.lib.format.MAGIC_PREFIX) else _members(data)
    arrays = {name: array for name, array in members.items() if array is not None}
    unread = tuple(name for name in members if name not in arrays)
    matrices = {name: a for name, a in arrays.items() if a.dtype.kind in "fiub" and 2 <= a.ndim <= 5 and a.size}
    if not matrices:
        advice = phrase("Save the weights with np.savez(path, weights=array, tokens=strings).")
        if unread:
            raise InputError(
                phrase("The file is damaged or holds pickles, which are never opened. {advice}", advice=advice)
            )
        raise InputError(phrase("The file holds no matrix of numbers. {advice}", advice=advice))
    matrices = _stacked(matrices) | matrices
    in_order = sorted(matrices, key=lambda name: (not _looks_like_weights(matrices[name]), -matrices[name].ndim))
    texts = {name: a for name, a in arrays.items() if a.dtype.kind in "US" and a.itemsize <= 4 * _LONGEST_LABEL}
    return ArrayFile({name: matrices[name] for name in in_order}, texts, unread)


def _members(data: bytes) -> dict[str, np.ndarray | None]:
    try:
        with zipfile.ZipFile(io.BytesIO(archives.expanded(data, _GROWTH))) as archive:
            return {name.removesuffix(".npy"): _array(io.BytesIO(archive.read(name))) for name in archive.namelist()}
    except InputError:
        raise
    except archives.DAMAGE:
        raise InputError(
            phrase(
                "This is not an NPZ file, or it is damaged. Save it with np.savez(path, weights=array, tokens=strings)."
            )
        ) from None


def _array(file: io.BytesIO) -> np.ndarray | None:
    try:
        return np.lib.format.read_array(file, allow_pickle=False)
    except (ValueError, EOFError, MemoryError, OverflowError, SyntaxError, TokenError, TypeError):
        return None


def _stacked(matrices: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """`np.savez(path, *attentions)` writes arr_0, arr_1 and so on: one for each layer."""
    numbered = {name: int(match[1]) for name in matrices if (match := re.fullmatch(r"\D*(\d{1,4})", name))}
    names = sorted(numbered, key=numbered.__getitem__)
    if len(names) < 2 or len({matrices[name].shape for name in names}) > 1 or matrices[names[0]].ndim not in (3, 4):
        return {}
    return {f"{names[0]} … {names[-1]}": np.stack([matrices[name] for name in names])}


def _looks_like_weights(matrix: np.ndarray) -> bool:
    first = np.nan_to_num(matrix[(0,) * (matrix.ndim - 2)])
    return matrix.dtype.kind == "f" and first.min() >= 0 and 0 < first.sum(axis=-1).max() < 1.01
