"""The parts of Inspect heads: all the heads, and one head."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import streamlit as st

from attention_core.analysis import maps
from attention_core.analysis.roles import badges
from attention_core.figures.grid import GridFigure
from attention_core.figures.head import HeadFigure
from attention_core.figures.scale import Scale
from attention_core.models.catalogue import CATALOGUE
from attention_core.models.patterns import STATISTICS
from attention_core.models.run import Run
from attention_core.server import known_roles
from attention_core.text.maps import HeadMap
from attention_core.ui import prose
from attention_core.ui.visit import serving, state
from attention_core.ui.visit.exports import Offer, exports
from attention_core.ui.widgets import controls, readings, show
from attention_core.ui.widgets.measures import NOTES, View
from attention_core.ui.widgets.pins import Pin

KINDS = {"cross": "Cross", "encoder": "Encoder", "decoder": "Decoder"}
_LINK = "inspected"
_MOST_CELLS_SENT_AHEAD = 144 * 32 * 32  # 0.6 MB: every head of BERT on 32 tokens


@dataclass(frozen=True)
class Chosen:
    """One head of one run, as the visitor wants to see it."""

    run: Run
    run_key: Hashable
    kind: str
    layer: int
    head: int | None
    view: View

    def map(self) -> HeadMap:
        return self.view.of(self.run, self.run_key, self.layer, self.head, self.kind)


def first_query(run: Run, kind: str) -> int | None:
    """The token to open on: the example's own, the class token, or the first that the model wrote."""
    tokens, entry = run.stack(kind).queries, CATALOGUE.get(run.card.name)
    if run.card.modality == "image":
        return 0
    if run.written and tokens.boundary:
        return tokens.boundary - 1
    is_example = entry and entry.word and state.current().shown.get("text") == entry.text
    found = [i for i, label in enumerate(tokens.labels) if is_example and entry and label == entry.word]
    return found[-1] if found else None


def pick_order(run: Run, kind: str) -> tuple[str, str]:
    """The statistics to sort and to tint by; "none" for neither."""
    available = {name: title for name, title in STATISTICS.items() if name in run.stack(kind).statistics}
    return (
        controls.menu("sort", "Sort heads by", {"none": "Layer", **available}, "none"),
        controls.menu("tint", "Tint by", {"none": "Nothing", **available}, "none"),
    )


