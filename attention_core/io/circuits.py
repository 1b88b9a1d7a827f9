"""A circuit: some heads, their names, and the paths between them. It lives in a link, and leaves as JSON."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, Self

Head = tuple[int, int]
Input = Literal["query", "key", "value"]
INPUTS: dict[str, Input] = {"q": "query", "k": "key", "v": "value"}
MAX_HEADS, MAX_EDGES, MAX_NAME = 64, 200, 40


class Edge(NamedTuple):
    sender: Head
    receiver: Head | None = None  # None: the logits
    site: Input = "query"  # of the receiver


@dataclass(frozen=True)
class Circuit:
    heads: tuple[Head, ...] = ()
    edges: tuple[Edge, ...] = ()  # between heads; every head also has a path to the logits
    names: Mapping[Head, str] = field(default_factory=dict)

    @property
    def all_edges(self) -> list[Edge]:
        return [*(Edge(head) for head in self.heads), *self.edges]

    def adding(self, senders: Iterable[Head], receivers: Iterable[Head] = (), site: Input = "query") -> Self:
        """With these heads, and an edge from each sender to each receiver above it."""
        senders, receivers = list(senders), list(receivers)
        edges = [Edge(low, high, site) for low in senders for high in receivers if low[0] < high[0]]
        heads = {*self.heads, *senders, *(edge.receiver for edge in edges if edge.receiver)}
        return replace(self, heads=tuple(sorted(heads)), edges=tuple(sorted({*self.edges, *edges})))

    def without(self, head: Head) -> Self:
        return replace(
            self,
            heads=tuple(each for each in self.heads if each != head),
            edges=tuple(edge for edge in self.edges if head not in (edge.sender, edge.receiver)),
            names={each: name for each, name in self.names.items() if each != head},
        )

    def named(self, heads: Iterable[Head], name: str) -> Self:
        """An empty name takes theirs away."""
        names = {**self.names, **dict.fromkeys(heads, " ".join(name.split())[:MAX_NAME])}
        return replace(self, names={head: each for head, each in names.items() if each and head in self.heads})

    def to_values(self) -> dict[str, str]:
        """As a page's state."""
        names = {head_name(head): name for head, name in sorted(self.names.items())}
        return {
            "circuit": heads_text(self.heads),
            "edges": ",".join(f"{head_name(low)}-{head_name(high)}{site[0]}" for low, high, site in self.edges if high),
            "names": json.dumps(names, ensure_ascii=False, separators=(",", ":")) if names else "",
        }

    def to_json(self, model: str, effects: Mapping[Edge, float], prompts: Sequence[object] = ()) -> bytes:
        """`prompts` are the rows that the effects were measured on. An edge that was not has the effect null."""
        heads = [{"layer": layer, "head": head, "name": self.names.get((layer, head))} for layer, head in self.heads]
        edges = [
            {"from": edge.sender, "to": edge.receiver or "logits", "site": edge.receiver and edge.site}
            | {"effect": effects.get(edge)}
            for edge in self.all_edges
        ]
        saved = {"model": model, "heads": heads, "edges": edges, "prompts": list(prompts)}
        return json.dumps(saved, ensure_ascii=False, indent=1).encode()


def head_name(head: Head) -> str:
    return f"{head[0]}.{head[1]}"


def heads_text(heads: Iterable[Head]) -> str:
    return ",".join(map(head_name, heads))


def parse_heads(text: str, shape: tuple[int, int]) -> tuple[Head, ...]:
    """`9.9,10.0`. This and the other readers raise ValueError, as a page's state expects."""
    heads = {(int(layer), int(head)) for layer, head in (each.split(".") for each in text.split(",") if each)}
    if len(heads) > MAX_HEADS or not all(0 <= layer < shape[0] and 0 <= head < shape[1] for layer, head in heads):
        raise ValueError(text)
    return tuple(sorted(heads))


def parse_edges(text: str, heads: tuple[Head, ...]) -> tuple[Edge, ...]:
    """`8.10-9.9q`: from 8.10 into the query of 9.9."""
    edges: set[Edge] = set()
    for each in filter(None, text.split(",")):
        if not (found := re.fullmatch(r"(\d+)\.(\d+)-(\d+)\.(\d+)([qkv])", each)):
            raise ValueError(each)
        sender, receiver = (int(found[1]), int(found[2])), (int(found[3]), int(found[4]))
        if sender not in heads or receiver not in heads or sender[0] >= receiver[0] or len(edges) == MAX_EDGES:
            raise ValueError(each)
        edges.add(Edge(sender, receiver, INPUTS[found[5]]))
    return tuple(sorted(edges))


def parse_names(text: str, heads: tuple[Head, ...]) -> dict[Head, str]:
    """`{"9.9":"name mover"}`."""
    names = json.loads(text or "{}") if text.count("[") + text.count("{") <= MAX_HEADS * 4 else None
    if not isinstance(names, dict) or not all(isinstance(name, str) for name in names.values()):
        raise ValueError(text)
    return {head: names[head_name(head)][:MAX_NAME] for head in heads if names.get(head_name(head))}
