"""An answer being written, with each earlier token shown as kept in the KV cache or dropped from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from attention_core.arrays import Floats
from attention_core.figures.charts.base import Chart
from attention_core.figures.curves import Curves, Line, Ruler
from attention_core.figures.figure import Export, Figure
from attention_core.figures.frames import Frames
from attention_core.phrases import blanks, say
from attention_core.text.tokens import Tokens


@dataclass(frozen=True, eq=False)
class KeptTokens(Figure):
    view = "kept_tokens"

    id: str
    title: str
    prompt: Tokens
    answer: Sequence[str]  # a leading ␣ is a space
    kept: Floats  # (the answer's tokens, all tokens): the share of the key/value heads that hold each
    frames: Frames  # one for each token of the answer

    def data(self) -> dict[str, Any]:
        spaces = ["␣" * (at > 0 and is_spaced) for at, is_spaced in enumerate(self.prompt.spaced)]
        return {
            "title": self.title,
            "prompt": [space + label for space, label in zip(spaces, self.prompt.labels, strict=True)],
            "special": self.prompt.special,
            "answer": list(self.answer),
            "kept": np.ceil(255 * self.kept).astype(np.uint8),
            "frames": self.frames.data(),
            "words": {
                "answer": say("Answer"),
                "all": say("kept by every head"),
                "some": say("kept by some heads"),
                "none": say("dropped"),
                "share": blanks("kept by {share} of the heads"),
            },
        }

    def exports(self) -> list[Export]:
        return [Export(self.id, self.title, self.chart, self.kept, (self.answer, [*self.prompt.labels, *self.answer]))]

    def chart(self) -> Chart:
        """The frame on screen."""
        shares = self.kept[self.frames.index, : len(self.prompt) + self.frames.index]
        name = self.frames.captions[self.frames.index]
        x, y = Ruler(say("position")), Ruler(say("heads that keep the token"), span=(0, 1), percent=True)
        line = Line(name, np.arange(len(shares)), shares)
        return Curves(self.id, self.title, self.title, x, y, [line], points=False).chart()
