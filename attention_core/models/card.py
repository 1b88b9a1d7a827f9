"""What is known about a model without its weights."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from attention_core.errors import InputError
from attention_core.phrases import listed, phrase

Head = tuple[int, int]  # (layer, head), counted from 0


Task = Literal["next_token", "fill_mask", "classify", "tag_tokens", "answer_span"]

# How logits are read: a softmax picks one answer, each label has a sigmoid of its own, or the logit is the result.
Readout = Literal["softmax", "sigmoid", "raw"]

# Where a block's norms stand: before attention and the MLP, after each sum, on what each adds, or before and on
# what each adds. "side_by_side" has norms before, and its MLP reads the same stream as its attention.
Wiring = Literal["norm_before", "norm_after", "norm_on_outputs", "norm_around", "side_by_side"]


_MODALITIES = {
    "text": phrase("text"),
    "translation": phrase("translation"),
    "image": phrase("image"),
    "speech": phrase("speech"),
    "protein": phrase("protein"),
}


def precision_note() -> str:
    return phrase("The model runs in bfloat16, whose rounding grows from layer to layer. Confirm a finding in float32.")


def gap_note(gap: float) -> str:
    """`gap` is the model's own score less the sum of its parts."""
    return phrase(
        "In bfloat16 the model rounds as it adds, so the sum of the parts is {gap:.3f} away from the model's "
        "own score.",
        gap=abs(gap),
    )


@dataclass(frozen=True)
class Anatomy:
    """How a model's blocks are built, as found by running it."""

    width: int
    neurons: int  # in each MLP; 0 for a mixture of experts
    key_heads: int  # fewer than the heads where they share keys and values
    wiring: Wiring
    positions: Literal["added", "rotary", "other"]
    parts_sum: bool  # what the heads and MLPs add was proved to sum to the logits
    has_projections: bool = True  # every layer's matrices for queries, keys and values were found


