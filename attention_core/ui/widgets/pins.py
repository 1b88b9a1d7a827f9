"""The pinned query and key. They are stored as token positions, so they outlast merging and hiding."""

from attention_core.text.maps import HeadMap
from attention_core.ui.visit import state

NAMES = ("token", "key", "trail")  # the trail holds the cells that were pinned on the way to this one
_NONE = -1


class Pin:
    def __init__(self, shown: HeadMap, default_token: int | None = None) -> None:
        self._shown = shown
        default = shown.rows.positions[shown.telling_row()].start if default_token is None else default_token
        self.row = shown.rows.index_of(state.integer("token", default, _NONE, shown.rows.length - 1))
        self.column = shown.columns.index_of(state.integer("key", _NONE, _NONE, shown.columns.length - 1))

    @property
    def cell(self) -> tuple[int, int | None] | None:
        return None if self.row is None else (self.row, self.column)

    @property
    def tokens(self) -> tuple[int | None, int | None]:
        """The first token of the pinned query, and of the pinned key."""
        row, column, shown = self.row, self.column, self._shown
        return (
            None if row is None else shown.rows.positions[row].start,
            None if column is None else shown.columns.positions[column].start,
        )

    def store(self, row: int | None, column: int | None) -> None:
        token = _NONE if row is None else self._shown.rows.positions[row].start
        state.update(token=token, key=None if column is None else self._shown.columns.positions[column].start)
