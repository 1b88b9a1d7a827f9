"""Changes to a model's attention, as plain data. They last for one call, and touch no other visitor's."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, cast, get_args

import numpy as np

from attention_core import formulas
from attention_core.arrays import as_count
from attention_core.errors import InputError
from attention_core.kernels.eviction import POLICIES, READ_THE_WEIGHTS
from attention_core.masks import Mask, as_mask
from attention_core.models.card import Card, Head
from attention_core.phrases import phrase

HeadSite = Literal["output", "query", "key", "value", "weights"]
HEAD_SITES: tuple[HeadSite, ...] = get_args(HeadSite)


@dataclass(frozen=True)
class Ablate:
    """Replace these heads' output, at every position, with zero or with its mean over the prompt."""

    heads: Sequence[Head]
    mode: Literal["zero", "mean"] = "zero"


@dataclass(frozen=True)
class Block:
    """Forbid one key, or several, to some queries or to every query. The row's other keys share the weight."""

    key: int | Sequence[int]
    query: int | Sequence[int] | None = None
    heads: Sequence[Head] | None = None  # None: all


@dataclass(frozen=True)
class Swap:
    """Another kernel: a further mask on top of the model's own, a temperature, or no division by sqrt(d_k)."""

    mask: Mask | None = None
    temperature: float = 1.0
    scaled: bool = True
    heads: Sequence[Head] | None = None  # None: all


@dataclass(frozen=True)
class Rescore:
    """Replace each score with a formula of it, such as "score - 0.1 * (query - key)". See `formulas`.

    It acts last, on what the softmax would have seen, and a key that was masked stays masked.
    """

    formula: str
    heads: Sequence[Head] | None = None  # None: all

    def __post_init__(self) -> None:
        formulas.parse(self.formula)


@dataclass(frozen=True)
class Patch:
    """These heads take their output, query, key, value or weights from a run on another prompt of as many tokens."""

    heads: Sequence[Head]
    patch_from: Any = None  # a prompt. None: in a set of prompts, each one's own
    site: HeadSite = "output"
    position: int | None = None  # None: all. For weights it is the query's.


@dataclass(frozen=True)
class Evict:
    """The prompt is read in full. From then on each key/value head keeps `budget` tokens, the newest among them.

    policy: "window", "streaming", "h2o", "snapkv" or "random", as in `kernels.eviction`.
    budget: a number of tokens, or a share of the prompt such as 0.25.
    sinks: how many of the first tokens "streaming" keeps.
    """

    policy: str
    budget: int | float
    sinks: int = 4
    seed: int = 0

    def __post_init__(self) -> None:
        name = re.sub(r"[ _-]|llm$", "", str(self.policy).lower())  # as the papers spell them
        if name not in POLICIES:
            raise InputError(
                phrase("The policy is {policy!r}. Use one of {names}.", policy=self.policy, names=", ".join(POLICIES))
            )
        object.__setattr__(self, "policy", name)
        if not (isinstance(self.budget, float) and 0 < self.budget <= 1):
            as_count(phrase("The budget"), cast(int, self.budget))
        as_count("sinks", self.sinks, least=0)
        as_count("seed", self.seed, least=0)

    def tokens_of(self, length: int) -> int:
        return max(1, round(self.budget * length)) if isinstance(self.budget, float) else int(self.budget)

    @property
    def reads_the_weights(self) -> bool:
        return self.policy in READ_THE_WEIGHTS


@dataclass(frozen=True)
class Change:
    """What a sweep does to each head in turn. `mode` gives the replacement where there is no other text."""

    site: HeadSite = "output"
    position: int | None = None
    mode: Literal["zero", "mean"] = "zero"

    def __post_init__(self) -> None:
        if self.site not in HEAD_SITES:
            raise InputError(
                phrase("The site is {site!r}. Use one of {sites}.", site=self.site, sites=", ".join(HEAD_SITES))
            )
        if self.mode not in ("zero", "mean"):
            raise InputError(phrase("The mode is {mode!r}. Use 'zero' or 'mean'.", mode=self.mode))


Intervention = Ablate | Block | Swap | Rescore | Patch


def check(interventions: Sequence[Intervention], card: Card, length: int) -> None:
    for change in interventions:
        if isinstance(change, Evict):
            raise InputError(phrase("Evict works with score, token_losses, perplexity and continuation."))
        if not isinstance(change, Intervention):
            raise InputError(
                phrase("{change!r} is not an intervention. Use Ablate, Block, Patch, Rescore or Swap.", change=change)
            )
        card.require_qkv()
        checked_heads(change.heads or (), card)
        if isinstance(change, Patch):
            Change(site=change.site)
        if isinstance(change, Ablate):
            Change(mode=change.mode)
        if isinstance(change, Swap) and change.mask is not None:
            as_mask(change.mask).check_size(length, length)
        if isinstance(change, Block) and not (
            _are_within(change.key, length) and (change.query is None or _are_within(change.query, length))
        ):
            raise InputError(
                phrase(
                    "The text has {length} tokens, so positions run from 0 to {last}.", length=length, last=length - 1
                )
            )
        if isinstance(change, Swap) and not 1e-3 <= change.temperature < float("inf"):
            raise InputError(
                phrase(
                    "The temperature is {temperature}. Use a finite number, 0.001 or more.",
                    temperature=change.temperature,
                )
            )


def _are_within(positions: Any, length: int) -> bool:
    listed = positions if isinstance(positions, Sequence | np.ndarray) else [positions]
    return all(isinstance(each, int | np.integer) and 0 <= each < length for each in listed)


def checked_heads(heads: Sequence[Head], card: Card) -> list[Head]:
    """In order, and each once."""
    for head in heads:
        if isinstance(head, str) or not (isinstance(head, Sequence) and len(head) == 2):
            raise InputError(phrase("{head!r} is not a head. Give heads as a list of (layer, head).", head=head))
        card.check_head(*head)
    return sorted({(int(layer), int(head)) for layer, head in heads})
