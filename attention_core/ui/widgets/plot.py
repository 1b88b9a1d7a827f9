"""Line charts that the browser draws itself. They cost a rerun far less than Vega's."""

from functools import partial
from typing import TYPE_CHECKING

from attention_core.figures.curves import Curves
from attention_core.ui.visit.exports import Offer, exports
from attention_core.ui.visit.keeper import mount
from attention_core.ui.widgets.show import digest

if TYPE_CHECKING:
    from attention_core.figures.charts.base import Chart


def curves(*panels: Curves, lead: bool = False) -> None:
    """Side by side, wrapping on a narrow screen. Each is also offered under Export.

    plot.curves(Curves("loss", "Loss", "The loss at each step", Ruler("step"), Ruler("loss", log=True), lines))
    """
    for panel in panels:
        offer(panel)
    data = [panel.data() for panel in panels]
    mount("curves", panels[0].id, {"panels": data, "leads": lead, "shows": digest(data)})


def offer(figure: Curves) -> None:
    exports().figures[figure.id] = Offer(figure.title, partial(_still, figure))


def _still(figure: Curves) -> "Chart":
    from attention_core.figures.charts.curves import curves_chart  # late: Altair is slow to import

    return curves_chart(figure)
