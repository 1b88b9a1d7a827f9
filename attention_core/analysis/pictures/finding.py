"""The heads that find things, measured on pictures that are drawn here, so that the right place is known."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from PIL import Image, ImageDraw

from attention_core.analysis.public import public
from attention_core.jobs import Job
from attention_core.models.card import Head
from attention_core.models.looking import picture_in, weights_on_picture
from attention_core.models.prompt import Prompt
from attention_core.models.run import head_table, real_heads
from attention_core.text.picture import overlaps

if TYPE_CHECKING:
    import pandas as pd

    from attention_core.models.model import Model

Quarter = tuple[int, int]  # row and column
_SIDE, _MARGIN = 512, 48
_MOST_FINDERS = 5
_TOKENS_OF_WORK = 4000  # roughly: eight short prompts, and four pictures in the vision tower
# Each shape lies in each quarter once, so a head that always looks at one place scores no more than a quarter.
SCENES: list[dict[str, Quarter]] = [
    {"circle": (0, 0), "square": (1, 1)},
    {"circle": (0, 1), "square": (0, 0)},
    {"circle": (1, 0), "square": (0, 1)},
    {"circle": (1, 1), "square": (1, 0)},
]


@public
def finding_heads(model: Model) -> Job[pd.DataFrame]:
    """A row for each head, the best first: layer, head, score and elsewhere.

    The model is asked the colour of a red circle or a blue square, in eight questions. As it is about to name the
    colour, `score` is the head's weight on the quarter with that shape, and `elsewhere` that on the other three.
    """
    model.require_eyes()
    return _FindingJob(model)


def finders_in(table: pd.DataFrame) -> tuple[Head, ...]:
    """The best few, of those that give the right quarter more than the rest of the picture. There may be none."""
    best = table[table["score"] > table["elsewhere"]].nlargest(_MOST_FINDERS, "score")
    return tuple(zip(best["layer"].tolist(), best["head"].tolist(), strict=True))


def drawn(scene: dict[str, Quarter]) -> Image.Image:
    def box(quarter: Quarter) -> tuple[int, int, int, int]:
        top, left = (each * _SIDE // 2 + _MARGIN for each in quarter)
        return left, top, left + _SIDE // 2 - 2 * _MARGIN, top + _SIDE // 2 - 2 * _MARGIN

    picture = Image.new("RGB", (_SIDE, _SIDE), "white")
    ImageDraw.Draw(picture).ellipse(box(scene["circle"]), "red")
    ImageDraw.Draw(picture).rectangle(box(scene["square"]), "blue")
    return picture


def question(scene: dict[str, Quarter], shape: str, is_chat: bool = True) -> Prompt:
    """It ends just before the colour."""
    asked, begun = f"What color is the {shape}?", f"The {shape} is"
    messages = [{"role": "user", "content": asked}, {"role": "assistant", "content": begun}]
    return Prompt(messages if is_chat else f"{asked} {begun}", image=drawn(scene))


class _FindingJob(Job["pd.DataFrame"]):
    def __init__(self, model: Model) -> None:
        self._trials = [(scene, shape) for scene in SCENES for shape in scene]
        super().__init__(len(self._trials))
        self.tokens = _TOKENS_OF_WORK
        self._card, self._right, self._whole = model.card, np.zeros(model.card.shape()), np.zeros(model.card.shape())

    def _step(self, model: Model) -> int:
        scene, shape = self._trials[self.done]
        run = model.run(question(scene, shape, model.card.has_chat_template))
        last = len(run.labels) - 1
        maps = weights_on_picture(run, [range(last, last + 1)])[:, :, 0]  # (layers, heads, rows, columns)
        down, across = (overlaps(count, 2) for count in picture_in(run).shape)
        self._right += (down.T @ maps @ across)[:, :, *scene[shape]]
        self._whole += maps.sum(axis=(2, 3))
        return 1

    def _result(self) -> pd.DataFrame:
        table = head_table({"score": self._right / self.done, "elsewhere": (self._whole - self._right) / self.done})
        return real_heads(table, self._card).sort_values("score", ascending=False, ignore_index=True)
