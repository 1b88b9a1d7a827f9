"""A line chart. The browser draws it itself, which costs a rerun far less than Vega would."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from attention_core.arrays import Floats
from attention_core.figures.charts.base import Chart, alt, plot
from attention_core.figures.figure import Export, Figure, exports_of
from attention_core.figures.palette import GREY, SERIES
from attention_core.phrases import said

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Ruler:
    """One axis. Left to itself, it fits the numbers and has round ticks."""

    title: str
    log: bool = False
    ticks: Sequence[float] | None = None
    span: tuple[float, float] | None = None
    percent: bool = False

    def drawable(self, values: ArrayLike) -> Floats:
        """NaN for what has no place on this axis. A line breaks there."""
        values = np.asarray(values, float)
        return np.where(np.isfinite(values) & ((values > 0) | (not self.log)), values, np.nan)

    def fitted(self, arrays: Sequence[ArrayLike], is_padded: bool) -> tuple[tuple[float, float], list[float]]:
        """The ends of the axis, and its ticks."""
        low, high = self.span or self._ends(arrays, is_padded)
        ticks = (_log_ticks if self.log else _even_ticks)(low, high) if self.ticks is None else self.ticks
        return (low, high), [float(tick) for tick in ticks if low <= tick <= high]

    def encoding(self, span: tuple[float, float], ticks: list[float]) -> dict[str, Any]:
        return {
            "title": self.title,
            "scale": alt.Scale(type="log" if self.log else "linear", domain=list(span), nice=False, zero=False),
            "axis": alt.Axis(values=ticks, format="~%" if self.percent else ",.7~g", labelOverlap=True),
        }

    def _ends(self, arrays: Sequence[ArrayLike], is_padded: bool) -> tuple[float, float]:
        values = self.drawable(np.concatenate([[], *arrays]))
        values = values[~np.isnan(values)]
        low, high = (float(values.min()), float(values.max())) if values.size else (1.0, 1.0)
        if self.log:
            room = 2 if low == high else (high / low) ** (0.04 * is_padded)
            return low / room, high * room
        low = min(low, 0) if is_padded else low
        room = 1 if low == high else (high - low) * 0.04 * is_padded
        return low and low - room, high + room


@dataclass(frozen=True, eq=False)
class Line:
    name: str
    x: ArrayLike
    y: ArrayLike
    low: ArrayLike | None = None  # with `high`, a band
    high: ArrayLike | None = None
    theory: ArrayLike | None = None  # dashed
    colour: str | None = None  # None: the next of the palette's series


@dataclass(frozen=True, eq=False)
class Curves(Figure):
    view = "curves"

    id: str
    title: str
    description: str  # what a screen reader says in its place
    x: Ruler
    y: Ruler
    lines: Sequence[Line]
    marker: float | None = None  # a place along x, where the legend reads off each line
    points: bool = True
    height: int = 220

    @property
    def colours(self) -> list[str]:
        return [line.colour or SERIES[i % len(SERIES)] for i, line in enumerate(self.lines)]

    def columns(self, line: Line) -> dict[str, Floats]:
        """x, y and whichever of low, high and theory the line has."""
        heights = {"y": line.y, "low": line.low, "high": line.high, "theory": line.theory}
        drawn = {name: self.y.drawable(values) for name, values in heights.items() if values is not None}
        return {"x": self.x.drawable(line.x)} | drawn

    def axes(self) -> dict[str, tuple[tuple[float, float], list[float]]]:
        heights = [
            each for line in self.lines for each in (line.y, line.low, line.high, line.theory) if each is not None
        ]
        return {"x": self.x.fitted([line.x for line in self.lines], False), "y": self.y.fitted(heights, True)}

    def described(self) -> dict[str, object]:
        rulers = {"x": self.x, "y": self.y}
        axes = {
            name: vars(rulers[name]) | {"span": span, "ticks": ticks} for name, (span, ticks) in self.axes().items()
        }
        lines = [
            {"name": line.name, "colour": colour} | {name: listed(each) for name, each in self.columns(line).items()}
            for line, colour in zip(self.lines, self.colours, strict=True)
        ]
        return vars(self) | axes | {"lines": lines, "marker": None if self.marker is None else float(self.marker)}

    def data(self) -> dict[str, Any]:
        return Panels(self).data()

    def chart(self) -> Chart:
        import pandas as pd

        frames = [pd.DataFrame(self.columns(line)).assign(name=said(line.name)) for line in self.lines]
        rows, axes = pd.concat(frames, ignore_index=True), self.axes()
        across, up = self.x.encoding(*axes["x"]), self.y.encoding(*axes["y"])
        colours = alt.Scale(domain=[line.name for line in self.lines], range=self.colours)
        legend = alt.Legend(orient="top", title=None, labelLimit=260, columns=3, symbolOpacity=1)
        base = plot(rows).encode(x=alt.X("x:Q", **across), color=alt.Color("name:N", scale=colours, legend=legend))
        layers = [base.mark_line(point=self.points, strokeWidth=2).encode(y=alt.Y("y:Q", **up))]
        if "low" in rows:
            layers.insert(0, base.mark_area(opacity=0.18).encode(y=alt.Y("low:Q", **up), y2="high:Q"))
        if "theory" in rows:
            layers.append(base.mark_line(strokeDash=[5, 5], strokeWidth=1.5).encode(y=alt.Y("theory:Q", **up)))
        if self.marker is not None:
            layers.append(plot([{"x": self.marker}]).mark_rule(color=GREY).encode(x=alt.X("x:Q", **across)))
        return alt.layer(*layers, height=max(self.height, 200), title=self.title)


class Panels(Figure):
    """Several side by side, wrapping on a narrow screen."""

    view = Curves.view

    def __init__(self, *panels: Curves) -> None:
        self.id, self.panels = panels[0].id, panels

    def data(self) -> dict[str, Any]:
        return {"panels": [panel.described() for panel in self.panels]}

    def exports(self) -> list[Export]:
        return exports_of(*self.panels)


def lines_of(frame: pd.DataFrame, x: str, y: str, series: str) -> list[Line]:
    """A line for each value of `series`. Columns named low, high and theory are taken too."""
    names = frame[series].to_numpy()
    xs, ys = frame[x].to_numpy(float), frame[y].to_numpy(float)
    extras = [frame[name].to_numpy(float) if name in frame else None for name in ("low", "high", "theory")]
    lines = []
    for name in dict.fromkeys(names):
        rows = names == name
        low, high, theory = (None if extra is None else extra[rows] for extra in extras)
        lines.append(Line(str(name), xs[rows], ys[rows], low, high, theory))
    return lines


def listed(values: Floats) -> list[float | None]:
    """Flat, and with None for what JSON cannot hold."""
    return [value if math.isfinite(value) else None for value in values.ravel().tolist()]


def _even_ticks(low: float, high: float) -> list[float]:
    unit = 10.0 ** math.floor(math.log10((high - low) / 5))
    step = next(digit * unit for digit in (1, 2, 5, 10) if (high - low) / (digit * unit) <= 6)
    return [float(f"{i * step:.12g}") for i in range(math.ceil(low / step), math.floor(high / step) + 2)]


def _log_ticks(low: float, high: float) -> list[float]:
    decades = math.log10(high / low)
    if decades < 0.7:
        return _even_ticks(low, high)
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1, 1 + int(decades) // 6)
    return [float(f"{digit}e{power}") for power in powers for digit in ((1, 2, 5) if decades < 2 else (1,))]
