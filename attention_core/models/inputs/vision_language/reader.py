"""The text reader of a model that also sees. A picture's tokens take their place among the words."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from attention_core.arrays import as_count
from attention_core.errors import InputError, is_out_of_memory
from attention_core.models.card import Vision
from attention_core.models.checkpoints.narrow import has_narrow_weights
from attention_core.models.checkpoints.quiet import quietly
from attention_core.models.hooks.capture import Call, probing
from attention_core.models.hooks.passes import PICTURE, POSITION_SHIFTS, forward
from attention_core.models.inputs.base import Encoded
from attention_core.models.inputs.chats import in_template
from attention_core.models.inputs.text import TextReader
from attention_core.models.inputs.vision_language.eyes import Eyes, Sight
from attention_core.models.inputs.vision_language.tower import without_layers
from attention_core.models.looking import no_picture
from attention_core.models.prompt import MAX_TILES, Message, Prompt, as_prompt, is_messages, token_ids
from attention_core.phrases import phrase
from attention_core.text.picture import PictureTokens
from attention_core.text.tokens import Tokens
from attention_core.text.words import Span

_TRIAL_SIZE = (168, 112)  # not square, so that rows cannot pass for columns


class VisionLanguageReader(TextReader):
    options = TextReader.options | {"image", "tiles"}

    def __init__(self, name: str, network: Any, preprocessor: Any) -> None:
        """`preprocessor` is the model's processor, or only its tokenizer: then it reads text alone."""
        super().__init__(name, network, getattr(preprocessor, "tokenizer", preprocessor))
        self._processor = preprocessor
        self.has_chat_template |= bool(getattr(preprocessor, "chat_template", None))
        self._eyes: Eyes | None = None
        self._blindness = phrase("its processor, which prepares pictures, is missing or cannot be loaded")
        self._marks_pictures = False  # Gemma 3 is told where they are, and lets their tokens see one another

    @property
    def eyes(self) -> Eyes:
        if self._eyes is None:
            raise InputError(
                phrase("{name} can only read text here, because {reason}.", name=self.name, reason=self._blindness)
            )
        return self._eyes

    def prove_sight(self) -> Vision | None:
        """Pictures are taken only if their tokens can be placed, and our pass with them equals the model's own."""
        if not hasattr(self._processor, "image_processor"):
            return None
        try:
            self._eyes = eyes = Eyes(self.name, self.network, self._processor, self._lock, self.max_tokens)
            with quietly(), without_layers() as entered:  # they are nearly all of the cost, and no part of the question
                if count := self._trial(eyes):
                    shape = eyes.tower.layers, eyes.tower.heads
                    operations = 2 * eyes.tower.weights * entered[0].shape[-2]
                    return Vision(shape, count, eyes.can_tile, has_narrow_weights(self.network), operations)
            self._blindness = phrase("it does more with a picture than to read its tokens among the words")
        except Exception as problem:  # each architecture fails in its own way
            if is_out_of_memory(problem):
                raise
            self._blindness = phrase("the places of a picture's tokens could not be found")
        self._eyes = None
        return None

    def tokenize(self, given: Prompt | str, room: int = 0) -> tuple[Encoded, Sequence[Span] | None]:
        prompt = as_prompt(given)
        if prompt.image is None:
            if prompt.tiles != 1:
                raise no_picture()
            return super().tokenize(prompt, room)
        if token_ids(prompt.source) is not None:
            raise InputError(phrase("Token ids are read as they are, so they take no picture. Give a text."))
        text = self._written_out(prompt)  # first, so that a fault in it is found before the tower runs
        if as_count("tiles", prompt.tiles) > MAX_TILES:
            raise InputError(phrase("Use at most {limit} tiles along a side.", limit=MAX_TILES))
        return self._with_picture(prompt, text, self.eyes.look(prompt.image, prompt.tiles), room)

    def _with_picture(
        self, prompt: Prompt, text: str, sight: Sight, room: int = 0
    ) -> tuple[Encoded, Sequence[Span] | None]:
        whole = text.replace(self.eyes.placeholder, sight.text)
        encoded, spans = self._of_texts(replace(prompt, chat=self._is_templated(prompt)), [whole], None, room)
        is_picture = encoded.tensors["input_ids"] == self.eyes.token_id
        positions = np.flatnonzero(is_picture[0])
        if len(positions) < len(sight.vectors) or (is_picture[0, -1] and prompt.max_tokens):
            raise InputError(
                phrase(
                    "The cut falls inside the picture, which has {count} tokens. Keep more.", count=len(sight.vectors)
                )
            )
        if len(positions) > len(sight.vectors):
            raise self._one_picture_only()
        picture = PictureTokens(sight.pixels, tuple(positions[grid] for grid in sight.grids))
        tensors = {**encoded.tensors, **self._tensors(sight, encoded.tensors["input_ids"], is_picture)}
        tokens = _named_by_place(encoded.tokens, picture)
        return replace(encoded, tensors=tensors, tokens=tokens, seen=picture, notes=sight.notes), spans

    def _tensors(self, sight: Sight, ids: Tensor, is_picture: Tensor) -> dict[str, Tensor]:
        """Each has an entry for every position, so they can be cut, joined and batched as the ids are."""
        tensors = {PICTURE: torch.zeros(*ids.shape, sight.vectors.shape[1])}
        tensors[PICTURE][is_picture] = sight.vectors.float()
        if self._marks_pictures:
            tensors["token_type_ids"] = is_picture.long()
        if hasattr(self.network.base_model, "get_rope_index"):  # Qwen2-VL: a position is a time, a row and a column
            places, _ = self.network.base_model.get_rope_index(ids, mm_token_type_ids=is_picture.int(), **sight.sizes)
            tensors[POSITION_SHIFTS] = (places - torch.arange(ids.shape[1])).permute(1, 2, 0)
        return tensors

    def _is_templated(self, prompt: Prompt) -> bool:
        """A question about a picture is a chat, unless the text itself says where the picture goes."""
        if prompt.chat or is_messages(prompt.source):
            return True
        return self.eyes.placeholder not in prompt.source and self._template_owner() is not None

    def _template_owner(self) -> Any:
        return next((each for each in (self._processor, self.tokenizer) if each.chat_template), None)

    def _written_out(self, prompt: Prompt) -> str:
        """The whole text, with one placeholder where the picture goes: by default, before the user's first words."""
        placeholder = self.eyes.placeholder
        messages: list[dict[str, Any]] = [dict(each) for each in self._messages(prompt)]
        if prompt.pair and str(prompt.pair).strip():
            messages[-1]["content"] += f" {self.checked(prompt.pair)}"
        is_placed = any(placeholder in each["content"] for each in messages)
        if self._is_templated(prompt):
            text = in_template(self.name, self._template_owner(), _in_parts(messages, adds_picture=not is_placed))
        else:
            text = messages[0]["content"] if is_placed else f"{placeholder}\n{messages[0]['content']}"
        if text.count(placeholder) != 1:
            raise self._one_picture_only()
        return text

    def _one_picture_only(self) -> InputError:
        return InputError(
            phrase(
                "A prompt takes one picture, in the first message of the user or where the text says {placeholder}.",
                placeholder=self.eyes.placeholder,
            )
        )

    def _trial(self, eyes: Eyes) -> int:
        """How many tokens the trial picture has, or 0 if our pass differs from the model's own."""
        image = Image.fromarray(np.random.default_rng(0).integers(0, 256, (*_TRIAL_SIZE[::-1], 3), np.uint8))
        prompt = Prompt(f"A {eyes.placeholder} trial", image=image)
        sight = eyes.look_anew(image, 1)
        own = dict(eyes.processed(eyes.fitted(image, 1)[0], 1, prompt.source))
        self._marks_pictures = "token_type_ids" in own
        is_picture = own["input_ids"] == eyes.token_id
        ours = {"input_ids": own["input_ids"], **self._tensors(sight, own["input_ids"], is_picture)}
        own.pop("text_replacement_offsets", None)
        own.pop("num_crops", None)
        with probing(Call.fused_output):
            found, expected = (forward(self.network, tensors)[0].float() for tensors in (ours, own))
        self.network.base_model.rope_deltas = None  # Qwen2-VL's own pass leaves this picture's positions behind
        slack = (1e-4 if self.network.dtype == torch.float32 else 0.05) * expected.abs().max().item()
        return len(sight.vectors) if torch.allclose(found, expected, rtol=0, atol=slack) else 0


