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


def matrix_frame(values: np.ndarray, rows: Sequence[str], columns: Sequence[str]) -> pd.DataFrame:
    """A labelled matrix. Labels carry their position, so that equal tokens stay apart, and are in English."""
    import pandas as pd

    frame = pd.DataFrame(values, columns=[f"{j}: {in_english(label)}" for j, label in enumerate(columns)])
    frame.insert(0, "row", [f"{i}: {in_english(label)}" for i, label in enumerate(rows)])
    return frame


def to_csv(table: pd.DataFrame) -> bytes:
    """UTF-8 with a byte-order mark, which Excel needs. Text that looks like a formula gets an apostrophe."""
    safe = table.rename(columns=_as_text)
    for position, dtype in enumerate(safe.dtypes):
        if dtype.kind not in "fiub":
            safe.isetitem(position, np.array([_as_text(cell) for cell in safe.iloc[:, position]], object))
    return safe.to_csv(index=False, lineterminator="\r\n").encode("utf-8-sig")


def to_npz(tables: Mapping[str, pd.DataFrame], arrays: Mapping[str, np.ndarray]) -> bytes:
    """Each array, and each column of each table as `table/column`. It loads without pickle."""
    contents: dict[str, Any] = dict(arrays)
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
