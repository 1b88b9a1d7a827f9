"""Really training a tiny attention layer, and racing it against itself unscaled and against an RNN."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from attention_core.arrays import Floats, as_count
from attention_core.errors import InputError
from attention_core.experiments.learners import Adam, AttentionLearner, Batch, Learner
from attention_core.experiments.tuned_learners import TunedAttentionLearner, TunedRecurrentLearner
from attention_core.jobs import Job, Runner, through
from attention_core.phrases import listed, phrase

TASKS = ("lookup", "copy", "reverse", "recall")
SYMBOLS = "ABCDEFGH"
DISTANCES = (2, 4, 8, 16, 32, 64)
_BATCH, _HELD_OUT, _RNN_WIDTH, _RATE, _CHECKPOINTS = 32, 256, 32, 0.02, 30


@dataclass(frozen=True)
class Trial:
    """lookup: fetch the symbol stored under a key. copy, reverse: write the sequence out.
    recall: name the first, marked symbol after reading the others."""

    task: str = "reverse"
    length: int = 8
    d_k: int = 16
    scaled: bool = True
    recurrent: bool = False
    steps: int = 120
    seed: int = 42


@dataclass(frozen=True, eq=False)
class History:
    curves: pd.DataFrame  # step, loss, accuracy (held out), gradient (its length)
    weights: Floats  # (checkpoints, n, m) on one held-out example; empty for an RNN
    queries: list[str]
    keys: list[str]
    answers: list[str]
    guesses: list[list[str]]  # at each checkpoint


def make_batch(task: str, length: int, size: int, random: np.random.Generator, held_out: bool = False) -> Batch:
    """Sequences whose symbols sum to a multiple of 8 are held out, so training never sees one of them."""
    count = len(SYMBOLS)
    symbols = random.integers(count, size=(size, length))
    remainder = 0 if held_out else random.integers(1, count, size)
    symbols[:, -1] = (remainder - symbols[:, :-1].sum(axis=1)) % count
    places = np.tile(np.arange(length), (size, 1))
    addresses, asked, sources = places, places, places[:, ::-1] if task == "reverse" else places
    if task == "lookup":
        addresses, sources = random.permuted(places, axis=1), random.permuted(places, axis=1)
        asked = np.take_along_axis(addresses, sources, axis=1)
    elif task == "recall":
        addresses, asked, sources = np.minimum(places, 1), places[:, :1], places[:, :1]
    one_hot = np.eye(addresses.max() + 1, dtype=np.float32)
    tokens = np.concatenate([np.eye(count, dtype=np.float32)[symbols], one_hot[addresses]], axis=-1)
    return Batch(one_hot[asked], tokens, np.take_along_axis(symbols, sources, axis=1))


def train(trial: Trial) -> History:
    if trial.task not in TASKS or (trial.recurrent and trial.task != "recall"):
        raise InputError(
            phrase(
                "The task is {task!r}. Choose from {tasks}; the RNN does only recall.",
                task=trial.task,
                tasks=listed(TASKS),
            )
        )
    data, start = (np.random.default_rng([trial.seed, stream]) for stream in (0, 1))
    held_out = make_batch(
        trial.task, as_count(phrase("The length"), trial.length, least=2), _HELD_OUT, data, held_out=True
    )
    learner: Learner = (
        TunedRecurrentLearner(held_out, len(SYMBOLS), _RNN_WIDTH, start)
        if trial.recurrent
        else TunedAttentionLearner(held_out, len(SYMBOLS), as_count("d_k", trial.d_k), trial.scaled, start)
    )
    optimiser = Adam(learner.parameters, _RATE / 4 if trial.recurrent else _RATE)  # an RNN diverges at the full rate
    checkpoints = set(
        np.linspace(0, as_count(phrase("The number of steps"), trial.steps), _CHECKPOINTS + 1).astype(int)
    )
    rows, weights, guesses = [], [], []
    for step in range(trial.steps + 1):
        loss, gradients = learner.loss_and_gradients(make_batch(trial.task, trial.length, _BATCH, data))
        if step in checkpoints:
            guessed = learner.forward(held_out).argmax(axis=-1)
            size = float(np.sqrt(sum((gradient**2).sum() for gradient in gradients.values())))
            rows.append((step, loss, (guessed == held_out.answers).mean(), size))
            guesses.append([SYMBOLS[symbol] for symbol in guessed[0]])
            weights += [learner.weights[0].copy()] if isinstance(learner, AttentionLearner) else []
        optimiser.step(gradients)
    curves = pd.DataFrame(rows, columns=["step", "loss", "accuracy", "gradient"])
    answers = [SYMBOLS[symbol] for symbol in held_out.answers[0]]
    return History(curves, np.array(weights), *_labels(trial.task, held_out), answers, guesses)


class Contest(Job[pd.DataFrame]):
    """Several trials, each with several seeds. A row for each entrant, length, seed and checkpoint."""

    def __init__(self, entrants: Mapping[str, Sequence[Trial]], seeds: int) -> None:
        self._runs = [
            (name, replace(trial, seed=trial.seed + offset))
            for offset in range(as_count(phrase("The number of seeds"), seeds))
            for name, trials in entrants.items()
            for trial in trials
        ]
        super().__init__(len(self._runs))
        self._curves: list[pd.DataFrame] = []

    def _step(self, runner: Runner | None) -> int:
        name, trial = self._runs[self.done]
        curves = through(runner, partial(train, trial)).curves
        self._curves.append(curves.assign(entrant=name, length=trial.length, seed=trial.seed))
        return 1

    def _result(self) -> pd.DataFrame:
        return pd.concat(self._curves, ignore_index=True)


def scaling_contest(
    task: str = "reverse", d_k: int = 1024, steps: int = 300, seeds: int = 5, seed: int = 42
) -> Contest:
    entrants = {"scaled": True, "unscaled": False}
    return Contest(
        {name: [Trial(task, 8, d_k, scaled, steps=steps, seed=seed)] for name, scaled in entrants.items()}, seeds
    )


def distance_contest(steps: int = 200, seeds: int = 3, seed: int = 42) -> Contest:
    def trials(recurrent: bool) -> list[Trial]:
        return [Trial("recall", distance + 1, recurrent=recurrent, steps=steps, seed=seed) for distance in DISTANCES]

    return Contest({"attention": trials(False), "RNN": trials(True)}, seeds)


def like_for_like(results: pd.DataFrame, entrants: int = 2) -> pd.DataFrame:
    """The runs whose length and seed every entrant has tried. A contest that was stopped may have others."""
    return results[results.groupby(["length", "seed"])["entrant"].transform("nunique") == entrants]


@dataclass(frozen=True)
class Standing:
    """Held-out accuracy at the last step, at the longest length."""

    length: int
    seeds: int
    accuracy: dict[str, tuple[float, float, float]]  # by entrant: the mean, the worst seed and the best


def standing(runs: pd.DataFrame) -> Standing:
    """Pass `like_for_like` runs, so that the entrants' figures come from the same length and seeds."""
    last = runs[(runs["length"] == runs["length"].max()) & (runs["step"] == runs["step"].max())]
    by_entrant = last.groupby("entrant", sort=False)["accuracy"]
    accuracy = {str(name): (seeds.mean(), seeds.min(), seeds.max()) for name, seeds in by_entrant}
    return Standing(int(last["length"].max()), last["seed"].nunique(), accuracy)


def over_seeds(results: pd.DataFrame, along: str, column: str) -> pd.DataFrame:
    """The mean and range over seeds, along "step", or along "distance" at the last step."""
    if along == "distance":
        results = results[results["step"] == results["step"].max()].assign(distance=lambda rows: rows["length"] - 1)
    return results.groupby(["entrant", along], sort=False)[column].agg(mean="mean", low="min", high="max").reset_index()


def _labels(task: str, batch: Batch) -> tuple[list[str], list[str]]:
    symbols = [SYMBOLS[index] for index in batch.tokens[0, :, : len(SYMBOLS)].argmax(axis=-1)]
    addresses, asked = batch.tokens[0, :, len(SYMBOLS) :].argmax(axis=-1), batch.questions[0].argmax(axis=-1)
    if task == "lookup":
        return [f"{key}=?" for key in asked], [
            f"{key}={symbol}" for key, symbol in zip(addresses, symbols, strict=True)
        ]
    return [phrase("out {place}", place=place) for place in asked], symbols
