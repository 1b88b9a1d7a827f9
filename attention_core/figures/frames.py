"""The frames that a visitor can play and scrub. views/web/shared/player.js reads this."""

from collections.abc import Sequence
from dataclasses import dataclass

from attention_core.phrases import say


@dataclass(frozen=True)
class Frames:
    name: str  # the name in the page's state that holds the frame
    label: str  # the slider's accessible name
    values: Sequence[float | str]  # what that name is at each frame
    captions: Sequence[str]  # what is written beside the slider at each frame
    value: float | str  # the frame on screen
    seconds: float = 0.5  # how long each frame lasts in play

    @property
    def index(self) -> int:
        return list(self.values).index(self.value)

    def data(self) -> dict[str, object]:
        return {
            "name": self.name,
            "label": self.label,
            "values": [str(value) for value in self.values],
            "captions": list(self.captions),
            "index": self.index,
            "seconds": self.seconds,
            "words": {
                "play": say("Play"),
                "pause": say("Pause"),
                "previous": say("One frame earlier"),
                "next": say("One frame later"),
            },
        }
