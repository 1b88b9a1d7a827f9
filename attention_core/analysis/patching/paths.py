"""Who feeds whom: what a head does through one route alone (path patching, Wang et al. 2022)."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from attention_core.analysis.patching.sweep_job import SweepJob, each_head, effects_table
from attention_core.analysis.public import public
from attention_core.analysis.scoring.answers import Named
from attention_core.analysis.scoring.case_sets import CaseSet, Given, cases_of
from attention_core.analysis.scoring.scores import Measure
from attention_core.errors import InputError
from attention_core.io.circuits import INPUTS, Edge, Input
from attention_core.jobs import Job
from attention_core.models.card import Head
from attention_core.models.hooks.changing.interventions import Change, HeadSite, checked_heads
from attention_core.phrases import phrase

if TYPE_CHECKING:
    import pandas as pd
    from torch import Tensor

    from attention_core.models.hooks.changing.sweeps import Sweep
    from attention_core.models.model import Model


class PathsJob(SweepJob["pd.DataFrame"]):
    """Every head in turn sends to the same receivers, the nearest layers first."""

    def __init__(
        self, model: Model, cases: CaseSet, change: Change, receivers: Sequence[Head], site: HeadSite, by_prompt: bool
    ) -> None:
        if site not in ("query", "key", "value", "weights"):
            raise InputError(
                phrase("A path ends in a query, a key, a value or weights, and the site is {site!r}.", site=site)
            )
        layers, heads = model.card.shape()
        self._receivers, self._site, self._by_prompt = checked_heads(receivers, model.card), site, by_prompt
        self._senders = heads * max((layer for layer, _ in self._receivers), default=layers)
        if not self._senders:
            raise InputError(phrase("No head comes before layer 0. Choose a receiver in a later layer."))
        super().__init__(model, cases, change, each_head((layers, heads)), range(self._senders)[::-1])
        if not self._receivers:  # with attention held, only the positions that predict are computed
            self.tokens = self.total * max(case.place.count for case in cases.cases) // 2

    def _logits(self, model: Model, sweep: Sweep, chosen: list[int]) -> Tensor:
        return sweep.path_logits(model.network, self._trials[chosen], self._receivers, self._site)

    def _result(self) -> pd.DataFrame:
        before, after = self.before_and_after()
        after[:, self._senders :] = before[:, None]  # a head that is not below a receiver has no path to one
        return effects_table(self._cases, before, after, self._by_prompt)


class EdgesJob(SweepJob["pd.DataFrame"]):
    """The mean effect of each edge alone."""

    def __init__(self, model: Model, cases: CaseSet, edges: Sequence[Edge]) -> None:
        self._edges = list(edges)
        shape = model.card.shape()
        senders = [np.ravel_multi_index(edge.sender, shape) for edge in edges]
        super().__init__(model, cases, Change(), each_head(shape)[senders])

    def _kind(self, trial: int) -> object:
        return self._edges[trial].receiver, self._edges[trial].site

    def _logits(self, model: Model, sweep: Sweep, chosen: list[int]) -> Tensor:
        _, receiver, site = self._edges[chosen[0]]
        return sweep.path_logits(model.network, self._trials[chosen], [receiver] if receiver else [], site)

    def _result(self) -> pd.DataFrame:
        before, after = self.before_and_after()
        means = (after - before[:, None]).mean(axis=0)  # NaN until every prompt is done
        return self._cases.noted(edges_table(self._edges, dict(zip(self._edges, means, strict=True))))


@public
def path_effects(
    model: Model,
    prompt: Given,
    receivers: Sequence[Head] | None = None,
    site: HeadSite = "query",
    *,
    target: Named = None,
    versus: Named = None,
    patch_from: Any = None,
    position: int | None = None,
    mode: Literal["zero", "mean"] = "zero",
    score: Measure | None = None,
    by_prompt: bool = False,
    max_tokens: int | None = None,
) -> Job[pd.DataFrame]:
    """A row for each sending head: its effect through the `site` of the receivers, or with none through the logits.

    The sender's output comes from `patch_from`, at one `position` or at all. Every other head's output is held at
    its clean value, and the MLPs are recomputed. The columns and the score are those of `head_effects`.
    """
    cases = cases_of(model, prompt, target, versus, patch_from, score=score, max_tokens=max_tokens)
    return PathsJob(model, cases, Change(position=position, mode=mode), receivers or (), site, by_prompt)


@public
def edge_effects(
    model: Model,
    prompt: Given,
    edges: Sequence[tuple[Head, Head | None, Input]],
    *,
    target: Named = None,
    versus: Named = None,
    patch_from: Any = None,
    score: Measure | None = None,
) -> Job[pd.DataFrame]:
    """The effect of each single path (sender, receiver, site), where a receiver of None is the logits.

    It is `path_effects` for one sender and one receiver at a time, which is how a circuit's graph is weighted.
    """
    for edge in edges:
        if not (isinstance(edge, Sequence) and len(edge) == 3 and edge[2] in INPUTS.values()):
            raise InputError(
                phrase("{edge!r} is not a path. Give (sender, receiver, 'query', 'key' or 'value').", edge=edge)
            )
        checked_heads([edge[0]] if edge[1] is None else [edge[0], edge[1]], model.card)
        if edge[1] is not None and edge[0][0] >= edge[1][0]:
            raise InputError(
                phrase("In {edge!r}, the sender must be in an earlier layer than the receiver.", edge=edge)
            )
    paths = [Edge((low[0], low[1]), high and (high[0], high[1]), site) for low, high, site in edges]
    return EdgesJob(model, cases_of(model, prompt, target, versus, patch_from, score=score), paths)


def edges_table(edges: Sequence[Edge], effects: Mapping[Edge, float]) -> pd.DataFrame:
    import pandas as pd

    rows = [
        (*edge.sender, *(edge.receiver or (None, None)), edge.site if edge.receiver else "logits", effects.get(edge))
        for edge in edges
    ]
    table = pd.DataFrame(rows, columns=["layer", "head", "to_layer", "to_head", "site", "effect"])
    return table.astype({"to_layer": "Int64", "to_head": "Int64", "effect": float})
