"""Facts written into a state of fixed size, and asked for again."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from attention_core.arrays import Floats
from attention_core.attention import attend
from attention_core.kernels.plain import delta_write

ANIMALS, PLACES = ("cat", "dog", "owl"), ("mat", "bed", "tree")
FACTS = (("cat", "mat"), ("dog", "bed"), ("owl", "tree"), ("cat", "bed"))  # the last one moves the cat
RULES = ("linear", "delta", "gated")

COUNTS = (4, 8, 16, 32, 64, 128, 256, 512)
WIDTH = 32  # of keys and values. There are as many answers, so a guess is right once in 32
AGES = 4  # the facts are scored in this many runs, from the oldest to the newest
_FACTS_FOR_EACH_COUNT = 1024
_SHARPNESS = 20.0  # softmax's scale for keys of length 1: a trained head can make it as large as it needs

Write = Callable[[Floats, Floats, Floats], Floats]  # a state, a key and a value give the next state


def writer(rule: str, beta: float, decay: float) -> Write:
    """`beta` is for the delta rule, with or without its gate, and `decay` for the gate."""
    if rule == "linear":
        return lambda state, key, value: state + np.outer(key, value)
    return lambda state, key, value: delta_write(state, key, value, beta, decay if rule == "gated" else 1)


@dataclass(frozen=True, eq=False)
class Step:
    rule: str
    fact: int
    key: Floats
    value: Floats
    state: Floats  # (animals, places), after this fact


def story(beta: float, decay: float) -> list[Step]:
    """Each rule in turn writes FACTS into an empty state. Every word is a one-hot vector, so the sums are easy."""
    steps, one_hot = [], np.eye(len(ANIMALS))
    for rule in RULES:
        state: Floats = np.zeros((len(ANIMALS), len(PLACES)))
        write = writer(rule, beta, decay)
        for fact, (animal, place) in enumerate(FACTS):
            key, value = one_hot[ANIMALS.index(animal)], one_hot[PLACES.index(place)]
            state = write(state, key, value)
            steps.append(Step(rule, fact, key, value, state))
    return steps


def recall(decay: float, seed: int) -> pd.DataFrame:
    """facts, method, age, recall: the share of stored facts whose key reads back its own answer most strongly.

    Keys are random directions, and answers are one-hot. Age 0 is the oldest quarter of the facts.
    """
    random, rows = np.random.default_rng(seed), []
    for count in COUNTS:
        keys = random.standard_normal((_FACTS_FOR_EACH_COUNT // count, count, WIDTH))  # (trials, facts, width)
        keys /= np.linalg.norm(keys, axis=-1, keepdims=True)
        answers = random.integers(WIDTH, size=keys.shape[:2])
        values = np.eye(WIDTH)[answers]
        read = {"softmax": attend(keys, keys, values, scale=_SHARPNESS).output}
        for rule in RULES:
            write = writer(rule, 1, decay)
            read[rule] = keys @ [_written(write, *trial) for trial in zip(keys, values, strict=True)]
        for method, found in read.items():
            by_age = (found.argmax(axis=-1) == answers).reshape(len(keys), AGES, -1).mean(axis=(0, 2))
            rows += [(count, method, age, share) for age, share in enumerate(by_age)]
    return pd.DataFrame(rows, columns=["facts", "method", "age", "recall"])


def _written(write: Write, keys: Floats, values: Floats) -> Floats:
    state: Floats = np.zeros((WIDTH, WIDTH))
    for key, value in zip(keys, values, strict=True):
        state = write(state, key, value)
    return state
