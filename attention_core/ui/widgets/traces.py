"""A trace with its formula and its arithmetic, as the hand lab draws it."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from attention_core.experiments import arithmetic
from attention_core.figures import formula
from attention_core.figures.table import Table
from attention_core.figures.trace import TraceFigure
from attention_core.phrases import blanks, say
from attention_core.ui.visit import keeper
from attention_core.ui.visit.exports import Offer, exports
from attention_core.ui.widgets import readings


def draw(
    figure: TraceFigure, *, sources: Mapping[str, str] | None = None, keeps_choice: bool = False, lead: bool = False
) -> None:
    """`draw(TraceFigure(trace, tokens))` is read-only: any cell can be chosen, and the browser writes it out.

    `sources` names the page's editable matrices behind "q", "k" and "v", whose arrows can then be dragged.
    With `keeps_choice`, the chosen cell goes into the page's state as `step`, `row` and `column`.
    """
    offer_tables(figure.tables())
    trace = figure.read
    if figure.step != "mix" and trace.q.shape[1] == 2:
        angle = partial(geometry, "angle", trace.q, trace.k, figure.queries, figure.key_labels, *figure.cell)
        exports().figures[f"{figure.id}angle"] = Offer(say("Queries and keys"), angle)
    if figure.step == "mix" and trace.v.shape[1] == 2:
        points = trace.v, trace.output, trace.weights
        hull = partial(geometry, "hull", *points, figure.queries, figure.key_labels, figure.cell[0])
        exports().figures[f"{figure.id}hull"] = Offer(say("Values and outputs"), hull)
    data = figure.data() | {"sources": sources, "keeps_choice": keeps_choice, "words": words()}
    keeper.mount("trace", figure.id or "stages", data, lead=lead)


def offer_tables(tables: Sequence[Table]) -> None:
    for table in tables:
        exports().figures[table.id] = Offer(table.title, partial(_table_chart, table))
        exports().add_matrix(table.id, table.title, table.values, table.rows, table.column_labels)


def geometry(chart_name: str, *arguments: object) -> Any:
    """A chart of `charts.geometry`, made only when it is exported: Altair is slow."""
    from attention_core.figures.charts import geometry as charts

    return getattr(charts, chart_name)(*arguments)


def _table_chart(table: Table) -> Any:
    from attention_core.figures.charts import stills

    return stills.table_chart(table)


def words() -> dict[str, object]:
    return {
        "formula": formula.words(with_steps=True),
        "reading": readings.row_words(),
        "working": arithmetic.words(),
        "of_key": blanks("Query {query}, key {key}"),
        "of_dimension": blanks("Query {query}, dimension {column}"),
        "query": blanks("The query of {token}"),
        "key": blanks("The key of {token}"),
        "value": blanks("The value of {token}"),
        "vector": blanks("The vector of {token}"),
        "output": say("output"),
        "angles": say("The queries and keys as arrows, with the chosen angle"),
        "hull": say("Each output lies inside the hull of the values"),
        "drag": say("Drag the tip of an arrow, or use the arrow keys."),
        "no_plane": say("With two dimensions, the vectors are drawn as arrows that you can drag."),
    }
