"""Vectors in the plane: the angle behind a dot product, and outputs inside the hull of the values."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from attention_core.arrays import Floats
from attention_core.experiments.projection import angle_between, convex_hull
from attention_core.figures.charts.base import Chart, alt, plot
from attention_core.figures.palette import ACCENT, GREY, KEY, QUERY, VALUE
from attention_core.phrases import say

_COLOURS = {"query": QUERY, "key": KEY, "value": VALUE, "output": ACCENT, "X": GREY}
Row = dict[str, Any]


def vectors(groups: Mapping[str, tuple[Floats, Sequence[str]]], title: str, side: int = 240) -> Chart:
    """Arrows from the origin. `groups` maps a role to its vectors and their names."""
    rows = [row for role, (points, names) in groups.items() for row in _arrows(role, points, names)]
    return _plane(rows, list(groups), side).properties(title=title)


def angle(q: Floats, k: Floats, queries: Sequence[str], keys: Sequence[str], row: int, column: int) -> Chart:
    """All the queries and keys, with the angle between the chosen pair."""
    rows = _arrows("key", k, keys, column) + _arrows("query", q, queries, row)
    degrees = angle_between(q[row], k[column])
    if degrees is not None:
        start = np.arctan2(*q[row][::-1])
        turn = np.radians(degrees) * (1 if np.linalg.det([q[row], k[column]]) >= 0 else -1)
        radius = 0.4 * min(np.linalg.norm(q[row]), np.linalg.norm(k[column]))
        angles = start + turn * np.linspace(0, 1, 17)
        arc = radius * np.stack([np.cos(angles), np.sin(angles)], axis=1)
        rows += _region("output", np.concatenate([[[0, 0]], arc]))
        rows.append(_mark("name", "output", 1.3 * arc[8], f"{degrees:.0f}°"))
    return _plane(rows, ["query", "key"], 270).properties(title=say("Queries and keys"))


def hull(v: Floats, output: Floats, weights: Floats, queries: Sequence[str], keys: Sequence[str], row: int) -> Chart:
    """Every output inside the hull of the values. Lines show how hard each value pulls on the chosen one."""
    rows = _region("value", convex_hull(v))
    for point, name, weight in zip(v, keys, weights[row], strict=True):
        rows.append(_mark("line", "output", output[row], x0=point[0], y0=point[1], width=7 * weight, opacity=0.45))
        rows += [_mark("dot", "value", point, name), _mark("name", "value", point, name)]
    for index, (point, name) in enumerate(zip(output, queries, strict=True)):
        rows.append(_mark("dot", "output", point, name, opacity=1 if index == row else 0.45))
    rows.append(_mark("name", "output", output[row], queries[row]))
    return _plane(rows, ["value", "output"], 270).properties(title=say("Values and outputs"))


def _mark(shape: str, role: str, point: Floats, name: str = "", **more: Any) -> Row:
    plain = {"x0": 0.0, "y0": 0.0, "width": 2.0, "opacity": 1.0, "angle": 0.0, "order": 0}
    return plain | {"shape": shape, "role": role, "x": float(point[0]), "y": float(point[1]), "name": name} | more


def _arrows(role: str, points: Floats, names: Sequence[str], chosen: int | None = None) -> list[Row]:
    rows = []
    for index, (point, name) in enumerate(zip(points, names, strict=True)):
        opacity = 0.35 if role == "X" or chosen not in (None, index) else 1.0
        heading = float(np.degrees(np.arctan2(*point)) % 360)
        rows.append(_mark("line", role, point, opacity=opacity, width=3.0 if index == chosen else 2.0))
        rows.append(_mark("tip", role, point, name, opacity=opacity, angle=heading))
        rows.append(_mark("name", role, point, name, opacity=max(opacity, 0.6)))
    return rows


def _region(role: str, corners: Floats) -> list[Row]:
    return [_mark("region", role, corner, order=order) for order, corner in enumerate(corners)]


def _plane(rows: list[Row], roles: Sequence[str], side: int) -> Chart:
    # Two unseen corners make the axes span equal lengths, so that angles are true.
    points = np.array([(0, 0), *((row["x"], row["y"]) for row in rows)])
    centre, reach = (points.max(0) + points.min(0)) / 2, 0.64 * (np.ptp(points, axis=0).max() or 1)
    rows = rows + [_mark("dot", roles[0], centre + sign * reach, opacity=0.0) for sign in (-1, 1)]
    # Names go on the side away from the arrow. Where two roles share a point, the second takes the other side.
    names = [row for row in rows if row["shape"] == "name"]
    first = np.array([(row["x"], row["y"]) for row in names if row["role"] not in ("key", "X")]).reshape(-1, 2)
    for row in names:
        is_crowded = row["role"] in ("key", "X") and (np.hypot(*(first - (row["x"], row["y"])).T) < reach / 5).any()
        row["shape"] += "-below" if (row["y"] < 0) != is_crowded else ""
    return _layers(rows, roles, side)


def _layers(rows: list[Row], roles: Sequence[str], side: int) -> Chart:
    scale, axis = alt.Scale(nice=False, zero=False), alt.Axis(tickCount=5, grid=True)
    colour = alt.Scale(domain=list(_COLOURS), range=list(_COLOURS.values()))
    titles = {"query": say("query"), "key": say("key"), "value": say("value"), "output": say("output"), "X": "X"}
    legend = alt.Legend(
        orient="top", title=None, values=list(roles), labelExpr=f"{json.dumps(titles, ensure_ascii=False)}[datum.value]"
    )
    base = plot(rows).encode(
        x=alt.X("x:Q", scale=scale, axis=axis, title=None),
        y=alt.Y("y:Q", scale=scale, axis=axis, title=None),
        color=alt.Color("role:N", scale=colour, legend=legend),
    )
    opacity = alt.Opacity("opacity:Q", scale=None)

    name: dict[str, Any] = {"fontSize": 13, "fontWeight": 600}
    marks = {
        "region": base.mark_line(interpolate="linear-closed", strokeWidth=1, fill=GREY, fillOpacity=0.15).encode(
            order="order:Q"
        ),
        "line": base.mark_rule().encode(
            x2="x0:Q", y2="y0:Q", opacity=opacity, strokeWidth=alt.StrokeWidth("width:Q", scale=None)
        ),
        "tip": base.mark_point(shape="triangle", filled=True, size=110).encode(
            angle=alt.Angle("angle:Q", scale=None), opacity=opacity
        ),
        "dot": base.mark_circle(size=90).encode(opacity=opacity),
        "name": base.mark_text(dy=-13, **name).encode(text="name:N", opacity=opacity),
        "name-below": base.mark_text(dy=14, dx=12, **name).encode(text="name:N", opacity=opacity),
    }
    shapes = {row["shape"] for row in rows}
    layers = [mark.transform_filter(f"datum.shape === '{shape}'") for shape, mark in marks.items() if shape in shapes]
    return alt.layer(*layers).properties(width=side, height=side)
