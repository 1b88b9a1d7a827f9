"""A circuit as a graph: heads in rows by layer, the answer on top, and a signed edge for each path."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

from attention_core.phrases import blanks, say
from attention_core.text.numbers import number

Head = tuple[int, int]
Path = tuple[Head, Head | None, str]  # the sender, the receiver (None: the answer), and the receiver's site
ANSWER = "answer"
_FAINT = 0.03  # a path to the answer is left out below this share of the strongest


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
class CircuitFigure:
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
