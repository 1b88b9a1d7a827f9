"""Changes to a model's attention, as plain data. They last for one call, and touch no other visitor's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from attention_core.errors import InputError
from attention_core.masks import Mask
from attention_core.models.card import Card, Head


@dataclass(frozen=True)
class Ablate:
    """Replace these heads' output, at every position, with zero or with its mean over the text."""

    heads: Sequence[Head]
    mode: Literal["zero", "mean"] = "zero"


@dataclass(frozen=True)
class Block:
    """Forbid one key to one query, or to every query. The row's other keys share its weight."""

    key: int
    query: int | None = None
    heads: Sequence[Head] | None = None  # None: all


@dataclass(frozen=True)
class Swap:
    """Another kernel: a further mask on top of the model's own, a temperature, or no division by sqrt(d_k)."""

    mask: Mask | None = None
    temperature: float = 1.0
    scaled: bool = True
    heads: Sequence[Head] | None = None  # None: all


Intervention = Ablate | Block | Swap


def check(interventions: Sequence[Intervention], card: Card, length: int) -> None:
    for change in interventions:
        if not isinstance(change, Intervention):
            raise InputError(f"{change!r} is not an intervention. Use Ablate, Block or Swap.")
        card.require_qkv()
        for head in change.heads or ():
            if not (isinstance(head, Sequence) and len(head) == 2):
                raise InputError(f"{head!r} is not a head. Give heads as a list of (layer, head).")
            card.check_head(*head)
        if isinstance(change, Ablate) and change.mode not in ("zero", "mean"):
            raise InputError(f"The mode is {change.mode!r}. Use 'zero' or 'mean'.")
        if isinstance(change, Block) and not (0 <= change.key < length and 0 <= (change.query or 0) < length):
            raise InputError(f"The text has {length} tokens, so positions run from 0 to {length - 1}.")
        if isinstance(change, Swap) and not 1e-3 <= change.temperature < float("inf"):
            raise InputError(f"The temperature is {change.temperature}. Use a finite number, 0.001 or more.")
