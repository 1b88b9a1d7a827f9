"""Testing a map: forbid the model to look at part of the picture, and see what becomes of its answer.

The block is in the language model. The vision tower has already mixed the patches, so the tokens that are left may
still tell of what lay under the blocked ones.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from attention_core.analysis.public import public
from attention_core.analysis.scoring.answers import Stretch
from attention_core.analysis.scoring.cases import case_of
from attention_core.analysis.scoring.predictions import score
from attention_core.analysis.scoring.writing import continuation
from attention_core.arrays import Bools, Floats, as_count
from attention_core.errors import InputError
from attention_core.jobs import Job
from attention_core.models.card import Head
from attention_core.models.hooks.changing.interventions import Ablate, Block, Intervention, checked_heads
from attention_core.models.looking import no_picture, weights_on_picture
from attention_core.phrases import phrase
from attention_core.text.picture import PictureTokens, as_region, even_regions

if TYPE_CHECKING:
    import pandas as pd

    from attention_core.models.model import Model

ANSWER_TOKENS = 32
Target = str | Stretch  # an answer, or some of its tokens


@dataclass(frozen=True)
class ChangedAnswer:
    before: str
    after: str  # what the changed model writes
    score_before: float  # the log-probability of `before`, or of the stretch of it that was asked about
    score_after: float  # that of the same answer, in the changed model

    @property
    def fall(self) -> float:
        return self.score_before - self.score_after


@public
def picture_block(model: Model, prompt: Any, region: Any = None, after_layer: int | None = None) -> Block:
    """The intervention that lets no token look at a region of the picture, or with no region at any of it.

    region: a grid of true and false that is stretched over the picture, such as `[[1, 0], [0, 0]]` or "10/00" for
    the top left quarter. Every token that shows any of it is blocked.
    after_layer: block only in later layers. For the words, that is the same as dropping those tokens there.
    """
    picture = picture_of(model, prompt)
    positions = picture.positions if region is None else picture.positions_in(as_region(region, picture.shape))
    if after_layer is None:
        return Block(positions.tolist())
    if after_layer not in range(layers := model.card.shape()[0]):
        raise InputError(
            phrase("There is no layer {layer}. They run from 0 to {last}.", layer=after_layer, last=layers - 1)
        )
    return Block(positions.tolist(), heads=[each for each in model.card.heads() if each[0] > after_layer])


@public
def changed_answer(
    model: Model,
    prompt: Any,
    target: Target | None = None,
    *,
    region: Any = None,
    after_layer: int | None = None,
    heads_off: Sequence[Head] = (),
    count: int = ANSWER_TOKENS,
) -> ChangedAnswer:
    """What the model writes, and what it gives its old answer, with part of the picture blocked or heads switched off.

    `region` and `after_layer` are as in `picture_block`. With no `target`, the old answer is what the model writes.
    """
    target = _answer(model, prompt, target, count)
    changes: list[Intervention] = [Ablate(heads_off)] if heads_off else []
    if region is not None or after_layer is not None:
        changes.append(picture_block(model, prompt, region, after_layer))
    scores = score(model, prompt, target), score(model, prompt, target, interventions=changes)
    return ChangedAnswer(_whole(target), continuation(model, prompt, changes, count), *scores)


@public
def region_effects(
    model: Model, prompt: Any, target: Target | None = None, heads: Sequence[Head] | None = None, side: int = 4
) -> Job[pd.DataFrame]:
    """The picture is cut into side x side regions, and each is blocked in turn. A row for each:

    row, column; `effect`, the fall in the answer's score, so that positive supports the answer; and `attention`, the
    mean weight that `heads`, or all heads, give the region while the answer is written.
    """
    import pandas as pd

    picture, target = picture_of(model, prompt), _answer(model, prompt, target)
    regions = even_regions(picture.shape, as_count("side", side))
    attention = _attention(model, prompt, target, checked_heads(heads or model.card.heads(), model.card))
    rows = [
        {"row": row, "column": column, "attention": float(attention[region].sum())}
        for (row, column), region in regions.items()
    ]

    def table(before: float, after: Floats) -> pd.DataFrame:
        found = pd.DataFrame(rows[: len(after)]).assign(effect=before - after)[["row", "column", "effect", "attention"]]
        found.attrs = {"target": _whole(target), "score": before}
        return found

    return _BlockingJob(model, prompt, target, [_block(picture, region) for region in regions.values()], table)


@public
def picture_depth(model: Model, prompt: Any, target: Target | None = None) -> Job[pd.DataFrame]:
    """A row for each layer: the answer's `score` if the picture's tokens are dropped after that layer."""
    import pandas as pd

    target, layers = _answer(model, prompt, target), model.card.layers()

    def table(before: float, after: Floats) -> pd.DataFrame:
        found = pd.DataFrame({"layer": layers[: len(after)], "score": after})
        found.attrs = {"target": _whole(target), "score": before}
        return found

    blocks = [picture_block(model, prompt, after_layer=layer) for layer in layers]
    return _BlockingJob(model, prompt, target, blocks, table)


class _BlockingJob(Job["pd.DataFrame"]):
    """One pass for each block."""

    def __init__(
        self,
        model: Model,
        prompt: Any,
        target: Target,
        blocks: Sequence[Block],
        table: Callable[[float, Floats], pd.DataFrame],
    ) -> None:
        super().__init__(len(blocks))
        self._prompt, self._target, self._blocks, self._table = prompt, target, blocks, table
        self._before = score(model, prompt, target)
        self._after: list[float] = []
        self.tokens = len(blocks) * len(model.encode(prompt).tokens)

    def _step(self, model: Model) -> int:
        self._after.append(score(model, self._prompt, self._target, interventions=[self._blocks[self.done]]))
        return 1

    def _result(self) -> pd.DataFrame:
        return self._table(self._before, np.array(self._after))


def picture_of(model: Model, prompt: Any) -> PictureTokens:
    if (picture := model.encode(prompt).seen) is None:
        raise no_picture()
    return picture


def _block(picture: PictureTokens, region: Bools) -> Block:
    return Block(picture.positions_in(region).tolist())


def _answer(model: Model, prompt: Any, target: Target | None, count: int = ANSWER_TOKENS) -> Target:
    picture_of(model, prompt)
    if not (answer := continuation(model, prompt, count=count) if target is None else target):
        raise InputError(phrase("The model wrote no answer. Ask another question, or give an answer to score."))
    return answer


def _attention(model: Model, prompt: Any, target: Target, heads: Sequence[Head]) -> Floats:
    """(rows, columns): the mean over these heads and the answer's tokens."""
    case = case_of(model, prompt, target)
    queries = range(case.place.position, case.place.position + len(case.answer.ids))
    maps = weights_on_picture(model.run(prompt, target=_whole(target)), [queries])
    return np.mean([maps[layer, head, 0] for layer, head in heads], axis=0)


def _whole(target: Target) -> str:
    if not isinstance(whole := target.answer if isinstance(target, Stretch) else target, str):
        raise InputError(phrase("Give the answer as a text."))
    return whole
