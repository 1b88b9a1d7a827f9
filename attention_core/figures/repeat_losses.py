"""A text said twice, with a column for the loss at each token."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from attention_core.figures.charts.base import Chart, alt, plot
from attention_core.figures.figure import Export, Figure
from attention_core.figures.palette import ACCENT, GREY
from attention_core.phrases import said, say

if TYPE_CHECKING:
    import pandas as pd

_COLOURS = (ACCENT, GREY)


@dataclass(frozen=True, eq=False)
class RepeatLosses(Figure):
    view = "repeat_losses"

    id: str
    title: str
    losses: Mapping[str, pd.DataFrame]  # of one model or two, by name, as `analysis.token_losses` gives them
    repeat_begins: int  # a position

    @property
    def tokens(self) -> Sequence[tuple[int, str]]:
        first = next(iter(self.losses.values()))
        return list(zip(first["position"].tolist(), first["label"], strict=True))

    def data(self) -> dict[str, Any]:
        by_token = zip(*(table["loss"].tolist() for table in self.losses.values()), strict=True)
        columns = [(position, label, losses) for (position, label), losses in zip(self.tokens, by_token, strict=True)]
        halves = (
            (say("The first time"), [each[1:] for each in columns if each[0] < self.repeat_begins]),
            (say("The repeat"), [each[1:] for each in columns if each[0] >= self.repeat_begins]),
        )
        return {
            "title": self.title,
            "halves": [{"title": title, "columns": some} for title, some in halves],
            "series": list(zip(self.losses, _COLOURS, strict=False)),
        }

    def chart(self) -> Chart:
        names = [said(name) for name in self.losses]
        rows = [
            {"column": column, "loss": loss, "model": name}
            for name, table in zip(names, self.losses.values(), strict=True)
            for column, loss in enumerate(table["loss"])
        ]
        axis = alt.Axis(labelExpr="labels[datum.value]", title=None, labelAngle=-50, labelOverlap=True)
        colours = alt.Color("model:N", scale=alt.Scale(domain=names, range=_COLOURS), title=None)
        x, y = alt.X("column:O", axis=axis), alt.Y("loss:Q", title=say("loss"))
        chart = plot(rows).mark_bar().encode(x, y, colours, alt.XOffset("model:N", sort=names))
        labels = alt.param(name="labels", value=[label for _, label in self.tokens])
        return chart.add_params(labels).properties(title=self.title, width=min(900, 34 * len(self.tokens)), height=240)

    def exports(self) -> list[Export]:
        return [Export(self.id, self.title, self.chart, table=self._table)]

    def _table(self) -> pd.DataFrame:
        whole, *ablated = self.losses.values()
        return whole.assign(loss_with_heads_off=ablated[0]["loss"]) if ablated else whole