@dataclass(frozen=True)
class Vision:
    """What is known of a language model's vision tower, once it is proved that pictures work."""

    shape: tuple[int, int]  # (layers, heads)
    tokens: int  # of one small picture, or of one tile
    can_tile: bool
    is_narrow: bool  # its weights stay in bfloat16, as in their file, and are widened for each product
    operations: int = 0  # of the tower on one tile, which set its time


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
    limitation: str = ""  # a clause that names the model and says why Q, K and V are out of reach, if they are
    mask_token: str = ""
    takes_pairs: bool = False  # its tokenizer puts a separator between two sentences
    anatomy: Anatomy | None = None  # None if the residual stream is out of reach
    readout: Readout = "softmax"
    classes: tuple[str, ...] = ()  # what each logit stands for, if it is not a token
    dtype: str = "float32"  # of the weights, and of what flows between layers
    # A hybrid's layers that mix tokens without attention. `shapes` counts them, so every layer has its true number.
    empty_layers: tuple[int, ...] = ()
    tower: str = ""  # "image" or "text", if this is one half of a model like CLIP
    layer_weights: int = 0  # the numbers that each token is multiplied by, which set the time of a pass
    vision: Vision | None = None  # if it takes a picture beside its words
    latent_width: int = 0  # with latent attention: the cached numbers from which a token's keys and values are made
    has_qk_norm: bool = False

    @property
    def notes(self) -> tuple[str, ...]:
        """What must be said beside any of this model's numbers."""
        notes = []
        if self.dtype != "float32":
            notes.append(precision_note())
        if self.empty_layers:
            notes.append(
                phrase("Only these layers have attention: {layers}.", layers=", ".join(map(str, self.layers())))
            )
        if self.latent_width:
            notes.append(
                phrase(
                    "This model uses latent attention (MLA): it makes every head's keys and values from {width:,} "
                    "cached numbers for each token.",
                    width=self.latent_width,
                )
            )
        if self.has_qk_norm:
            notes.append(phrase("This model uses QK-norm: the queries and keys shown have been normalised."))
        return tuple(notes)

    @property
    def modality_name(self) -> str:
        return _MODALITIES[self.modality]

    @property
    def precision_suffix(self) -> str:
        return "" if self.dtype == "float32" else f" in {self.dtype}"

    @property
    def has_one_answer(self) -> bool:
        """It predicts a word, or the class of a whole text."""
        return self.modality != "image" and self.task in ("next_token", "fill_mask", "classify")

    @property
    def stream_limitation(self) -> str:
        """Why the residual stream cannot be followed to a prediction, or nothing if it can."""
        if self.anatomy is not None:
            return ""
        if not self.has_one_answer:
            return phrase(
                "{model} has no trained head that predicts a word, or the class of a whole text.", model=self.name
            )
        if self.limitation:
            return phrase("{model} hides its heads' outputs, so its blocks cannot be taken apart.", model=self.name)
        return phrase(
            "The blocks of {model} do not add attention and an MLP to a stream in a known way.", model=self.name
        )

    @property
    def parts_limitation(self) -> str:
        """Why the logits cannot be split among the heads and MLPs, or nothing if they can."""
        if self.anatomy is None or self.anatomy.parts_sum:
            return self.stream_limitation
        if self.anatomy.wiring == "norm_after":
            return phrase(
                "{model} has a norm after each block, so its parts do not sum to its logits.", model=self.name
            )
        return phrase(
            "{model} has more than a norm and a matrix after its last block, so its parts do not sum to its logits.",
            model=self.name,
        )

    @property
    def matrices_limitation(self) -> str:
        """Why a head cannot be read from its weights, or nothing if it can."""
        if self.anatomy is None or self.anatomy.has_projections:
            return self.stream_limitation
        if self.dtype != "float32":
            return phrase(
                "In bfloat16 the heads of {model} cannot be read from their weights. Use float32.", model=self.name
            )
        return phrase(
            "{model} does not make each layer's queries, keys and values with one matrix each.", model=self.name
        )

    @property
    def sources_limitation(self) -> str:
        """Why a score cannot be split among the earlier heads and MLPs, or nothing if it can."""
        if self.anatomy is None or self.anatomy.wiring != "norm_after":
            return self.matrices_limitation
        return phrase(
            "{model} normalises its whole stream after each block, so what a head reads is not the sum of what "
            "earlier heads and MLPs wrote.",
            model=self.name,
        )

    def require_matrices(self) -> None:
        if self.matrices_limitation:
            raise InputError(self.matrices_limitation)

    def require_stream(self) -> None:
        if self.stream_limitation:
            raise InputError(self.stream_limitation)

    def require_parts(self) -> None:
        if self.parts_limitation:
            raise InputError(self.parts_limitation)

    def shape(self, kind: str | None = None) -> tuple[int, int]:
        return self.shapes[self.kind(kind)]

    def layers(self, kind: str | None = None) -> list[int]:
        """The numbers of the layers that have attention."""
        return [layer for layer in range(self.shape(kind)[0]) if layer not in self.empty_layers]

    def heads(self, kind: str | None = None) -> list[Head]:
        return [(layer, head) for layer in self.layers(kind) for head in range(self.shape(kind)[1])]

    def kind(self, kind: str | None = None) -> str:
        if kind is not None and kind not in self.shapes:
            raise InputError(
                phrase(
                    "{name} has no {kind!r} attention. It has: {kinds}.",
                    name=self.name,
                    kind=kind,
                    kinds=listed(self.shapes),
                )
            )
        return kind or next(iter(self.shapes))

    def check_head(self, layer: int, head: int, kind: str | None = None) -> None:
        layers, heads = self.shape(kind)
        if layer in self.empty_layers:
            having = ", ".join(map(str, self.layers()))
            raise InputError(
                phrase(
                    "Layer {layer} of {model} has no attention. Choose one of these: {layers}.",
                    layer=layer,
                    model=self.name,
                    layers=having,
                )
            )
        if layer not in range(layers) or head not in range(heads):
            raise InputError(
                phrase(
                    "{name} has no head {layer}.{head}. Layers run from 0 to {last} and heads from 0 to {last_head}.",
                    name=self.name,
                    layer=layer,
                    head=head,
                    last=layers - 1,
                    last_head=heads - 1,
                )
            )

    def require_qkv(self) -> None:
        if self.limitation:
            raise InputError(
                phrase("This needs Q, K and V, and {limitation}. Choose another model.", limitation=self.limitation)
            )

    @property
    def chain_limitation(self) -> str:
        """Why attention cannot be followed from layer to layer, or nothing if it can."""
        if not self.empty_layers:
            return ""
        return phrase("This follows attention alone, and {model} also mixes tokens in other ways.", model=self.name)

    def require_attention_alone(self) -> None:
        if self.chain_limitation:
            raise InputError(self.chain_limitation)

    def require_text(self, what: str) -> None:
        if self.tower == "image":
            raise InputError(
                phrase("This is the image tower of {model}. For text, add #text to its name.", model=self.name)
            )
        if self.modality not in ("text", "protein"):
            raise InputError(
                phrase(
                    "{what} works on models with one stack of layers that read text. {name} is for {modality}: open "
                    "it in Inspect heads, or choose another model.",
                    what=what,
                    name=self.name,
                    modality=self.modality_name,
                )
            )
