"""What every reader takes and gives."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from torch import Tensor

from attention_core.errors import InputError
from attention_core.models.card import Card
from attention_core.models.prompt import Prompt
from attention_core.phrases import phrase
from attention_core.settings import MB, settings
from attention_core.text.picture import Picture, PictureTokens
from attention_core.text.tokens import Tokens


@dataclass(frozen=True)
class Request:
    """The arguments of `Model.run`."""

    prompt: Prompt
    target: Any = None
    generate: int = 0
    start: float | None = None

    @property
    def options(self) -> list[str]:
        """The names of those that are set."""
        named = {**vars(self.prompt), "target": self.target, "generate": self.generate, "start": self.start}
        is_set = {"start_token": self.prompt.start_token is not None, "image": self.prompt.image is not None}
        is_set["tiles"] = self.prompt.tiles != 1
        return [name for name, value in named.items() if name != "source" and is_set.get(name, value)]


@dataclass(frozen=True)
class Encoded:
    tensors: Mapping[str, Tensor]  # a batch of one
    tokens: Tokens
    target: Tokens | None = None
    written: str = ""
    picture: Picture | None = None
    notes: tuple[str, ...] = ()  # what was left out, as whole sentences
    text: str = ""  # what the tokenizer read, template and all; empty if the tokens are not just those of a text
    seen: PictureTokens | None = None  # a picture among the words


class Reader(ABC):
    options: ClassVar[frozenset[str]] = frozenset()  # those of a Request that apply
    max_tokens: int = 0
    has_chat_template: bool = False
    takes_pairs: bool = False

    def __init__(self, name: str, network: Any, preprocessor: Any) -> None:
        self.name, self.network, self.preprocessor = name, network, preprocessor

    @abstractmethod
    def trial_inputs(self) -> Mapping[str, Tensor]:
        """A small input, on which the model is checked when it loads."""

    @abstractmethod
    def read(self, request: Request, card: Card) -> Encoded: ...

    def encode(self, request: Request, card: Card) -> Encoded:
        for option in request.options:
            if option == "image" and option not in self.options:
                raise takes_no_picture(self.name)
            if option not in self.options:
                raise InputError(
                    phrase(
                        "{name} is for {modality} and takes no `{option}`.",
                        name=self.name,
                        modality=card.modality_name,
                        option=option,
                    )
                )
        return self.read(request, card)


def takes_no_picture(name: str) -> InputError:
    return InputError(phrase("{name} cannot read a picture beside words. Remove it, or choose SmolVLM.", name=name))


def cut_short_note(limit: int) -> str:
    return phrase(
        "Writing stopped at the limit of {limit} tokens, so the text may be unfinished. Try a shorter input.",
        limit=limit,
    )


def file_bytes(source: Any, what: str) -> bytes:
    """The contents of a path, an open file or bytes, within the upload limit."""
    limit = settings().upload_mb * MB
    if isinstance(source, str | Path):
        try:
            with Path(source).expanduser().open("rb") as file:
                source = file.read(limit + 1)
        except OSError as problem:
            raise InputError(
                phrase(
                    "{what} {source} cannot be read: {reason}.",
                    what=what,
                    source=str(source)[:100],
                    reason=problem.strerror,
                )
            ) from None
    elif hasattr(source, "read"):
        source = source.read(limit + 1)
    if not isinstance(source, bytes | bytearray):
        raise InputError(
            phrase("{what} must be a path, an open file or bytes, not {type}.", what=what, type=type(source).__name__)
        )
    if not source:
        raise InputError(phrase("{what} is empty. Choose another file.", what=what))
    if len(source) > limit:
        raise InputError(
            phrase(
                "{what} is over the limit of {limit} MB. Choose a smaller one.", what=what, limit=settings().upload_mb
            )
        )
    return bytes(source)
