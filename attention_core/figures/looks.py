"""Where in the picture the model looked as it wrote each word."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

import numpy as np
from PIL import Image

from attention_core.arrays import Floats
from attention_core.figures.charts.base import Chart, alt
from attention_core.figures.charts.colours import embedded
from attention_core.figures.fields import colour_levels, digest, picture_fields
from attention_core.figures.figure import Export, Figure
from attention_core.figures.frames import Frames
from attention_core.figures.overlay import Overlay
from attention_core.phrases import blanks, say, say_as

Head = tuple[int, int]
Shown = Literal["finders", "mean"] | Head
UNDER_A_VEIL = Overlay(darkest=0.74)  # the rest of the picture can still be made out
_PANEL, _PANELS_ACROSS = 150, 6


@dataclass(frozen=True, eq=False)
class Looks:
    pixels: np.ndarray
    words: Sequence[str]
    weights: Floats  # (layers, heads, words, rows, columns)
    is_answer: bool  # the words were written by the model, or given as its answer, and are not the prompt's
    empty_layers: tuple[int, ...] = ()

    @property
    def heads(self) -> list[Head]:
        return [(layer, head) for layer, head in np.ndindex(self.weights.shape[:2]) if layer not in self.empty_layers]

    def mean_of(self, heads: Sequence[Head]) -> Floats:
        """(words, rows, columns)."""
        return np.asarray(sum(self.weights[head] for head in heads)) / len(heads)


@dataclass(frozen=True, eq=False)
class LooksFigure(Figure):
    view = "looks"

    id: str
    title: str
    looks: Looks
    finders: Sequence[Head] = ()
    shown: Shown = "finders"
    word: int | None = None  # None: the one that looks hardest at one place
    patch: int | None = None  # in reading order. If one is pinned, the words that looked at it are lit

    @property
    def choice(self) -> Shown:
        return "mean" if self.shown == "finders" and not self.finders else self.shown

    @property
    def heads(self) -> Sequence[Head]:
        choice = self.choice
        return (self.finders if choice == "finders" else self.looks.heads) if isinstance(choice, str) else [choice]

    @property
    def maps(self) -> Floats:
        return self.looks.mean_of(self.heads)

    @property
    def opening_word(self) -> int:
        """By default it does not depend on which heads are shown, so that they can be compared."""
        if self.word is not None:
            return self.word
        return int(self.looks.mean_of(self.finders or self.looks.heads).max(axis=(1, 2)).argmax())

    @property
    def whose(self) -> str:
        names = {"finders": say("Heads that locate objects"), "mean": say("Mean of all heads")}
        choice = self.choice
        return names[choice] if isinstance(choice, str) else say("Head {layer}.{head}", layer=choice[0], head=choice[1])

    def data(self) -> dict[str, Any]:
        looks, choice = self.looks, self.choice
        groups = {"finders": self.finders or looks.heads, "mean": looks.heads, "chosen": self.heads}
        words = {
            "finders": say("Heads that locate objects"),
            "mean": say("Mean of all heads"),
            "head": blanks("Head {layer}.{head}"),
            "heading": say("The answer. Point at a word, or at the picture.")
            if looks.is_answer
            else say("The prompt. Point at a word, or at the picture."),
            "gives": blanks("For {word}, {share} of the weight goes to the picture, most of all to the {place}."),
            "spread": blanks("For {word}, {share} of the weight goes to the picture, and no place stands out."),
            "patch": blanks("Row {row}, column {column} is looked at most for {word}, with a weight of {weight}."),
            "picture": say("The picture. Arrow keys choose a patch, and Escape lets it go."),
            "shares": blanks("Weight on the picture, by layer. It is greatest in layer {layer}: {share}."),
            "share": blanks("Layer {layer}: {share} on the picture"),
            "grid": say("Each square is one head's map. Click one, or use the arrow keys."),
            "outlined": say("Outlined heads found the right shape in test pictures."),
        }
        return {
            "labels": list(looks.words),
            "shape": looks.weights.shape,
            "sketches": colour_levels(looks.weights),  # every head, to within rounding, so a click needs no server
            "peaks": looks.weights.max(axis=(3, 4)),
            "shares": looks.weights.sum(axis=(3, 4)),
            **{f"{name}_maps": looks.mean_of(heads).astype(np.float32) for name, heads in groups.items()},
            "finders": [list(head) for head in self.finders],
            "empty_layers": looks.empty_layers,
            "choice": choice if isinstance(choice, str) else f"{choice[0]}.{choice[1]}",
            "patch": self.patch,
            "frames": self._frames().data(),
            "overlay": asdict(UNDER_A_VEIL),
            "places": place_names(),
            "words": words,
            "shows": f"{digest(self.maps)} {self.opening_word} {self.patch}",
            **picture_fields("pixels", looks.pixels),
        }

    def exports(self) -> list[Export]:
        looks, maps = self.looks, self.maps
        flat = maps.reshape(len(maps), -1)
        patches = [f"{row},{column}" for row, column in np.ndindex(maps.shape[1:])]
        shares = looks.weights.sum(axis=(3, 4)).mean(axis=1)
        layers = [str(layer) for layer in range(len(shares))]
        return [
            Export(self.id, self.title, self.chart, maps),
            Export(f"{self.id}.patches", say("Each word's weight on each patch"), None, flat, (looks.words, patches)),
            Export(f"{self.id}.shares", say("Weight on the picture, by layer"), None, shares, (layers, looks.words)),
        ]

    def chart(self) -> Chart:
        """One small picture for each word."""
        panels = [
            lit_panel(self.looks.pixels, weights, f"{word}  {weights.sum():.0%}", _PANEL)
            for word, weights in zip(self.looks.words, self.maps, strict=True)
        ]
        key = say("{heads}. Beside each word is the share of its weight that goes to the picture.", heads=self.whose)
        return alt.concat(*panels, columns=_PANELS_ACROSS).properties(title=alt.Title(self.title, subtitle=key))

    def _frames(self) -> Frames:
        numbers = range(len(self.looks.words))
        captions = [f"{index + 1} / {len(numbers)}" for index in range(len(numbers))]
        return Frames("answer_word", say("Word"), numbers, captions, self.opening_word, 0.7)


def lit_panel(pixels: np.ndarray, weights: Floats, title: str, side: int) -> Chart:
    """The picture under a veil that lifts where the weights are large."""
    lit = Image.fromarray(UNDER_A_VEIL.over(pixels, weights.clip(0) / (weights.max() if weights.max() > 0 else 1)))
    width, height = (round(each * side / max(lit.size)) for each in lit.size)
    lit.thumbnail((2 * side, 2 * side))
    return embedded(lit, width, height).properties(width=width, height=height, title=title)


def place_names() -> list[list[str]]:
    """The ninths of a picture."""
    return [
        [say_as("in a picture", "top left"), say_as("in a picture", "top"), say_as("in a picture", "top right")],
        [say_as("in a picture", "left"), say_as("in a picture", "middle"), say_as("in a picture", "right")],
        [
            say_as("in a picture", "bottom left"),
            say_as("in a picture", "bottom"),
            say_as("in a picture", "bottom right"),
        ],
    ]
