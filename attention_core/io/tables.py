"""Numbers to take away: CSV that is safe to open in a spreadsheet, and NPZ."""

from __future__ import annotations

import io
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from attention_core.phrases import in_english

if TYPE_CHECKING:
    import pandas as pd

_STARTS_A_FORMULA = ("=", "+", "-", "@", "\t", "\r", "＝", "＋", "－", "＠")


def to_csv(table: pd.DataFrame, notes: Sequence[str] = ()) -> bytes:
    """UTF-8 with a byte-order mark, which Excel needs. Text that looks like a formula gets an apostrophe.

    Notes go in a last column, on every row, so that the file stays a plain table and a filtered row keeps them.
    """
    if notes:
        table = table.assign(export_note=" ".join(map(in_english, notes)))
    safe = table.rename(columns=_as_text)
    for position, dtype in enumerate(safe.dtypes):
        if dtype.kind not in "fiub":
            safe.isetitem(position, np.array([_as_text(cell) for cell in safe.iloc[:, position]], object))
    return safe.to_csv(index=False, lineterminator="\r\n").encode("utf-8-sig")


def to_npz(tables: Mapping[str, pd.DataFrame], arrays: Mapping[str, np.ndarray], notes: Sequence[str] = ()) -> bytes:
    """Each array, each table's columns as `table/column`, and notes as `export_note`. It loads without pickle."""
    contents: dict[str, Any] = dict(arrays)
    if notes:
        contents["export_note"] = np.array([in_english(note) for note in notes])
    for name, table in tables.items():
        for column, cells in table.items():
            numeric = cells.dtype.kind in "fiub"
            contents[f"{name}/{column}"] = cells.to_numpy() if numeric else np.array([str(c) for c in cells])
    buffer = io.BytesIO()
    np.savez_compressed(buffer, allow_pickle=False, **contents)
    return buffer.getvalue()


def _as_text(cell: Any) -> Any:
    is_formula = isinstance(cell, str) and cell.lstrip(" \n").startswith(_STARTS_A_FORMULA)
    return f"'{cell}" if is_formula else cell
