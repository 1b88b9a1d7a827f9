"""The home page's example: a real head of BERT. Its Q, K and V are recorded, so that a sleeping app needs no model."""

import json
from functools import cache

from attention_core.attention import AttentionTrace, attend
from attention_core.settings import SAMPLES

HEAD = (8, 10)
ENDINGS = ("tired", "dirty")
RECORDING = SAMPLES / "welcome_head.json"


def sentence(ending: str) -> str:
    return f"The cat sat on the mat because it was {ending}."


@cache
def recorded_head(ending: str) -> tuple[AttentionTrace, list[str]]:
    """The trace, and the tokens' labels."""
    found = json.loads(RECORDING.read_text(encoding="utf-8"))[ending]
    return attend(found["q"], found["k"], found["v"]), found["labels"]
