"""What is known about a model without its weights."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from attention_core.errors import InputError

Head = tuple[int, int]  # (layer, head), counted from 0


Task = Literal["next_token", "fill_mask", "classify"]


@dataclass(frozen=True)
class Card:
    """What is known about a model, without holding its weights."""

    name: str
    modality: str  # text, translation, image, speech or protein
    shapes: Mapping[str, tuple[int, int]]  # (layers, heads) for each kind of attention; the first is the default
    max_tokens: int
    causal: bool
    task: Task | None  # None if the checkpoint has no trained prediction head
    has_chat_template: bool = False
    limitation: str = ""  # why Q, K and V are out of reach, if they are
    mask_token: str = ""
    takes_pairs: bool = False  # its tokenizer puts a separator between two sentences

    def shape(self, kind: str | None = None) -> tuple[int, int]:
        return self.shapes[self.kind(kind)]

    def kind(self, kind: str | None = None) -> str:
        if kind is not None and kind not in self.shapes:
            raise InputError(f"{self.name} has no {kind!r} attention. It has: {', '.join(self.shapes)}.")
        return kind or next(iter(self.shapes))

    def check_head(self, layer: int, head: int, kind: str | None = None) -> None:
        layers, heads = self.shape(kind)
        if layer not in range(layers) or head not in range(heads):
            raise InputError(
                f"{self.name} has no head {layer}.{head}. Layers run from 0 to {layers - 1} "
                f"and heads from 0 to {heads - 1}."
            )

    def require_qkv(self) -> None:
        if self.limitation:
            raise InputError(f"This needs Q, K and V, and {self.name} {self.limitation}. Choose another model.")

    def require_text(self, what: str) -> None:
        if self.modality not in ("text", "protein"):
            raise InputError(
                f"{what} works on models with one stack of layers that read text. {self.name} is for "
                f"{self.modality}: open it in Inspect heads, or choose another model."
            )
