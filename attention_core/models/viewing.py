"""The pictures of a run's heads, for Inspect heads and for the standalone view, which has the same switches."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from itertools import product
from typing import Any

import numpy as np

from attention_core.arrays import Floats
from attention_core.errors import InputError
from attention_core.figures import switches
from attention_core.figures.grid import Feed, GridFigure, Layout, Thumbnails, Values
from attention_core.figures.head import HeadFigure, Zoom
from attention_core.figures.looks import LooksFigure
from attention_core.figures.scale import UNIT, Scale
from attention_core.figures.switches import Switches
from attention_core.models.card import Card
from attention_core.models.layers import Layer, Stack, WeightsOnlyLayer
from attention_core.models.patterns import statistic_titles
from attention_core.phrases import phrase
from attention_core.text.axes import Axis
from attention_core.text.maps import HeadMap, regroup
from attention_core.text.picture import Picture
from attention_core.views.standalone import RunView

LINK = "head"
_LOG = Scale.fitting("weights", np.ones(1), log=True)


@dataclass(frozen=True, eq=False)
class Opening:
    """What a standalone view shows at first."""

    kind: str
    layer: int
    head: int | None  # None: the layer's mean
    token: int | None = None
    key: int | None = None
    switches: Switches = field(default_factory=Switches)
    sort: str = "none"
    tint: str = "none"
    zoom: Zoom | None = None
    values: Floats | None = None  # what is shown, token by token. A browser cannot work out a rollout in good time
    thumbnails: Floats | None = None  # of every head, merged and hidden as the switches say
    looks: LooksFigure | None = None  # shown first, if the prompt has a picture


@dataclass(frozen=True)
class Offered:
    """The switches that make sense for one kind of attention of one model."""

    measures: list[str]
    words: bool
    hide: bool
    always_hides: bool  # Whisper pads every sound to 30 s, and the silence is never shown

    @classmethod
    def by(cls, card: Card, kind: str | None) -> "Offered":
        applies = {"norm": not card.limitation, "contacts": card.modality == "protein"}
        applies["rollout"] = kind != "cross" and not card.empty_layers
        is_sound = card.modality == "speech" and kind != "decoder"
        names = [name for name in switches.measures() if applies.get(name, True)]
        return cls(names, card.modality in ("text", "translation"), card.modality != "image" and not is_sound, is_sound)


def opening_switches(card: Card, kind: str | None) -> Switches:
    """A few tokens of a photograph take nearly all the weight, and on a linear scale the rest would be blank."""
    return Switches(hide_special=Offered.by(card, kind).always_hides, log=card.modality == "image")


def head_figure(shown: HeadMap, scale: Scale, picture: Picture | None) -> HeadFigure:
    return HeadFigure("head", "", shown, scale, picture=picture, link=LINK, height=410, has_heading=True)


def grid_figure(stack: Stack, thumbnails: Thumbnails, sort: str = "none", tint: str = "none") -> GridFigure:
    """`sort` and `tint` each name a statistic, or are "none"."""
    shape = len(stack.layers), stack.thumbnails.shape[1]
    layout = Layout.of_heads(shape, stack.statistics.get(sort), without=stack.empty_layers)
    measured, values = sort if tint == "none" else tint, None
    if measured != "none":
        values = Values(stack.statistics[measured].ravel(), statistic_titles()[measured], tints=tint != "none")
    note = phrase("Heads are layer.head, from 0. Each has its own colour scale.")
    hint = phrase("Click a head, or use the arrow keys.")
    feeds = Feed(LINK, "sketch")
    return GridFigure("grid", phrase("All heads"), layout, thumbnails, values, note=note, hint=hint, feeds=feeds)


def view_of(
    card: Card, stacks: Mapping[str, Stack], picture: Picture | None, notes: Sequence[str], opening: Opening
) -> RunView:
    shown = opening.switches
    start = {name: getattr(opening, name) for name in ("kind", "layer", "head", "token", "key", "sort", "tint")}
    start |= {"measure": shown.measure, "words": shown.merge_words, "hide": shown.hide_special, "log": shown.log}
    content = {
        "stacks": {kind: _stack(card, kind, stack, picture, opening) for kind, stack in stacks.items()},
        "start": start | {"zoom": opening.zoom and asdict(opening.zoom)},
        "start_values": opening.values,
        "notes": list(notes),
        "log_scale": {"scale": asdict(_LOG), "faintest_line": _LOG.low},
        "words": switches.labels(),
    }
    if opening.looks:
        content["looks"] = opening.looks.data()
    return RunView(phrase("Attention in {model}", model=card.name), content)


def _stack(card: Card, kind: str, stack: Stack, picture: Picture | None, opening: Opening) -> dict[str, Any]:
    offered, heads = Offered.by(card, kind), stack.thumbnails.shape[1]
    has_rollout = kind == opening.kind and opening.switches.measure == "rollout"
    layers = [_layer(layer, heads) for layer in stack.layers]
    has = {"rollout": has_rollout, "norm": all("value_lengths" in layer for layer in layers)}
    trims = {}
    for merge, hide in product({False, offered.words}, {offered.always_hides, offered.hide or offered.always_hides}):
        with suppress(InputError):  # hiding may leave nothing
            trims[f"{merge:d}{hide:d}"] = _trimmed(
                card, kind, stack, picture, opening, Switches("weights", merge, hide)
            )
    grids = {
        name: grid_figure(stack, Thumbnails(np.ones((1, 1, 1))), name, name) for name in ("none", *stack.statistics)
    }
    return {
        "label": switches.kinds().get(kind, kind),
        "shape": (heads, len(stack.queries), len(stack.keys)),
        "layers": layers,
        "empty_layers": stack.empty_layers,
        "special": stack.keys.special,
        "switches": ["words"] * offered.words + ["hide"] * offered.hide,
        "trims": trims,
        "measures": {name: _measure(Switches(name)) for name in offered.measures if has.get(name, True)},
        "layouts": {name: grid.layout.data() for name, grid in grids.items()},
        "statistics": {name: grid.values.data() | grid.legend_data() for name, grid in grids.items() if grid.values},
    }


def _measure(shown: Switches) -> dict[str, str]:
    titles = {"head": shown.title("{layer}", "{head}"), "mean": shown.title("{layer}", None)}
    legends = {"legend": shown.noun, "log_legend": _LOG.legend(shown.noun)}
    return asdict(switches.measures()[shown.measure]) | titles | legends


def _trimmed(
    card: Card, kind: str, stack: Stack, picture: Picture | None, opening: Opening, trim: Switches
) -> dict[str, Any]:
    """The head view and the grid, with words merged and special tokens hidden or not."""
    merge, hide = trim.merge_words, trim.hide_special
    rows = columns = Axis.of(stack.keys, card.causal or kind == "decoder", merge, hide)
    if stack.queries is not stack.keys:
        rows = Axis.of(stack.queries, merge_words=merge, hide=hide and not all(stack.queries.special))
    blank = HeadMap(np.broadcast_to(np.float32(0), (len(rows.labels), len(columns.labels))), rows, columns)

    plain = stack.thumbnails.reshape(-1, *stack.thumbnails.shape[2:])
    was_shown = kind == opening.kind and (merge, hide) == (opening.switches.merge_words, opening.switches.hide_special)
    if card.modality == "image" and picture:  # the browser lights them for whichever patch is pinned
        grid = grid_figure(stack, Thumbnails(np.ones((1, *picture.grid)), backdrop=picture.pixels))
    elif plain.shape[1:] == (rows.length, columns.length):
        grid = grid_figure(stack, Thumbnails(regroup(plain, rows, columns)))
    elif was_shown and opening.thumbnails is not None:
        grid = grid_figure(stack, Thumbnails(opening.thumbnails))
    else:
        grid = grid_figure(stack, Thumbnails(plain))
        if merge or hide:
            grid = replace(grid, note=phrase("These small pictures show every token."), feeds=Feed(LINK, "nothing"))
    spans = {name: [(s.start, s.stop) for s in axis.positions] for name, axis in (("rows", rows), ("columns", columns))}
    return spans | {
        "head": head_figure(blank, UNIT, None if kind == "decoder" else picture).frame(),
        "grid": grid.data(),
    }


def _layer(layer: Layer | WeightsOnlyLayer, heads: int) -> dict[str, Any]:
    """The weights, or Q and K where those are smaller: then the browser does the softmax."""
    if isinstance(layer, WeightsOnlyLayer):
        return {"weights": layer.all_weights, "allowed": layer.allowed}
    saved: dict[str, Any] = {"allowed": layer.allowed}
    if layer.output_gram is not None:
        saved["value_lengths"] = np.stack([value_lengths(layer, head) for head in range(heads)])
    if layer.q.size + layer.k.size < heads * layer.q.shape[1] * layer.k.shape[1]:
        return saved | {name: getattr(layer, name) for name in ("q", "k", "scale", "bias", "softcap", "sinks")}
    return saved | {"weights": np.stack([layer.weights(head) for head in range(heads)])}


def value_lengths(layer: Layer, head: int) -> Floats:
    """The length of what each key's value adds to the stream, once through the head's output matrix."""
    assert layer.output_gram is not None
    v = layer.v[layer.kv_head(head)]
    return np.sqrt(np.maximum(((v @ layer.output_gram[head]) * v).sum(axis=-1), 0))
