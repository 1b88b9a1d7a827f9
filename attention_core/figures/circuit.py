"""A circuit as a graph: heads in rows by layer, the answer on top, and a signed edge for each path."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

import numpy as np

from attention_core.figures.charts.base import Chart, alt, columns_taken, plot
from attention_core.figures.charts.colours import PAPER
from attention_core.figures.figure import Event, Figure
from attention_core.phrases import blanks, say
from attention_core.text.numbers import number

Head = tuple[int, int]
Path = tuple[Head, Head | None, str]  # the sender, the receiver (None: the answer), and the receiver's site
ANSWER = "answer"
_FAINT = 0.03  # a path to the answer is left out below this share of the strongest
_WIDTH, _ROW, _NODE = 620, 60, (76, 30)
_LETTER = 5.4  # pixels for one letter of a name
_PORTS = {"query": -12, "key": 0, "value": 12, "": 0}


@dataclass(frozen=True)
class Node:
    id: str
    label: str
    name: str
    x: float  # from 0 to 1
    row: int  # from the top
    is_ghost: bool = False  # in the circuit that this one is compared with, and not in this one


@dataclass(frozen=True)
class Link:
    sender: str
    receiver: str
    site: str  # empty for the answer
    sign: Literal["helps", "hinders", "unmeasured"]
    strength: float  # from 0 to 1
    reading: str


@dataclass(frozen=True)
class CircuitFigure(Figure[str]):
    view = "circuit"

    id: str
    title: str
    heads_in_layer: int
    heads: Mapping[Head, str]  # and their names
    effects: Mapping[Path, float | None]
    ghosts: Mapping[Head, str]
    selected: Head | None = None

    @property
    def layers(self) -> list[int]:
        """Those with a head, from the top down."""
        return sorted({layer for layer, _ in (*self.heads, *self.ghosts)}, reverse=True)

    @property
    def row_labels(self) -> list[str]:
        return ["", *(say("layer {layer}", layer=layer) for layer in self.layers)]

    @property
    def nodes(self) -> list[Node]:
        names = {**self.ghosts, **self.heads}
        nodes = [Node(ANSWER, say("the answer"), "", 0.5, 0)]
        for row, layer in enumerate(self.layers, 1):
            heads = sorted(head for head in names if head[0] == layer)
            for slot, head in enumerate(heads):
                # Where there is room, a head's number nudges it, so that edges seldom run through a node.
                nudge = 0.5 * ((head[1] + 0.5) / self.heads_in_layer - 0.5) / len(heads) * (len(heads) < 4)
                x = (slot + 0.5 + nudge * 1.6) / len(heads)
                nodes.append(Node(_id(head), _id(head), names[head], x, row, head not in self.heads))
        return nodes

    @property
    def links(self) -> list[Link]:
        """The weakest first, so that the strongest are drawn on top."""
        largest = max((abs(effect or 0) for effect in self.effects.values()), default=0) or 1
        links = []
        for (sender, receiver, site), effect in self.effects.items():
            share = abs(effect or 0) / largest
            if receiver or share >= _FAINT:
                sign: Any = "unmeasured" if effect is None else "hinders" if effect > 0 else "helps"
                ends = (_id(sender), _id(receiver), site) if receiver else (_id(sender), ANSWER, "")
                links.append(Link(*ends, sign, share**0.5, _reading(*ends, effect)))
        return sorted(links, key=lambda link: link.strength)

    @property
    def signs(self) -> dict[str, str]:
        return {"helps": say("helps the answer"), "hinders": say("works against it")}

    @property
    def sites(self) -> dict[str, str]:
        return {"query": say("into a query"), "key": say("into a key"), "value": say("into a value")}

    def data(self) -> dict[str, Any]:
        links = self.links
        return {
            "title": self.title,
            "nodes": [asdict(node) for node in self.nodes],
            "links": [asdict(link) for link in links],
            "rows": self.row_labels,
            "selected": self.selected and _id(self.selected),
            "signs": self.signs,
            "sites": {site: title for site, title in self.sites.items() if site in {link.site for link in links}},
            "groups": _groups({**self.ghosts, **self.heads}),
            "words": {
                "head": blanks("Head {head}"),
                "ghost": blanks("Head {head}, in the paper only"),
                "hint": say("Point at a head for its paths, and click it to look inside."),
            },
        }

    @staticmethod
    def choice_in(event: Event) -> tuple[str]:
        """A head's name, such as "9.9"."""
        return (str(event["head"]),)

    def chart(self) -> Chart:
        nodes = self.nodes
        widths = {node.id: max(_NODE[0], 12 + _LETTER * columns_taken(node.name)) for node in nodes}
        fullest_row = max(Counter(node.row for node in nodes).values())
        across_all = max(_WIDTH, 70 + fullest_row * (max(widths.values()) + 8))  # so that no name is cut or covered
        places = {node.id: (70 + node.x * (across_all - 70), _ROW * (node.row + 0.5)) for node in nodes}
        (width, height), t = _NODE, np.linspace(0, 1, 17)
        curves: list[dict[str, Any]] = []
        ports = []
        for index, link in enumerate(self.links):
            (x1, y1), (x2, y2) = places[link.sender], places[link.receiver]
            x2, y1, y2 = x2 + _PORTS[link.site], y1 - height / 2, y2 + height / 2
            look = {"link": index, "sign": self.signs.get(link.sign, ""), "width": 0.7 + 7 * link.strength}
            points = zip(x1 + (x2 - x1) * t**2 * (3 - 2 * t), y1 + (y2 - y1) * t, strict=True)
            curves += [look | {"x": x, "y": y, "step": step} for step, (x, y) in enumerate(points)]
            ports += [{"x": x2, "y": y2, "site": self.sites[link.site]}] if link.site else []
        boxes = []
        for node in nodes:
            (x, y), half = places[node.id], widths[node.id] / 2 if node.name or not node.row else width / 3
            box = {
                "x": x - half,
                "x2": x + half,
                "y": y - height / 2,
                "y2": y + height / 2,
                "middle": x,
                "level": y - 5 * bool(node.name),
            }
            boxes.append(box | {"label": node.label, "name": node.name, "opacity": 0.35 if node.is_ghost else 1})
        rows = [{"x": 0, "y": _ROW * (row + 0.5), "label": label} for row, label in enumerate(self.row_labels)]

        def keyed(field: str, titles: dict[str, str], colours: list[str]) -> alt.Color:
            scale = alt.Scale(domain=list(titles.values()), range=colours)
            return alt.Color(f"{field}:N", scale=scale, legend=alt.Legend(title=None, orient="bottom"))

        across, down = alt.X("x:Q", scale=None), alt.Y("y:Q", scale=None)
        centre = {"x": alt.X("middle:Q", scale=None), "y": alt.Y("level:Q", scale=None)}
        faded = alt.Opacity("opacity:Q", scale=None)
        layers = [
            plot(curves)
            .mark_line(opacity=0.7)
            .encode(
                across,
                down,
                keyed("sign", self.signs, [PAPER[sign] for sign in self.signs]),
                detail="link:N",
                order="step:Q",
                strokeWidth=alt.StrokeWidth("width:Q", scale=None),
            ),
            plot(boxes)
            .mark_rect(fill="white", stroke=PAPER["accent"], cornerRadius=8)
            .encode(across, down, faded, x2="x2:Q", y2="y2:Q"),
            plot(boxes).mark_text(fontSize=12, fontWeight="bold").encode(faded, text="label:N", **centre),
            plot(boxes).mark_text(fontSize=10, dy=12).encode(faded, text="name:N", **centre),
            plot(ports)
            .mark_circle(size=60, opacity=1)
            .encode(across, down, keyed("site", self.sites, [PAPER[site] for site in self.sites])),
            plot(rows).mark_text(align="left", color="#555").encode(across, down, text="label:N"),
        ]
        return (
            alt.layer(*layers)
            .resolve_scale(color="independent")
            .properties(title=self.title, width=across_all, height=_ROW * len(rows))
        )


def _id(head: Head) -> str:
    return f"{head[0]}.{head[1]}"


def _groups(names: Mapping[Head, str]) -> Sequence[tuple[str, str]]:
    titles = dict.fromkeys(name for _, name in sorted(names.items(), reverse=True) if name)
    return [(title, ", ".join(_id(head) for head in sorted(names) if names[head] == title)) for title in titles]


def _reading(sender: str, receiver: str, site: str, effect: float | None) -> str:
    amount = say("not measured") if effect is None else number(effect)
    values = {"sender": sender, "receiver": receiver, "effect": amount}
    return {
        "": say("{sender} → the answer: {effect}", **values),
        "query": say("{sender} → query of {receiver}: {effect}", **values),
        "key": say("{sender} → key of {receiver}: {effect}", **values),
        "value": say("{sender} → value of {receiver}: {effect}", **values),
    }[site]
