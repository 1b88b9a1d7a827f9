"""The roles that the atlas has measured on its built-in corpus, which Inspect heads shows as badges."""

from __future__ import annotations

from typing import TYPE_CHECKING

from attention_core.server import access

if TYPE_CHECKING:
    import pandas as pd

_by_model: dict[str, pd.DataFrame] = {}


def keep(model: str, roles: pd.DataFrame) -> None:
    """Only models on the menu are kept, so that visitors cannot make this grow."""
    if model in access.offered():
        _by_model[model] = roles


def of(model: str) -> pd.DataFrame | None:
    return _by_model.get(model)
