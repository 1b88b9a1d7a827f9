"""Who feeds whom: what a head does through one route alone (path patching, Wang et al. 2022)."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Literal

import numpy as np

from attention_core.analysis.cases import Cases, Given, Named, cases_of
from attention_core.analysis.trials import TrialsJob, each_head, effects_table
from attention_core.arrays import Floats
from attention_core.errors import InputError
from attention_core.io.circuits import INPUTS, Edge, Input
from attention_core.jobs import OnProgress
from attention_core.models.card import Head
from attention_core.models.hooks.interventions import Change, HeadSite, checked_heads
from attention_core.phrases import phrase

if TYPE_CHECKING:
    import pandas as pd
    from torch import Tensor

    from attention_core.models.hooks.sweeps import Sweep
    from attention_core.models.model import Model


class PathsJob(TrialsJob["pd.DataFrame"]):
    """Every head in turn sends to the same receivers, the nearest layers first."""

    def __init__(self, model: Model, cases: Cases, change: Change, receivers: Sequence[Head], site: HeadSite) -> None:
        if site not in ("query", "key", "value", "weights"):
            raise InputError(
                phrase("A path ends in a query, a key, a value or weights, and the site is {site!r}.", site=site)
            )
        layers, heads = model.card.shape()
        self._receivers, self._site = checked_heads(receivers, model.card), site
        self._senders = heads * max((layer for layer, _ in self._receivers), default=layers)
        super().__init__(model, cases, change, each_head((layers, heads)), range(self._senders)[::-1])

    @property
    def scores_after(self) -> Floats:
        """A head that is not below a receiver has no path to one, and changes nothing."""
        return np.where(np.arange(self.after.shape[1]) < self._senders, self.after, self.before[:, None])

    def _logits(self, model: Model, sweep: Sweep, chosen: list[int]) -> Tensor:
        return sweep.path_logits(model.network, self._trials[chosen], self._receivers, self._site)

    def _result(self) -> pd.DataFrame:
        return effects_table(self.cases, self.before, self.scores_after)


class EdgesJob(TrialsJob[dict[Edge, float]]):
    """The mean effect of each edge alone."""

    def __init__(self, model: Model, cases: Cases, edges: Sequence[Edge]) -> None:
        self._edges = list(edges)
        shape = model.card.shape()
        senders = [np.ravel_multi_index(edge.sender, shape) for edge in edges]
        super().__init__(model, cases, Change(), each_head(shape)[senders])

    def _kind(self, trial: int) -> object:
        return self._edges[trial].receiver, self._edges[trial].site

    def _logits(self, model: Model, sweep: Sweep, chosen: list[int]) -> Tensor:
        _, receiver, site = self._edges[chosen[0]]
        return sweep.path_logits(model.network, self._trials[chosen], [receiver] if receiver else [], site)

    def _result(self) -> dict[Edge, float]:
        means = (self.after - self.before[:, None]).mean(axis=0)  # NaN until every prompt is done
        return {edge: float(mean) for edge, mean in zip(self._edges, means, strict=True) if np.isfinite(mean)}


def path_effects(
    model: Model,
    given: Given,
    receivers: Sequence[Head] | None = None,
    site: HeadSite = "query",
    *,
    target: Named = None,
    versus: Named = None,
    patch_from: str | None = None,
    position: int | None = None,
    mode: Literal["zero", "mean"] = "zero",
    by_prompt: bool = False,
    max_tokens: int | None = None,
    progress: OnProgress | None = None,
) -> pd.DataFrame:
    """A row for each sending head: its effect through the `site` of the receivers, or with none through the logits.

    The sender's output comes from `patch_from`, at one `position` or at all. Every other head's output is held at
    its clean value, and the MLPs are recomputed. The columns and the score are those of `head_effects`.
    """
    cases = cases_of(model, given, target, versus, patch_from, max_tokens=max_tokens)
    job = PathsJob(model, cases, Change(position=position, mode=mode), receivers or (), site)
    if not job.total:
        raise InputError(phrase("No head comes before layer 0. Choose a receiver in a later layer."))
    job.finish(model, progress)
    return cases.noted(effects_table(cases, job.before, job.scores_after, by_prompt))


def edge_effects(model: Model, given: Given, edges: Sequence[tuple[Head, Head | None, Input]]) -> pd.DataFrame:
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
    cases = cases_of(model, given)
    return cases.noted(edges_table(paths, EdgesJob(model, cases, paths).finish(model)))


def edges_table(edges: Sequence[Edge], effects: Mapping[Edge, float]) -> pd.DataFrame:
    import pandas as pd

    rows = [
        (*edge.sender, *(edge.receiver or (None, None)), edge.site if edge.receiver else "logits", effects.get(edge))
        for edge in edges
    ]
    table = pd.DataFrame(rows, columns=["layer", "head", "to_layer", "to_head", "site", "effect"])
    return table.astype({"to_layer": "Int64", "to_head": "Int64", "effect": float})
