"""One prompt or a set of them, with their passes put in groups that need no padding."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from attention_core.analysis.scoring.answers import Named
from attention_core.analysis.scoring.cases import Case, Term, case_of, with_donor
from attention_core.analysis.scoring.places import checked_position, require_prediction_head
from attention_core.analysis.scoring.rows import Rows
from attention_core.analysis.scoring.scores import Measure, checked_measure
from attention_core.arrays import Floats
from attention_core.errors import InputError
from attention_core.io.conllu import Skipped
from attention_core.io.prompts import Prompts, no_usable_row
from attention_core.jobs import give_way
from attention_core.models.card import Card
from attention_core.models.hooks.changing.interventions import Intervention, Patch, check
from attention_core.models.prompt import Prompt, as_prompt, is_one_prompt
from attention_core.models.run import real_heads
from attention_core.phrases import phrase

if TYPE_CHECKING:
    import pandas as pd
    from torch import Tensor

    from attention_core.models.hooks.capture import Probe
    from attention_core.models.hooks.changing.sweeps import Batch
    from attention_core.models.hooks.passes import Tensors
    from attention_core.models.model import Model

Given: TypeAlias = "str | Prompt | Sequence[Any] | Prompts"  # one prompt, or a set
Group = Sequence[int]  # of passes, by their place in `CaseSet.passes`

_GROUP_TOKENS, _GROUP_PROMPTS = 128, 16  # a sweep keeps the clean run of one group, however many prompts there are


class CaseSet:
    """A case's score is the sum over its passes. Most have just one."""

    def __init__(
        self, card: Card, cases: Sequence[Case], rows: Sequence[int] | None = None, skipped: Sequence[Skipped] = ()
    ) -> None:
        """`rows` are the cases' indices in their table. One prompt has none."""
        self.card, self.cases, self.skipped = card, list(cases), list(skipped)
        self.is_set, self.rows = rows is not None, rows or [0]
        self.passes = [(index, which) for index, case in enumerate(cases) for which in range(len(case.terms))]

    def __len__(self) -> int:
        return len(self.cases)

    def terms(self, group: Group) -> list[Term]:
        return [self.cases[index].terms[which] for index, which in map(self.passes.__getitem__, group)]

    def length(self, group: Group) -> int:
        return len(self.cases[self.passes[group[0]][0]].encoded.tokens) + len(self.terms(group)[0].place.added)

    @property
    def tokens(self) -> int:
        """In all the passes."""
        return sum(self.length([index]) for index in range(len(self.passes)))

    def groups(self) -> list[Group]:
        """A few passes each, of one length and read at one place."""
        alike: dict[tuple[Any, ...], list[int]] = defaultdict(list)
        for each, term in enumerate(self.terms(range(len(self.passes)))):
            alike[self.length([each]), term.place, *term.tensors].append(each)
        sizes = {key: max(1, min(_GROUP_PROMPTS, _GROUP_TOKENS // key[0])) for key in alike}
        return [each[i : i + sizes[key]] for key, each in alike.items() for i in range(0, len(each), sizes[key])]

    def batch(self, group: Group) -> Batch:
        from attention_core.models.hooks.changing.sweeps import Batch

        terms = self.terms(group)
        donors, needs = [term.donor for term in terms if term.donor], [term.score.needs for term in terms]
        is_known = all(needs) and all(self.cases[self.passes[each][0]].target for each in group)
        answers = sorted({token for each in needs for token in each or ()}) if is_known else None
        return Batch(
            _stacked([term.tensors for term in terms]), terms[0].place, (donors and _stacked(donors)) or None, answers
        )

    def probe(self, model: Model, group: Group, interventions: Sequence[Intervention]) -> Probe:
        """What carries out the interventions on this group, with each patch's other prompt run."""
        from attention_core.models.hooks.changing.activations import keep_site
        from attention_core.models.hooks.changing.probes import Donation, probe_for

        place = self.terms(group)[0].place
        length, donations = self.length(group) - len(place.added), []
        check(interventions, self.card, length)
        for patch in (each for each in interventions if isinstance(each, Patch)):
            donors = [self._donor(model, each, patch) for each in group]
            at = None if patch.position is None else checked_position(patch.position, length)
            kept = keep_site(model.network, _stacked(donors), patch.site, self.card.shape()[0])
            donations.append(Donation(replace(patch, position=at), kept))
        return probe_for(interventions, self.card, place, donations)

    def take_own_answers(self, model: Model, group: Group, logits: Tensor) -> None:
        """Where a case has no target, it is the likeliest of these logits (passes, positions, answers)."""
        for each, own in zip(group, logits, strict=True):
            index = self.passes[each][0]
            self.cases[index] = self.cases[index].answered(model, own)
            if not self.is_set:
                self.cases[index].require_two_answers()

    def scores(self, group: Group, logits: Tensor) -> Tensor:
        """(..., passes, positions, answers) -> (passes, ...)."""
        import torch

        return torch.stack([term.score(own) for term, own in zip(self.terms(group), logits.unbind(-3), strict=True)])

    def summed(self, by_pass: Floats) -> Floats:
        """(passes, ...) -> (cases, ...). A case with a pass still to come is NaN."""
        return np.add.reduceat(by_pass, [at for at, (_, which) in enumerate(self.passes) if which == 0], axis=0)

    def check_position(self, position: int | None) -> None:
        if position is not None:
            checked_position(position, min(len(case.encoded.tokens) for case in self.cases))

    def noted(self, table: pd.DataFrame) -> pd.DataFrame:
        """The table of a public function. Its `.attrs` say what was scored, or which rows were left out."""
        table = real_heads(table, self.card) if "head" in table else table
        table.attrs |= {"skipped": list(self.skipped)} if self.is_set else self.cases[0].about()
        return table

    def _donor(self, model: Model, each: int, patch: Patch) -> Tensors:
        index, which = self.passes[each]
        case = self.cases[index] if patch.patch_from is None else with_donor(model, self.cases[index], patch.patch_from)
        if (donor := case.terms[which].donor) is None:
            raise InputError(phrase("A patch takes its values from another text. Give it one as patch_from."))
        return donor


def cases_of(
    model: Model,
    given: Given | None,
    target: Named = None,
    versus: Named = None,
    patch_from: Any = None,
    *,
    score: Measure | None = None,
    pair: str | None = None,
    max_tokens: int | None = None,
) -> CaseSet:
    """One prompt, whose faults are errors, or a set, whose faulty rows are skipped.

    Over a set, `target`, `versus`, `patch_from` and `pair` stand in for empty cells.
    """
    require_prediction_head(model.card)
    checked_measure(model.card, score)
    if given is None:
        raise InputError(phrase("Give one text, or a set of prompts: a table, or a list of texts or of rows."))
    if is_one_prompt(given):
        prompt = as_prompt(given, pair, max_tokens)
        return CaseSet(model.card, [case_of(model, prompt, target, versus, patch_from, score=score)])
    rows = Rows(given)
    cases, kept, skipped = [], [], list(rows.skipped)
    for row in rows:
        give_way()
        named = row.label if row.target is None and target is None and model.card.classes else row.target
        own = {"target": (named, target), "versus": (row.versus, versus), "patch_from": (row.patch_from, patch_from)}
        chosen = {name: default if cell is None else cell for name, (cell, default) in own.items()}
        try:
            for name in ("versus", "patch_from"):  # a mean over two kinds of score, or of replacement, means nothing
                if chosen[name] is None and rows.has(name):
                    raise InputError(phrase("Its {column} is empty, and other rows have one.", column=name))
            prompt = as_prompt(row.prompt, row.prompt.pair or pair, max_tokens)
            cases.append(case_of(model, prompt, *chosen.values(), score=score))
            kept.append(row.index)
        except InputError as problem:
            skipped.append(row.skipped(problem))
    if not cases:
        raise no_usable_row(skipped)
    return CaseSet(model.card, cases, kept, sorted(skipped, key=lambda each: each.line))


def _stacked(texts: Sequence[Tensors]) -> Tensors:
    import torch

    return {name: torch.cat([text[name] for text in texts]) for name in texts[0]}
