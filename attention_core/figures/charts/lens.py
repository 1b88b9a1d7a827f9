"""The logit lens, for a paper."""

import altair as alt

from attention_core.figures.charts.base import Chart, chart
from attention_core.figures.lens import LensFigure
from attention_core.figures.palette import PALETTE
from attention_core.phrases import say


def lens_chart(figure: LensFigure) -> Chart:
    # Cells are placed by position, so that equal tokens stay apart.
    axis = alt.Axis(labelExpr=f"tokens[indexof({list(figure.positions)}, datum.value)]", labelAngle=0, orient="top")
    base = chart(figure.frame()).encode(
        x=alt.X("position:O", title=None, axis=axis), y=alt.Y("layer:O", title=say("layer"))
    )
    scale = alt.Scale(domain=[0, 1], range=PALETTE["light"]["weights"])
    cells = base.mark_rect(stroke="white").encode(
        color=alt.Color("probability:Q", scale=scale, title=say("probability"))
    )
    ink = alt.when(alt.datum.probability > 0.55).then(alt.value("white")).otherwise(alt.value("black"))
    words = base.mark_text(limit=66).encode(text="label:N", color=ink)
    size = {"width": 70 * len(figure.positions), "height": 22 * len(figure.labels)}
    drawing = alt.layer(cells, words).add_params(alt.param(name="tokens", value=list(figure.tokens)))
    return drawing.properties(title=figure.title, autosize="pad", **size)
