"""What a visitor does on each page. A page with no entry here is opened as it is, so every page is in the benchmark."""

import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from attention_core import attend
from benchmarks.stopwatch import new_text
from benchmarks.visitor import Answer

Values = Mapping[str, object]


@dataclass(frozen=True)
class Habit:
    share: float = 1  # how often the page is chosen, against the others
    values: Callable[[random.Random, str], Values] = lambda chance, own_word: {}
    is_own: Callable[[Answer, Values], bool] = lambda answer, values: True  # it shows this visitor's input


def _matrix(chance: random.Random, own_word: str) -> Values:
    return {"x": ";".join(",".join(str(chance.randint(-9, 9) / 4) for _ in range(2)) for _ in range(3))}


def _seed(chance: random.Random, own_word: str) -> Values:
    return {"seed": chance.randrange(10**6)}


def _sentence(chance: random.Random, own_word: str) -> Values:
    """One in fifty is a long text."""
    return {"text": f"{own_word} {new_text(500 if chance.random() < 0.02 else chance.randint(6, 20), chance)}"}


def _documents(chance: random.Random, own_word: str) -> Values:
    passages = [f"{own_word} {new_text(chance.randint(15, 40), chance)}." for _ in range(3)]
    return {"documents": "\n\n".join(passages), "count": 12}


def _has_own_documents(answer: Answer, values: Values) -> bool:
    shown = [[each["text"] for each in view["passages"]] for view in answer.views if "passages" in view]
    return shown[-1:] == [str(values["documents"]).split("\n\n")]


def _has_own_weights(answer: Answer, values: Values) -> bool:
    x = np.array([row.split(",") for row in str(values["x"]).split(";")], float)
    weights = attend(x, x, x).weights.ravel()
    for part in answer.parts():
        try:
            if np.size(part) == weights.size and np.allclose(np.array(part, float).ravel(), weights, atol=1e-5):
                return True
        except (TypeError, ValueError):  # labels, or numbers of another shape
            continue
    return False


def _has_own_tokens(answer: Answer, values: Values) -> bool:
    letters = "".join(filter(str.isalpha, str(values["text"])))
    labels = ("".join(part) for part in answer.parts() if all(isinstance(each, str) for each in part))
    return any(letters in "".join(filter(str.isalpha, joined)) for joined in labels)


HABITS = {
    "hand_lab": Habit(20, _matrix, _has_own_weights),
    "projection_lab": Habit(8, _matrix),
    "scaling": Habit(6, _seed),
    "masks": Habit(8, lambda chance, own_word: {"text": f"{own_word} {new_text(6, chance)}"}, _has_own_tokens),
    "multi_head": Habit(6, _seed),
    "positions": Habit(6, _seed),
    "efficient_attention": Habit(6, lambda chance, own_word: {"topic": "flash", **_seed(chance, own_word)}),
    "modern_attention": Habit(
        1, lambda chance, own_word: {"topic": "formula", "formula": f"score - {chance.random():.3f} * (query - key)"}
    ),
    "training": Habit(6, _seed),
    "inspect_heads": Habit(24, _sentence, _has_own_tokens),
    "compare_heads": Habit(6, _sentence),
    "head_atlas": Habit(2),
    "circuits": Habit(
        1, lambda chance, own_word: {"step": chance.choice(["task", "heads", "paths", "graph", "proof"])}
    ),
    "word_effects": Habit(1, lambda chance, own_word: {"text": f"{own_word} {new_text(10, chance)}"}, _has_own_tokens),
    "long_context": Habit(1, _documents, _has_own_documents),
    "ablation": Habit(1, lambda chance, own_word: {"text": f"{own_word} {new_text(10, chance)}"}),
}
