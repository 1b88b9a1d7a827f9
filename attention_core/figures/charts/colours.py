"""Colours, legends and embedded images for the still charts. Paper is always light."""

from __future__ import annotations

import base64
import io
from typing import Literal

import numpy as np
from PIL import Image, ImageColor

from attention_core.arrays import Floats
from attention_core.figures.charts.base import Chart, alt, plot
from attention_core.figures.palette import PALETTE
from attention_core.figures.scale import Scale

PAPER = PALETTE["light"]
MASKED = "#c9c9c9"


def colour(scale: Scale, title: str, orient: Literal["right", "bottom"] = "right") -> alt.Color:
    stops = PAPER[scale.scheme]
    domain = (np.geomspace if scale.log else np.linspace)(scale.low, max(scale.high, scale.low + 1e-12), len(stops))
    ramp = alt.Scale(
        type="log" if scale.log else "linear", domain=domain.tolist(), range=stops, clamp=True, interpolate="rgb"
    )
    ticks = np.geomspace(scale.low, scale.high, 5).tolist() if scale.log else alt.Undefined
    key = alt.Legend(title=title, gradientLength=140, format=".2~g", orient=orient, values=ticks)
    return alt.Color("value:Q", scale=ramp, legend=key)


def legend(scale: Scale, title: str) -> Chart:
    """An image has no scale of its own, so an unseen point carries its legend."""
    return plot([{"value": scale.high}]).mark_circle(size=0, opacity=1).encode(color=colour(scale, title))


def embedded(image: Image.Image, width: float, height: float) -> Chart:
    buffer = io.BytesIO()
    image.save(buffer, "PNG")
    url = f"data:image/png;base64,{base64.b64encode(buffer.getvalue()).decode()}"
    mark = plot([{"url": url}]).mark_image(width=width, height=height, aspect=False, align="left", baseline="top")
    return mark.encode(url="url:N", x=alt.value(0), y=alt.value(0))


def resized(pixels: np.ndarray, width: int, height: int) -> np.ndarray:
    return np.asarray(Image.fromarray(pixels).convert("RGB").resize((width, height)))


def rgb(values: Floats, scale: Scale) -> np.ndarray:
    stretch = np.log if scale.log else np.asarray
    low, high = stretch(scale.low), stretch(scale.high)
    level = (stretch(np.maximum(np.nan_to_num(values, neginf=0), scale.low)) - low) / (high - low or 1)
    stops = np.array([ImageColor.getrgb(each) for each in PAPER[scale.scheme]])
    channels = [np.interp(level, np.linspace(0, 1, len(stops)), stops[:, c]) for c in range(3)]
    found = np.where(np.isfinite(values)[..., None], np.stack(channels, axis=-1), ImageColor.getrgb(MASKED))
    return np.rint(found).astype(np.uint8)


def ink(value: float, scale: Scale) -> str:
    return "black" if rgb(np.array(value), scale) @ [0.3, 0.6, 0.1] > 135 else "white"
