"""Which heads can go: rank them on some rows of a set, then remove the least important and test on the others."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from attention_core.analysis.labelled.evaluation import gives_one_class
from attention_core.analysis.labelled.labels import match_classes, unlabelled
from attention_core.analysis.public import public
from attention_core.analysis.scoring.rows import Row, Rows
from attention_core.arrays import Floats, as_count
from attention_core.errors import InputError, TooLongError
from attention_core.io.conllu import Skipped
from attention_core.io.prompts import Prompts
from attention_core.jobs import TOKENS_AT_ONCE, Job
from attention_core.models.card import Card, Head
from attention_core.phrases import phrase

if TYPE_CHECKING:
    import pandas as pd

    from attention_core.models.hooks.gradients.head_gates import Example
    from attention_core.models.model import Model

Measure = Literal["accuracy", "perplexity"]
RANKING_SHARE = 0.4
RANDOM_ORDERS, MOST_RANDOM_ORDERS = 3, 20
_MASKED_SHARE = 0.15  # of a text's tokens, for a model that fills blanks
_LOGITS_AT_ONCE = 8_000_000


@dataclass(frozen=True, eq=False)
class Pruning:
    measure: Measure
    importance: Floats  # (layers, heads)
    orders: np.ndarray  # (the ranking and then each random order, heads), as layer * heads + head: first to go first
    removed: Sequence[int]
    values: Floats  # (orders, removed)
    ranked_on: int  # rows
    tested_on: int
    is_shuffled: bool
    skipped: Sequence[Skipped]
    lines: Sequence[int] = ()  # of the rows that were ranked on, and then of those that were tested on

    def heads(self, count: int, order: int = 0) -> list[Head]:
        return sorted(divmod(int(index), self.importance.shape[1]) for index in self.orders[order, :count])

    def last_within(self, tolerance: float) -> int:
        """The place in `removed` before the ranking first costs more than this share.

        Accuracy may fall by `tolerance` (0.02 is two points), and perplexity may rise by that share of itself.
        """
        ranked = self.values[0]
        costs = ranked[0] - ranked if self.measure == "accuracy" else ranked / ranked[0] - 1
        return int(np.logical_and.accumulate(costs <= tolerance + 1e-12).sum()) - 1

    def table(self) -> pd.DataFrame:
        import pandas as pd

        rows = [
            (f"random {order}" if order else "ranked", count, value, self.heads(count, order))
            for order, values in enumerate(self.values)
            for count, value in zip(self.removed, values, strict=True)
        ]
        table = pd.DataFrame(rows, columns=["order", "removed", self.measure, "heads"])
        about = {"ranked_on": self.ranked_on, "tested_on": self.tested_on, "skipped": list(self.skipped)}
        table.attrs["lines"] = list(self.lines)
        table.attrs.update(
            about, importance=self.importance.tolist(), orders=self.orders.tolist(), is_shuffled=self.is_shuffled
        )
        return table

    @classmethod
    def of(cls, table: pd.DataFrame) -> Pruning:
        """The other way round."""
        measure: Measure = "accuracy" if "accuracy" in table else "perplexity"
        importance, orders = np.array(table.attrs["importance"]), np.array(table.attrs["orders"])
        about = (table.attrs[name] for name in ("ranked_on", "tested_on", "is_shuffled", "skipped", "lines"))
        values = table[measure].to_numpy().reshape(len(orders), -1)
        return cls(measure, importance, orders, table["removed"].unique().tolist(), values, *about)


def measure_of(card: Card) -> Measure:
    card.require_text(phrase("Pruning"))
    card.require_qkv()
    if card.empty_layers:
        raise InputError(phrase("Pruning needs attention in every layer, unlike {model}.", model=card.name))
    if gives_one_class(card):
        return "accuracy"
    if card.task in ("next_token", "fill_mask"):
        return "perplexity"
    raise InputError(
        phrase("Pruning needs a model that gives a text one class, or predicts words, unlike {model}.", model=card.name)
    )


class PruningJob(Job["Pruning | None"]):
    """The result is None until a row has been tested. Only sums are kept, so memory does not grow with the set."""

    def __init__(
        self,
        card: Card,
        prompts: Prompts,
        labels: Mapping[Any, str | int | None] | None = None,
        ranking_rows: int | None = None,
        removed: Sequence[int] | None = None,
        random_orders: int = RANDOM_ORDERS,
        seed: int = 0,
    ) -> None:
        self._measure, self._rows, self._seed = measure_of(card), Rows(prompts), seed
        self._class_of = match_classes(self._rows, card.classes, labels) if self._measure == "accuracy" else {}
        count, heads, random = len(self._rows), int(np.prod(card.shape())), np.random.default_rng(seed)
        self._ranking_rows = as_count(
            "ranking_rows", max(1, round(RANKING_SHARE * count)) if ranking_rows is None else ranking_rows
        )
        if self._ranking_rows >= count:
            raise InputError(
                phrase(
                    "Pruning ranks on some rows and tests on the rest, and none of the {count} is left.", count=count
                )
            )
        if removed is not None and not all(each in range(heads + 1) for each in removed):
            raise InputError(phrase("The numbers of heads to remove must run from 0 to {heads}.", heads=heads))
        if as_count("random_orders", random_orders, least=0) > MOST_RANDOM_ORDERS:
            raise InputError(phrase("The limit is {limit} random orders.", limit=MOST_RANDOM_ORDERS))
        tenths = [round(heads * tenth / 10) for tenth in range(10)]
        self._removed = sorted({0, *map(int, tenths if removed is None else removed)})
        # Rows that are sorted by label would rank on one class and test on another.
        changes = sum(a != b for a, b in pairwise(self._rows.labels))
        self._is_shuffled = self._measure == "accuracy" and 0 < changes < len(self._rows.distinct_labels)
        self._sequence = random.permutation(count) if self._is_shuffled else np.arange(count)
        self._random_orders = [random.permutation(heads) for _ in range(random_orders)]
        self._skipped, self._sums = list(self._rows.skipped), np.zeros(card.shape())
        self._ranked_on = self._tested_on = self._answers = 0
        # A setting of the gates is an order and a count. The first, with every head kept, serves all the orders.
        self._totals = np.zeros(1 + (1 + random_orders) * (len(self._removed) - 1))
        self._this_row: list[float] = []
        self._lines: list[int] = []
        super().__init__(count)
        passes = 3 * self._ranking_rows + len(self._totals) * (count - self._ranking_rows)
        self.tokens = passes * self._rows.usual_tokens

    def _step(self, model: Model) -> int:
        from attention_core.models.hooks.gradients.head_gates import importance

        row = self._rows[int(self._sequence[self.done])]
        try:
            example = self._example(model, row)
        except InputError as problem:
            self._skipped.append(row.skipped(problem))
            return 1
        if self.done >= self._ranking_rows:
            return self._test(model, example, row)
        self._sums += importance(model.network, example, model.card.shape())
        self._ranked_on += 1
        self._lines.append(row.number)
        return 1

    def _test(self, model: Model, example: Example, row: Row) -> int:
        from attention_core.models.hooks.gradients.head_gates import marks

        if not self._ranked_on:
            return self.total - self.done
        tokens = TOKENS_AT_ONCE
        if self._measure == "perplexity":
            tokens = min(tokens, _LOGITS_AT_ONCE // model.network.config.vocab_size)
        gates = self._gates()[len(self._this_row) :][: max(1, tokens // example.length)]
        right, surprise = marks(model.network, example, gates)
        self._this_row += (right if self._measure == "accuracy" else surprise).tolist()
        if len(self._this_row) < len(self._totals):
            return 0
        self._totals += self._this_row
        self._this_row = []
        self._answers += len(example.answers)
        self._tested_on += 1
        self._lines.append(row.number)
        return 1

    def _example(self, model: Model, row: Row) -> Example:
        from attention_core.models.gradient_memory import longest_with_gradients
        from attention_core.models.hooks.gradients.head_gates import Example

        encoded, has_classes = model.encode(row.prompt), self._measure == "accuracy"
        ids, tensors = encoded.tokens.ids, encoded.tensors
        if not has_classes or self.done < self._ranking_rows:
            logits = 0 if has_classes else 4 * 4 * model.network.config.vocab_size  # with their copies and gradients
            if len(ids) > (longest := longest_with_gradients(model, logits)):
                raise TooLongError(len(ids), longest, phrase("pruning within the memory budget"))
        if has_classes:
            if row.label not in self._class_of:
                raise unlabelled(row)
            return Example(tensors, [self._class_of[row.label]])
        if model.card.task == "next_token":
            if len(ids) < 2:
                raise InputError(phrase("Perplexity needs at least two tokens."))
            return Example(tensors, ids[1:], range(len(ids) - 1))
        words = np.flatnonzero(~np.array(encoded.tokens.special))
        if not len(words):
            raise InputError(phrase("It has no word to mask."))
        random = np.random.default_rng((self._seed, self.done))
        blanks = random.choice(words, max(1, round(_MASKED_SHARE * len(words))), replace=False).tolist()
        masked = tensors["input_ids"].clone()
        masked[0, blanks] = model.text.tokenizer.mask_token_id
        return Example({**tensors, "input_ids": masked}, [ids[i] for i in blanks], blanks)

    @property
    def _importance(self) -> Floats:
        """Each layer's sums, over their L2 norm."""
        return self._sums / np.maximum(np.linalg.norm(self._sums, axis=1, keepdims=True), 1e-30)

    @property
    def _orders(self) -> np.ndarray:
        return np.array([np.argsort(self._importance.ravel(), kind="stable"), *self._random_orders])

    def _gates(self) -> Floats:
        turns = np.argsort(self._orders, axis=1)  # when each head goes
        kept = [turn >= count for turn in turns for count in self._removed[1:]]
        return np.array([np.ones(self._sums.size), *kept]).reshape(-1, *self._sums.shape)

    def _result(self) -> Pruning | None:
        if not self._tested_on:
            if not self.is_finished:
                return None
            first = self._skipped[0]
            raise InputError(
                phrase(
                    "Pruning needs rows to rank on and rows to test on, and too few can be used. Row {row}: {reason}",
                    row=first.line,
                    reason=first.reason,
                )
            )
        means, orders = self._totals / self._answers, self._orders
        means = means if self._measure == "accuracy" else np.exp(means)
        values = np.column_stack([np.full(len(orders), means[0]), means[1:].reshape(len(orders), -1)])
        counts = self._ranked_on, self._tested_on
        return Pruning(
            self._measure,
            self._importance,
            orders,
            self._removed,
            values,
            *counts,
            self._is_shuffled,
            (*self._skipped,),
            (*self._lines,),
        )


@public
def pruning_curve(
    model: Model,
    prompt: Prompts,
    *,
    labels: Mapping[Any, str | int | None] | None = None,
    ranking_rows: int | None = None,
    removed: Sequence[int] | None = None,
    random_orders: int = RANDOM_ORDERS,
    seed: int = 0,
) -> Job[pd.DataFrame]:
    """A row for each order ("ranked", "random 1", ...) and count: order, removed, accuracy or perplexity, heads.

    Heads are ranked on the first `ranking_rows` (two fifths, if left out) and tested on the rest. `removed` lists the
    counts to try (each tenth, if left out). `Ablate(row.heads)` applies a row. A classifier needs labels, and
    `labels` maps them to its classes where that is not clear. A language model needs only text.
    """
    job = PruningJob(model.card, prompt, labels, ranking_rows, removed, random_orders, seed)
    return job.then(lambda found: found and found.table())