def _in_parts(messages: Sequence[Message], adds_picture: bool) -> list[Mapping[str, Any]]:
    """The template of a model that sees wants each message as a list of parts."""
    parts: list[dict[str, Any]] = [
        {**each, "content": [{"type": "text", "text": each["content"]}]} for each in messages
    ]
    first = next((each for each in parts if each["role"] == "user"), None)
    if adds_picture and first:
        first["content"].insert(0, {"type": "image"})
    return list(parts)


def _named_by_place(tokens: Tokens, picture: PictureTokens) -> Tokens:
    """Each of the picture's tokens is named by its row and column, and a run of them is one word."""
    labels, special, inside = list(tokens.labels), list(tokens.special), set(picture.positions.tolist())
    for level, grid in enumerate(picture.grids):
        for (row, column), position in np.ndenumerate(grid):
            fine = phrase("patch {row},{column}", row=row, column=column)
            labels[position] = phrase("overview {row},{column}", row=row, column=column) if level else fine
            special[position] = False
    words = {
        start: phrase("(picture)") if start in inside else word
        for start, word in zip(tokens.word_starts, tokens.words, strict=True)
        if not {start - 1, start} <= inside
    }
    return replace(
        tokens, labels=tuple(labels), special=tuple(special), word_starts=tuple(words), words=tuple(words.values())
    )
