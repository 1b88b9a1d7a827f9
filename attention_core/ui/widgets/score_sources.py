"""Where one score comes from, and the walk backwards through the model that a click on a source begins."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from attention_core.analysis.stream.score_sources import pass_to_layer, sources_in
from attention_core.figures.score_sources import Crumb, SideSources, Source, SourcesFigure, Values
from attention_core.models.card import Card, Head
from attention_core.models.catalogue import GPT2
from attention_core.phrases import say, sentences
from attention_core.text.numbers import number
from attention_core.ui import prose
from attention_core.ui.visit import serving, state
from attention_core.ui.visit.calls import Call, call, loaded
from attention_core.ui.widgets import controls, show

if TYPE_CHECKING:
    import pandas as pd

TRAIL = "trail"  # in the page's state: the cells that led here, as layer.head.query.key
_A_MAIN_SHARE = 1 / 3
_QUICK = 64  # tokens; a longer text's further pass waits until it is asked for


class Cell(NamedTuple):
    layer: int
    head: int
    query: int
    key: int

    @property
    def name(self) -> str:
        return f"{self.layer}.{self.head}"


@dataclass(frozen=True)
class Scene:
    """What a page has on screen."""

    card: Card
    prompt: Any
    labels: Sequence[str]
    cell: Cell
    answer: str = ""  # that is read after the prompt
    off: Sequence[Head] = ()
    bringing_into_view: Callable[[int], Mapping[str, object]] = lambda position: {}  # what else a page must set


def explain_limitation(card: Card) -> None:
    prose.small(sentences(say("This score cannot be split among earlier heads."), card.sources_limitation))
    values = {"model": GPT2} | dict.fromkeys(["layer", "head", "token", "key", "off", "blank", TRAIL])
    controls.action(say("Try it on GPT-2"), values, type="tertiary", icon=":material/swap_horiz:", key="sources.gpt2")


def draw(scene: Scene, top: int = 5) -> list[Call[Any]]:
    """Returns the call that gave the numbers, if any were shown."""
    if len(scene.labels) > _QUICK and not state.flag("sources"):
        controls.action(say("Find the sources (one more pass)"), {"sources": True}, icon=":material/account_tree:")
        return []
    model, (layer, *cell) = loaded(scene.card.name), scene.cell
    passed = call(pass_to_layer, model, scene.prompt, layer, target=scene.answer or None, off=tuple(scene.off))
    asking = call(sources_in, model, passed.named("passed"), *cell, side="both", split_embedding=True)
    table, trail = serving.answer(asking), _trail(scene)
    query, key = (prose.quoted(scene.labels[at]) for at in scene.cell[2:])
    sides = [
        SideSources(role, title, _sources(scene, table[table["side"] == role], at, trail, top))
        for role, title, at in (
            ("key", say("Sources of the key at {token}", token=key), scene.cell.key),
            ("query", say("Sources of the query at {token}", token=query), scene.cell.query),
        )
    ]
    title = say("Sources of the score from {query} to {key} in head {head}", query=query, key=key, head=scene.cell.name)
    prose.takeaway(reading(table, scene.cell.name, query, key))
    show.figure(SourcesFigure("sources", title, sides, table, _crumbs(scene, trail)))
    prose.small(
        say(
            "Each list adds up to how far this key's score lies above the mean score of the keys that the "
            "query can see. Blue raises the score and red lowers it. Click a head to see where it looked, "
            "and so trace the score back through the model."
        )
    )
    return [asking]


def reading(table: pd.DataFrame, head: str, query: str, key: str) -> str:
    lead, keys = table.attrs["lead"], table[table["side"] == "key"]
    values = {"head": head, "query": query, "key": key, "lead": number(abs(lead), 2)}
    if not keys["effect"].any():
        return say("In head {head}, {query} can see only {key}, so there is no choice to explain.", **values)
    if lead < 0:
        found = say("For {query} in head {head}, the key {key} scores {lead} below the average key.", **values)
    else:
        found = say("For {query} in head {head}, the key {key} scores {lead} above the average key.", **values)
    main = keys.iloc[int((keys["effect"] * lead).argmax())]
    cause = {"source": _in_a_sentence(main), "effect": number(abs(main["effect"]), 2)}
    if abs(main["effect"]) < _A_MAIN_SHARE * abs(lead):
        return sentences(found, say("Many parts contribute to that, and the largest is {source} ({effect}).", **cause))
    return sentences(found, say("That comes most of all from {source} ({effect}).", **cause))


def _in_a_sentence(part: pd.Series) -> str:
    if part["part"] == "head":
        return say("what head {head} wrote there", head=f"{part['layer']}.{part['head']}")
    if part["part"] == "mlp":
        return say("what the MLP of layer {layer} wrote there", layer=part["layer"])
    named = {"embedding": say("its token's embedding"), "position": say("its position's embedding")}
    return named.get(part["part"], say("the model's constant biases"))


def _sources(scene: Scene, parts: pd.DataFrame, position: int, trail: list[Cell], top: int) -> list[Source]:
    """The largest parts, and then the rest together. The biases count as one."""
    names = {"embedding": say("Token embedding"), "position": say("Position embedding"), "bias": say("Biases")}

    def source(part: str, layer: int, head: int, effect: float) -> Source:
        if part != "head":
            return Source(names.get(part) or say("MLP of layer {layer}", layer=layer), effect)
        name, token = f"{layer}.{head}", prose.quoted(scene.labels[position])
        opens = _opening(scene, (layer, head), position, None, [*trail, scene.cell])
        return Source(
            say("Head {head}", head=name), effect, opens, say("Open head {head} at {token}", head=name, token=token)
        )

    rows = list(zip(*(parts[name].tolist() for name in ("part", "layer", "head", "effect")), strict=True))
    biases = sum(row[-1] for row in rows if row[0] == "bias")
    ranked = sorted([("bias", 0, 0, biases), *(row for row in rows if row[0] != "bias")], key=lambda row: -abs(row[-1]))
    shown, rest = [source(*row) for row in ranked[:top]], [row[-1] for row in ranked[top:]]
    return [*shown, Source(say("The other {count}", count=len(rest)), sum(rest))] if rest else shown


def _crumbs(scene: Scene, trail: list[Cell]) -> list[Crumb]:
    def named(cell: Cell) -> str:
        query, key = scene.labels[cell.query], scene.labels[cell.key]
        return say("{head}: {query} → {key}", head=cell.name, query=prose.quoted(query), key=prose.quoted(key))

    earlier = [
        Crumb(named(cell), _opening(scene, cell[:2], cell.query, cell.key, trail[:step]))
        for step, cell in enumerate(trail)
    ]
    return [*earlier, Crumb(named(scene.cell))] if trail else []


def _opening(scene: Scene, head: Head, query: int, key: int | None, trail: Sequence[Cell]) -> Values:
    values = {"layer": head[0], "head": head[1], "token": query, "key": key, **scene.bringing_into_view(query)}
    values[TRAIL] = ",".join(".".join(map(str, cell)) for cell in trail) or None
    return {name: None if value is None else state.to_text(value) for name, value in values.items()}


def _trail(scene: Scene) -> list[Cell]:
    """A walk only goes to earlier layers. So choosing a later head by hand leaves the steps that come after it."""
    limits = (*scene.card.shape(), len(scene.labels), len(scene.labels))

    def parse(text: str) -> list[Cell]:
        cells = [[int(each) for each in cell.split(".")] for cell in text.split(",") if cell]
        fits = all(each in range(limit) for cell in cells for each, limit in zip(cell, limits, strict=True))
        if not fits or len(cells) > limits[0]:
            raise ValueError(text)
        return [Cell(*cell) for cell in cells]

    if not state.is_chosen(TRAIL):
        return []
    text = state.read(TRAIL, "", lambda text: text if parse(text) else "", say("cells such as 5.5.10.4"))
    return [cell for cell in parse(text) if cell.layer > scene.cell.layer]
