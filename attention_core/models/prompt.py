"""What is put to a model. A `Prompt` goes wherever a text goes, and one function turns it into tokens."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from numbers import Integral
from typing import Any

from attention_core.errors import InputError
from attention_core.phrases import phrase

Message = Mapping[str, str]  # {"role": "user", "content": "Hello"}
MAX_TILES = 6


@dataclass(frozen=True, repr=False)
class Prompt:
    """source: a text, a list of chat messages, or token ids. For a model of pictures or sound, the file.

    pair: a second sentence. Without `card.takes_pairs`, or in a chat, it follows the first after a space.
    chat: wrap a text in the chat template. Messages always are, and a last one by the assistant is left open.
    start_token: whether the model's start token comes first. None does what the tokenizer does. It is never doubled.
    image: for a vision-language model, a picture: a path, bytes, an array or a Pillow image. The text is then put in
        the chat template, unless it holds the model's placeholder, such as `<image>`, to mark the picture's place.
    max_tokens: use only the first so many.
    tiles: cut the picture into so many tiles along its longer side. The model sees more detail, in more tokens.
    """

    source: Any
    pair: str | None = None
    chat: bool = False
    start_token: bool | None = None
    image: Any = None
    max_tokens: int | None = None
    tiles: int = 1

    def __post_init__(self) -> None:
        if self.start_token not in (None, True, False):
            raise InputError(phrase("start_token is {value!r}. Use True, False or None.", value=self.start_token))

    @property
    def is_chat(self) -> bool:
        return self.chat or is_messages(self.source)

    def __hash__(self) -> int:
        return hash((self.source if isinstance(self.source, str) else None, self.pair, self.max_tokens))

    def __repr__(self) -> str:
        chosen = [each.name for each in fields(self)[1:] if getattr(self, each.name) is not each.default]
        return f"Prompt({', '.join([repr(self.source), *(f'{name}={getattr(self, name)!r}' for name in chosen)])})"


def as_prompt(given: Any, pair: str | None = None, max_tokens: int | None = None, chat: bool = False) -> Prompt:
    """The options are those that a call took beside its prompt. Where set, they overrule the prompt's own."""
    prompt = given if isinstance(given, Prompt) else Prompt(given)
    return replace(
        prompt,
        pair=prompt.pair if pair is None else pair,
        max_tokens=prompt.max_tokens if max_tokens is None else max_tokens,
        chat=bool(prompt.chat or chat),
    )


def is_one_prompt(given: Any) -> bool:
    """As opposed to a set of them, which may be a list too."""
    return isinstance(given, str | Prompt) or is_messages(given) or token_ids(given) is not None


def is_messages(source: Any) -> bool:
    if not (isinstance(source, list | tuple) and source and all(isinstance(each, Mapping) for each in source)):
        return False
    return any("role" in each and "text" not in each for each in source)  # a row of a set has a text


def token_ids(source: Any) -> list[int] | None:
    """From a list, an array or a tensor, which may be a batch of one. None if the source is something else."""
    if hasattr(source, "tolist") and (source.ndim == 1 or source.shape[:-1] == (1,)):
        source = source.tolist() if source.ndim == 1 else source[0].tolist()
    if isinstance(source, str | bytes | bytearray) or not isinstance(source, Sequence) or not source:
        return None
    return [int(each) for each in source] if all(isinstance(each, Integral) for each in source) else None


def as_text(prompt: Prompt) -> str:
    """A short stand-in for tables and messages: the text, or a chat's last message."""
    source = prompt.source
    return str(source[-1].get("content", "") if is_messages(source) else token_ids(source) or source)
