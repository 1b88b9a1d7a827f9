"""A lesson at a glance: its stops in order."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Station:
    title: str
    page: str  # its title
    note: str = ""
    tags: Sequence[str] = ()  # such as "A number"
    warning: str = ""


@dataclass(frozen=True)
class OutlineFigure:
    id: str
    title: str
    stations: Sequence[Station]
