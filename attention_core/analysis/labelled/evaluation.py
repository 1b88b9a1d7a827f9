"""A classifier over a labelled set: how often it is right, what it confuses, and where it is surest and wrong."""

from __future__ import annotations

import heapq
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from attention_core.analysis.labelled.labels import match_classes, unlabelled
from attention_core.analysis.public import public
from attention_core.analysis.scoring.predictions import log_softmax
from attention_core.analysis.scoring.rows import Row, Rows
from attention_core.arrays import Floats
from attention_core.errors import InputError
from attention_core.io.conllu import Skipped
from attention_core.io.prompts import Prompts, no_usable_row
from attention_core.jobs import TOKENS_AT_ONCE, Job
from attention_core.models.card import Card
from attention_core.models.prompt import as_text
from attention_core.phrases import phrase

if TYPE_CHECKING:
    import pandas as pd

    from attention_core.models.hooks.passes import Tensors
    from attention_core.models.model import Model

MOST_ERRORS = 50
_ROWS_READ_AHEAD = 256  # among which texts of equal length share a pass, so that nothing is padded


@dataclass(frozen=True)
class Mistake:
    row: int
    text: str
    pair: str | None
    label: str
    predicted: str
    probability: float  # of the predicted class


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    classes: Sequence[str]
    counts: Mapping[tuple[int, int], int]  # by (label, prediction)
    mistakes: Sequence[Mistake]  # the most confident first
    skipped: Sequence[Skipped]

    @property
    def rows(self) -> int:
        return sum(self.counts.values())

    @property
    def right(self) -> int:
        return sum(count for (label, predicted), count in self.counts.items() if label == predicted)

    @property
    def accuracy(self) -> float:
        return self.right / self.rows

    @property
    def confusion(self) -> pd.DataFrame:
        """Labels down and predictions across, for the classes that occur as either."""
        import pandas as pd

        seen = sorted({each for both in self.counts for each in both})
        names = [self.classes[each] for each in seen]
        cells = [[self.counts.get((label, predicted), 0) for predicted in seen] for label in seen]
        return pd.DataFrame(cells, index=pd.Index(names, name="label"), columns=pd.Index(names, name="predicted"))

    @property
    def errors(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(map(asdict, self.mistakes), columns=list(Mistake.__annotations__))

    def __repr__(self) -> str:
        return f"<Evaluation: {self.right} of {self.rows} right, {len(self.skipped)} skipped>"


def gives_one_class(card: Card) -> bool:
    return (card.task, card.readout, card.modality) == ("classify", "softmax", "text")


class EvaluationJob(Job[Evaluation]):
    """It keeps counts and the surest errors, so memory does not grow with the set."""

    def __init__(self, card: Card, prompts: Prompts, labels: Mapping[Any, str | int | None] | None = None) -> None:
        if not gives_one_class(card):
            raise InputError(
                phrase("Accuracy needs a model that gives a text one class, unlike {model}.", model=card.name)
            )
        self._rows, self._classes = Rows(prompts), card.classes
        self._class_of = match_classes(self._rows, card.classes, labels)
        self._skipped = list(self._rows.skipped)
        self._counts: Counter[tuple[int, int]] = Counter()
        self._mistakes: list[Mistake] = []
        self._batches: list[list[tuple[int, Tensors]]] = []
        self._ahead: dict[int, Floats | Skipped] = {}  # by the row's place: its classes' probabilities
        super().__init__(len(self._rows))
        self.tokens = self.total * self._rows.usual_tokens

    def _step(self, model: Model) -> int:
        import torch

        from attention_core.models.hooks.logits import Place, read_logits

        if not self._batches:
            self._read_ahead(model)
        else:
            places, tensors = zip(*self._batches[0], strict=True)
            batch = {name: torch.cat([text[name] for text in tensors]) for name in tensors[0]}
            chances = np.exp(log_softmax(read_logits(model.network, batch, Place(0))[:, 0].cpu().numpy()))
            self._ahead |= dict(zip(places, chances, strict=True))
            del self._batches[0]
        place = self.done
        while place in self._ahead:  # rows count in their own order, or a stopped job would favour some lengths
            self._count(self._rows[place], self._ahead.pop(place))
            place += 1
        self._mistakes = heapq.nlargest(MOST_ERRORS, self._mistakes, key=lambda each: (each.probability, -each.row))
        return place - self.done

    def _count(self, row: Row, chances: Floats | Skipped) -> None:
        if isinstance(chances, Skipped):
            self._skipped.append(chances)
            return
        label, predicted = self._class_of[str(row.label)], int(chances.argmax())
        self._counts[label, predicted] += 1
        if label != predicted:
            names = self._classes[label], self._classes[predicted]
            self._mistakes.append(
                Mistake(row.number, as_text(row.prompt), row.prompt.pair, *names, float(chances.max()))
            )

    def _read_ahead(self, model: Model) -> None:
        by_length = defaultdict(list)
        for place in range(self.done, min(self.done + _ROWS_READ_AHEAD, self.total)):
            row = self._rows[place]
            try:
                if row.label not in self._class_of:
                    raise unlabelled(row)
                encoded = model.encode(row.prompt)
            except InputError as problem:
                self._ahead[place] = row.skipped(problem)
            else:
                by_length[len(encoded.tokens)].append((place, encoded.tensors))
        for length, same in by_length.items():
            size = max(1, TOKENS_AT_ONCE // length)
            self._batches += [same[start : start + size] for start in range(0, len(same), size)]
        self._batches.sort(key=lambda batch: batch[0][0])

    def _result(self) -> Evaluation:
        if not self._counts:
            raise no_usable_row(self._skipped)
        return Evaluation(self._classes, dict(self._counts), tuple(self._mistakes), tuple(self._skipped))


@public
def evaluate(model: Model, prompt: Prompts, *, labels: Mapping[Any, str | int | None] | None = None) -> Job[Evaluation]:
    """`.accuracy`, `.confusion`, and `.errors`: the 50 most confident. `labels` maps a set's labels to classes."""
    return EvaluationJob(model.card, prompt, labels)
