"""Prompts made ready for one model: tokenised, checked, and put in groups that share a pass."""

from __future__ import annotations

import warnings
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeAlias

from attention_core.analysis.answers import Answer, find_answer, in_a_row
from attention_core.analysis.predictions import question, require_prediction_head
from attention_core.analysis.scores import Score, score_for
from attention_core.errors import InputError
from attention_core.io.conllu import Skipped
from attention_core.io.prompts import Prompts, as_prompts, no_usable_row
from attention_core.jobs import give_way
from attention_core.models.card import Card
from attention_core.models.run import real_heads
from attention_core.phrases import phrase, phrase_count

if TYPE_CHECKING:
    import pandas as pd

    from attention_core.models.hooks.sweeps import Batch
    from attention_core.models.inputs.base import Encoded
    from attention_core.models.model import Model

Given: TypeAlias = "str | Prompts"
Named: TypeAlias = str | int | None  # an answer, by its text or its id

_GROUP_TOKENS, _GROUP_PROMPTS = 128, 16  # a sweep keeps the clean run of one group, however many prompts there are


@dataclass(frozen=True, eq=False)
class Case:
    row: int  # the prompt's index in its table
    text: str
    pair: str | None
    encoded: Encoded
    donor: Encoded | None
    position: int  # where the prediction is read
    target: Answer | None  # None until the model has given its own answer
    versus: Answer | None

    def answered(self, model: Model, logits: Any) -> Case:
        """The case with the model's own answer as its target, if it had none."""
        return self if self.target else replace(self, target=find_answer(model, int(logits.argmax())))

    @property
    def answer(self) -> Answer:
        """The target of a case that has been answered."""
        assert self.target is not None
        return self.target

    def score(self, card: Card) -> Score:
        return score_for(card, self.answer.id, self.versus.id if self.versus else None)


