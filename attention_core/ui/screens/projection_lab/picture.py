"""The projection lab's picture, and what it offers under Export."""

from functools import partial

from attention_core.experiments import arithmetic, projection
from attention_core.figures import formula
from attention_core.figures.projection import ProjectionFigure
from attention_core.phrases import blanks, say
from attention_core.ui.visit import keeper
from attention_core.ui.visit.exports import Offer, exports
from attention_core.ui.widgets import readings, traces


def draw(figure: ProjectionFigure, remark: str, lead: bool) -> None:
    """`remark` follows the sentence about the weights."""
    traces.offer_tables(figure.tables())
    trace, x, tokens = figure.trace, figure.example.x, figure.example.tokens
    is_flat = x.shape[1] == trace.q.shape[1] == trace.v.shape[1] == 2
    views = [*projection.in_a_plane(trace.q, trace.k), *projection.in_a_plane(trace.v)]
    titles = {"query": say("The query view"), "key": say("The key view"), "value": say("The value view")}
    for (role, title), points in zip(titles.items(), views, strict=True):
        groups = ({"X": (x, tokens)} if is_flat else {}) | {role: (points, tokens)}
        exports().figures[f"{role}_view"] = Offer(title, partial(traces.geometry, "vectors", groups))
    keeper.mount("projection", "stages", figure.data() | {"remark": remark, "words": _words()}, lead=lead)


def _words() -> dict[str, object]:
    return {
        "formula": formula.words(),
        "reading": readings.row_words(),
        "change": readings.change_words(),
        "working": arithmetic.words(),
        "x": say("Each token as an arrow"),
        "query": say("Each token's query in the plane"),
        "key": say("Each token's key in the plane"),
        "value": say("Each token's value in the plane"),
        "token": blanks("The vector of {token}"),
        "basis": blanks("Basis vector {row} of {matrix}"),
        "drag": say(
            "Each row of a matrix is where one basis vector lands. Drag its arrow to bend the plane, "
            "or point at a cell to see its arithmetic."
        ),
        "point": say("Point at a cell to see its arithmetic."),
        "shadows": say(
            "These vectors have more than two dimensions, so they are drawn on the plane that fits them best. "
            "Point at a cell to see its number and its arithmetic."
        ),
    }
