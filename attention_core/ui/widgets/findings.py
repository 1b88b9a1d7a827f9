"""A circuit's graph, bars of scores and lit sentences, each also offered under Export."""

from collections.abc import Callable
from functools import partial
from typing import Any

from attention_core.figures.bars import BarsFigure
from attention_core.figures.circuit import CircuitFigure
from attention_core.figures.lit_pairs import LitPairsFigure
from attention_core.ui.visit.exports import Offer, exports
from attention_core.ui.visit.keeper import mount
from attention_core.ui.widgets.show import digest


def circuit(figure: CircuitFigure, on_select: Callable[[str], None], lead: bool = False) -> None:
    """`on_select` hears a head's name, such as "9.9"."""
    _draw("circuit", figure, lambda event: on_select(str(event["head"])), lead)


def bars(figure: BarsFigure, lead: bool = False) -> None:
    _draw("bars", figure, None, lead)


def lit_pairs(figure: LitPairsFigure) -> None:
    _draw("lit_pairs", figure, None, lead=False)


def _draw(
    view: str,
    figure: CircuitFigure | BarsFigure | LitPairsFigure,
    on_event: Callable[[dict[str, Any]], None] | None,
    lead: bool,
) -> None:
    exports().figures[figure.id] = Offer(figure.title, partial(_still, f"{view}_chart", figure))
    data = figure.data()
    mount(view, figure.id, data | {"shows": digest(data)}, on_event, lead)


def _still(chart_name: str, figure: object) -> Any:
    from attention_core.figures.charts import circuits  # late: Altair is slow to import

    return getattr(circuits, chart_name)(figure)