@dataclass(frozen=True, eq=False)
class Cases:
    card: Card
    all: Sequence[Case]
    skipped: Sequence[Skipped]  # a `line` is the file's, or else the row counted from 1
    is_set: bool

    def __len__(self) -> int:
        return len(self.all)

    @property
    def lengths(self) -> list[int]:
        return [len(case.encoded.tokens) for case in self.all]

    def groups(self) -> list[list[int]]:
        """Indices of a few cases that are of one length and read at one position, so that none needs padding."""
        alike = defaultdict(list)
        for index, case in enumerate(self.all):
            alike[len(case.encoded.tokens), case.position].append(index)
        sizes = {key: max(1, min(_GROUP_PROMPTS, _GROUP_TOKENS // key[0])) for key in alike}
        return [each[i : i + sizes[key]] for key, each in alike.items() for i in range(0, len(each), sizes[key])]

    def batch(self, group: Sequence[int]) -> Batch:
        from attention_core.models.hooks.sweeps import Batch

        cases = [self.all[index] for index in group]
        donors = [case.donor for case in cases if case.donor]
        answers = [answer.id for case in cases for answer in (case.target, case.versus) if answer]
        return Batch(
            _stacked([case.encoded for case in cases]),
            _stacked(donors) if donors else None,
            cases[0].position,
            sorted(set(answers)) if len(answers) == 2 * len(cases) else None,  # a difference reads no other logit
        )

    def check_position(self, position: int | None) -> None:
        from attention_core.analysis.lens import checked_position

        if position is not None:
            checked_position(position, min(self.lengths))

    def noted(self, table: pd.DataFrame) -> pd.DataFrame:
        """The table of a public function, with a warning about the rows that it leaves out."""
        table = real_heads(table, self.card)
        if self.is_set:
            table.attrs["skipped"] = list(self.skipped)
        self.warn_of_skipped()
        return table

    def warn_of_skipped(self) -> None:
        if self.skipped:
            reasons = " ".join(f"Row {each.line}: {each.reason}" for each in self.skipped[:5])
            message = phrase_count("{count} prompt was skipped.", "{count} prompts were skipped.", len(self.skipped))
            warnings.warn(f"{message} {reasons}", stacklevel=4)


def cases_of(
    model: Model,
    given: Given | None,
    target: Named = None,
    versus: Named = None,
    patch_from: str | None = None,
    *,
    max_tokens: int | None = None,
    pair: str | None = None,
) -> Cases:
    """One text, whose faults are errors, or a set, whose faulty rows are skipped.

    Over a set, `target`, `versus` and `patch_from` stand in for empty cells. `pair` follows every text.
    """
    require_prediction_head(model.card)
    if given is None:
        raise InputError(phrase("Give one text, or a set of prompts: a table, or a list of texts or of rows."))
    defaults = {"target": target, "versus": versus, "patch_from": patch_from, "pair": pair}
    if isinstance(given, str):
        return Cases(model.card, [_case(model, 0, {"text": given, **defaults}, max_tokens)], (), is_set=False)
    table = as_prompts(given)
    # A mean over two kinds of score, or of replacement, would mean nothing.
    expected = [name for name in ("versus", "patch_from") if name in table and table[name].notna().any()]
    cases, skipped = [], list(table.attrs["skipped"])
    for index, *cells in table.itertuples():
        give_way()
        row = defaults | {name: cell for name, cell in zip(table.columns, cells, strict=True) if cell is not None}
        try:
            for name in expected:
                if row[name] is None:
                    raise InputError(phrase("Its {column} is empty, and other rows have one.", column=name))
            cases.append(_case(model, index, row, max_tokens))
        except InputError as problem:
            skipped.append(Skipped(index + table.attrs["first_line"], str(problem), str(row["text"])[:200]))
    if not cases:
        raise no_usable_row(skipped)
    return Cases(model.card, cases, sorted(skipped, key=lambda each: each.line), is_set=True)


def either(text: Given | None, given: Given | None) -> Given | None:
    """The older functions call their second argument `text`, and the newer ones `given`."""
    if text is not None and given is not None:
        raise InputError(phrase("Pass the text or the prompts once: as text, or as given."))
    return given if text is None else text


def matching(
    model: Model, encoded: Encoded, patch_from: str, max_tokens: int | None, pair: str | None = None
) -> Encoded:
    """The other text, which must have as many tokens. It is followed by the same `pair`."""
    donor = model.encode(patch_from, max_tokens=max_tokens, pair=pair)
    if len(donor.tokens) != len(encoded.tokens):
        raise InputError(
            phrase(
                "Patching swaps position for position, but the text has {count} tokens ({tokens}) "
                "and the other has {other_count} ({other_tokens}). Reword one until they match.",
                count=len(encoded.tokens),
                tokens=in_a_row(encoded.tokens.labels),
                other_count=len(donor.tokens),
                other_tokens=in_a_row(donor.tokens.labels),
            )
        )
    return donor


def _case(model: Model, index: int, row: dict[str, Any], max_tokens: int | None) -> Case:
    encoded, position = question(model, row["text"], max_tokens, row["pair"])
    donor = None if row["patch_from"] is None else matching(model, encoded, row["patch_from"], max_tokens, row["pair"])
    named = row.get("label") if row["target"] is None and model.card.classes else row["target"]
    target, versus = (None if each is None else _answer(model, each) for each in (named, row["versus"]))
    if target and target == versus:
        raise same_answers(target)
    return Case(index, row["text"], row["pair"], encoded, donor, position, target, versus)


def same_answers(answer: Answer) -> InputError:
    return InputError(
        phrase("Both answers are {label}, so their difference is always 0. Change one.", label=answer.label)
    )


def _answer(model: Model, named: str | int) -> Answer:
    """In a file, a class may be given by its number."""
    classes = model.card.classes
    is_number = isinstance(named, str) and bool(classes) and named not in classes and named.strip().isdecimal()
    return find_answer(model, int(named) if is_number else named)


def _stacked(texts: Sequence[Encoded]) -> dict[str, Any]:
    import torch

    return {name: torch.cat([text.tensors[name] for text in texts]) for name in texts[0].tensors}