def all_heads(chosen: Chosen, shown: HeadMap, sort: str, tint: str, query: int | None) -> None:
    run, kind, view = chosen.run, chosen.kind, chosen.view
    statistics, (_, heads) = run.stack(kind).statistics, run.card.shape(kind)
    options: dict = {"note": "Heads are layer.head, from 0. Each has its own colour scale."}
    if run.card.modality == "image" and run.picture:
        picture = run.picture
        rows = serving.in_turn((chosen.run_key, "rows", query or 0), lambda: maps.query_rows(run, query or 0))
        options |= {
            "thumbnails": rows[:, picture.first_key :].reshape(-1, *picture.grid),
            "backdrop": picture.pixels,
        }
    elif view.merge_words or view.hide_special:
        trims = (kind, view.merge_words, view.hide_special)
        options["thumbnails"] = serving.in_turn((chosen.run_key, *trims), lambda: maps.thumbnails(run, *trims))
    else:
        options["thumbnails"] = maps.thumbnails(run, kind)
    is_whole = view.measure == "weights" and not run.picture and options["thumbnails"].shape[1:] == shown.values.shape
    if is_whole and options["thumbnails"].size <= _MOST_CELLS_SENT_AHEAD:
        options["feeds"] = _LINK
    if sort != "none":
        options["order"] = np.argsort(-statistics[sort].ravel(), kind="stable")
    if (measured := sort if tint == "none" else tint) != "none":
        options |= {
            "values": statistics[measured].ravel(),
            "value_title": STATISTICS[measured],
            "tinted": tint != "none",
        }
    selected = None if chosen.head is None else chosen.layer * heads + chosen.head
    figure = GridFigure.of_heads(
        "grid", "All heads", run.card.shape(kind), selected=selected, hint="Click a head.", **options
    )
    show.grid(figure, lambda index: state.update(layer=index // heads, head=index % heads))
    exports().tables["statistics"] = Offer("Statistics of every head", lambda: run.statistics(kind))


def one_head(chosen: Chosen, shown: HeadMap, pin: Pin) -> None:
    run, view = chosen.run, chosen.view
    has_picture = run.picture is not None and chosen.kind != "decoder"
    figure = HeadFigure(
        "head",
        view.title(chosen.layer, chosen.head),
        shown,
        Scale.fitting("weights", shown.values, log=view.log),
        view.noun,
        pin.cell,
        picture=run.picture if has_picture else None,
        link=_LINK,
        height=370,
    )
    prose.takeaway(f"{figure.title}: {readings.of_row(shown, pin.row, view.noun)}")
    roles = known_roles.of(run.card.name)
    if roles is not None and chosen.head is not None:
        found = badges(roles, (chosen.layer, chosen.head)).items()
        st.markdown(
            " ".join(f":violet-badge[{role} {score:.2f}]" for role, score in found) or ":gray-badge[No simple role]"
        )
    show.head(figure, pin.store)
    notes = [NOTES[view.measure]]
    if view.hide_special:
        hidden = (
            "The silence that pads the sound to 30 s, and special tokens, hold" if has_picture else "Hidden tokens hold"
        )
        notes.insert(0, f"{hidden} {shown.hidden_share:.1%} of these rows; the other numbers are unchanged.")
    if chosen.kind in ("cross", "decoder"):
        notes.append("Each row is the token that the decoder read while it chose the next one.")
    prose.small(" ".join(notes))


def offer_as_html(chosen: Chosen, shown: HeadMap, pin: Pin) -> None:
    token = None if pin.row is None else shown.rows.positions[pin.row].start

    def page() -> bytes:
        return chosen.run.view(chosen.layer, chosen.head or 0, chosen.kind, token).to_html()

    exports().files["attention.html"] = Offer("Every head, as one interactive HTML file", page)


def step_through_generation(run: Run, pin: Pin, shown: HeadMap) -> None:
    tokens = run.stack().queries
    if tokens.boundary is None:
        return
    first, last = tokens.boundary - 1, len(tokens) - 2
    current = first if pin.row is None else min(max(shown.rows.positions[pin.row].start, first), last)
    with st.container(horizontal=True, vertical_alignment="center"):
        controls.action(
            "Back",
            {"token": current - 1, "key": None},
            icon=":material/chevron_left:",
            disabled=current == first,
            key="earlier",
        )
        controls.action(
            "Next token",
            {"token": current + 1, "key": None},
            icon=":material/chevron_right:",
            disabled=current == last,
        )
        prose.small(
            f"Step {current - first + 1} of {last - first + 1}: to write {prose.quoted(tokens.labels[current + 1])}, "
            f"the model used the row of {prose.quoted(tokens.labels[current])}."
        )


def distance_by_layer(run: Run) -> None:
    from attention_core.figures.charts import curves

    by_layer = run.statistics().groupby("layer")["distance"].agg(mean="mean", low="min", high="max").reset_index()
    drawing = curves.lines(
        by_layer.assign(series="mean and range of heads"), ("layer", "layer"), ("mean", "pixels"), "series"
    )
    first, last = by_layer.iloc[0], by_layer.iloc[-1]
    prose.takeaway(
        f"Heads in the first layer look {first['low']:.0f} to {first['high']:.0f} pixels away on average; "
        f"in the last, {last['low']:.0f} to {last['high']:.0f}."
    )
    show.chart(
        "distance", "Mean attention distance by layer", drawing, "Mean attention distance in pixels for each layer"
    )
