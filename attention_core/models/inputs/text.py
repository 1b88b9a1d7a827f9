"""Text: the one place where a prompt becomes tokens."""

import copy
import re
import threading
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from attention_core.arrays import as_count
from attention_core.errors import InputError, TooLongError
from attention_core.models.card import Card
from attention_core.models.checkpoints.parts import wraps_a_language_model
from attention_core.models.hooks.passes import write_greedily
from attention_core.models.inputs.answers import Vocabulary, continued, spliced
from attention_core.models.inputs.base import Encoded, Reader, Request
from attention_core.models.inputs.chats import checked_messages, in_template
from attention_core.models.prompt import Message, Prompt, as_prompt, is_messages, token_ids
from attention_core.phrases import phrase
from attention_core.settings import settings
from attention_core.text.labels import Piece, label_ids, label_pieces
from attention_core.text.tokens import Tokens
from attention_core.text.words import Span

_CHARACTERS_PER_TOKEN = 200  # far above any real text; it bounds the time spent counting tokens
_NAME_OF_A_PICTURE = re.compile(r"\S+\.(png|jpe?g|webp|gif|bmp|tiff?|avif|hei[cf])", re.IGNORECASE)


class TextReader(Reader):
    options = frozenset({"pair", "chat", "start_token", "max_tokens", "generate", "target"})

    def __init__(self, name: str, network: Any, preprocessor: Any) -> None:
        super().__init__(name, network, preprocessor)
        self.tokenizer = preprocessor
        self.has_chat_template = bool(getattr(preprocessor, "chat_template", None))
        separators = preprocessor.num_special_tokens_to_add(pair=True) - preprocessor.num_special_tokens_to_add()
        self.takes_pairs = "pair" in self.options and separators > 0
        self._own_length = min(_positions(network), preprocessor.model_max_length)
        self.max_tokens = min(self._own_length, settings().max_tokens)
        self._lock = threading.Lock()  # a fast tokenizer keeps its truncation setting between calls
        size = network.get_input_embeddings().weight.shape[0]
        self.ids_of = partial(_ids_of, preprocessor, self._lock)
        self.vocabulary = Vocabulary(preprocessor, self.ids_of, size)
        # GPT-2 and Pythia learnt from texts that follow an end token, so that is their start token too.
        tokens = (preprocessor.cls_token_id, preprocessor.bos_token_id, preprocessor.eos_token_id)
        self.start_id: int | None = next((each for each in tokens if each is not None), None)
        self._adds_start = preprocessor("a")["input_ids"][:1] == [self.start_id]

    def for_long_texts(self) -> "TextReader":
        longer = copy.copy(self)
        longer.max_tokens = min(self._own_length, max(self.max_tokens, settings().max_context))
        return longer

    def as_one_text(self, prompt: Prompt) -> str:
        """What the spans of `tokenize` count characters of, template and all."""
        return self._texts(prompt)[0][0]

    def trial_inputs(self) -> Mapping[str, Tensor]:
        return self.tokenize(Prompt("A quick trial of six words", max_tokens=self.max_tokens))[0].tensors

    def read(self, request: Request, card: Card) -> Encoded:
        count = as_count(phrase("The number of tokens to generate"), request.generate, least=0)
        if (count or request.target) and card.task != "next_token":
            raise InputError(
                phrase("{name} does not predict the next token. Generate with GPT-2 or SmolLM2.", name=self.name)
            )
        if count and request.target:
            raise InputError(phrase("Give an answer as `target`, or let the model `generate` one, not both."))
        check_generated(count)
        if count >= self.max_tokens:
            raise InputError(
                phrase(
                    "{count} tokens are too many to generate. {name} reads at most {limit}.",
                    count=count,
                    name=self.name,
                    limit=self.max_tokens,
                )
            )
        prompt, _ = self.tokenize(request.prompt, room=count)
        if request.target:
            ids = self.vocabulary.joined(prompt, self.checked(request.target, may_be_blank=True))
            self.check_length(len(ids), added=len(ids) - len(prompt.tokens))
            return continued(self.tokenizer, prompt, ids)
        if not count:
            return prompt
        ids = write_greedily(self.network, prompt.tensors, count)
        written = self.vocabulary.written(ids[len(prompt.tokens) :], keeps_special=False)
        return replace(continued(self.tokenizer, prompt, ids), written=written)

    def tokenize(self, given: Prompt | str, room: int = 0) -> tuple[Encoded, Sequence[Span] | None]:
        """The tokens, and the characters that each covers if the tokenizer says. `room` is kept free."""
        prompt = as_prompt(given)
        if (ids := token_ids(prompt.source)) is not None:
            return self._of_ids(prompt, ids, room), None
        return self._of_texts(prompt, *self._texts(prompt), room)

    def _of_texts(
        self, prompt: Prompt, texts: list[str], pair_start: int | None, room: int
    ) -> tuple[Encoded, Sequence[Span] | None]:
        add_special = not prompt.is_chat  # the template has written them
        special = add_special * self.tokenizer.num_special_tokens_to_add(len(texts) == 2)
        more = self._start_tokens_to_add(prompt, texts[0])
        options: dict[str, Any] = {"add_special_tokens": add_special, "verbose": False}
        if prompt.max_tokens is not None:
            longest = as_count("max_tokens", prompt.max_tokens, special + more + len(texts))
            options |= {"truncation": True, "max_length": longest - more}
        has_offsets = getattr(self.tokenizer, "is_fast", False)
        with self._lock:
            encoding = self.tokenizer(*texts, return_offsets_mapping=has_offsets, **options)
        ids, spans = encoding["input_ids"], encoding.pop("offset_mapping", None)
        self.check_length(len(ids) + more + room, added=room)
        if len(ids) <= special:
            raise InputError(phrase("The tokenizer keeps none of these characters. Type a word or a sentence."))
        if max(ids) >= self.vocabulary.size:
            raise InputError(
                phrase("The tokenizer gives ids that {name} does not have. Use its own tokenizer.", name=self.name)
            )
        start = [self.start_id] * more if self.start_id is not None else []
        tensors = spliced({name: torch.tensor([values]) for name, values in encoding.items()}, 0, more < 0, start)
        if spans is None:
            tokens = label_ids(self.tokenizer, tensors["input_ids"][0].tolist())
        else:
            pieces = [Piece(each, self.tokenizer.convert_ids_to_tokens(each), (0, 0), None) for each in start]
            pieces += list(map(Piece, ids, encoding.tokens(), spans, encoding.sequence_ids()))[more < 0 :]
            tokens, spans = label_pieces(self.tokenizer, pieces, texts), [piece.span for piece in pieces]
            if pair_start is not None:
                in_pair = (position for position, (_, end) in enumerate(spans) if end > pair_start)
                tokens = replace(tokens, boundary=next(in_pair, None))
        if self.network.config.model_type == "siglip_text_model":
            return self._filled(tokens), spans and [*spans, *[(0, 0)] * (self.max_tokens - len(spans))]
        is_cut = len(tokens) == prompt.max_tokens
        return Encoded(tensors, tokens, text="" if is_cut else " ".join(texts)), spans

    def check_length(self, length: int, added: int = 0) -> None:
        """`added` of those tokens are the answer's, which a shorter prompt would leave as they are."""
        whose = self.name if self.max_tokens == self._own_length else phrase("this server")
        if added >= self.max_tokens:
            raise InputError(
                phrase(
                    "The answer has {count:,} tokens and {whose} takes at most {limit:,} in all. Shorten it.",
                    count=added,
                    whose=whose,
                    limit=self.max_tokens,
                )
            )
        if length > self.max_tokens:
            raise TooLongError(length - added, self.max_tokens - added, whose)

    def _start_tokens_to_add(self, prompt: Prompt, text: str) -> int:
        """1, 0, or -1 to take away the one that the tokenizer or the template puts first."""
        if self.start_id is None:
            if prompt.start_token:
                raise InputError(phrase("{name} has no start token. Leave that option off.", name=self.name))
            return 0
        is_written = text.lstrip().startswith(self.tokenizer.convert_ids_to_tokens(self.start_id))
        if self._adds_start and not prompt.is_chat:
            return -1 if is_written or prompt.start_token is False else 0
        if is_written:  # in a template, it may instead be the start of a turn
            return -1 if self._adds_start and prompt.start_token is False else 0
        return int(bool(prompt.start_token))

    def _of_ids(self, prompt: Prompt, ids: list[int], room: int) -> Encoded:
        """Ids are read as they are, with no special token but a start token that is asked for."""
        if prompt.pair or prompt.chat:
            raise InputError(phrase("Token ids are read as they are, so they take no second sentence or template."))
        if prompt.start_token and ids[0] != self.start_id and self.start_id is not None:
            ids = [self.start_id, *ids]
        if prompt.max_tokens is not None:
            ids = ids[: as_count("max_tokens", prompt.max_tokens)]
        self.check_length(len(ids) + room, added=room)
        if unknown := [each for each in ids if each not in range(self.vocabulary.size)]:
            raise InputError(
                phrase(
                    "There is no token number {id}. They run from 0 to {last}.",
                    id=unknown[0],
                    last=self.vocabulary.size - 1,
                )
            )
        tensor = torch.tensor([ids])
        return Encoded({"input_ids": tensor, "attention_mask": torch.ones_like(tensor)}, label_ids(self.tokenizer, ids))

    def _filled(self, tokens: Tokens) -> Encoded:
        """SigLIP learnt from texts padded to its full length with no mask, and reads its answer at the last place."""
        filler = label_ids(self.tokenizer, [self.tokenizer.pad_token_id] * (self.max_tokens - len(tokens)))
        tokens = replace(tokens.followed_by(filler), boundary=tokens.boundary)
        note = phrase(
            "This model reads every text padded to {count} tokens, and can look at the padding.", count=len(tokens)
        )
        return Encoded({"input_ids": torch.tensor([tokens.ids])}, tokens, notes=(note,))

    def repeated_random_texts(self, count: int, length: int, seed: int) -> list[Encoded]:
        """Distinct random tokens, then the same again, between the model's usual special tokens."""
        tokenizer, random = self.tokenizer, np.random.default_rng(seed)
        size = min(tokenizer.vocab_size, self.vocabulary.size)
        ordinary = np.setdiff1d(np.arange(size), [*tokenizer.all_special_ids, *tokenizer.added_tokens_decoder])
        example = self.tokenize("A")[0].tokens
        first_word = example.special.index(False)
        before = list(example.ids[:first_word]) or ([] if tokenizer.bos_token_id is None else [tokenizer.bos_token_id])
        after = [token for token, special in zip(example.ids, example.special, strict=True) if special][first_word:]
        after = list(dict.fromkeys(after))  # SigLIP's padding only once
        length = min(length, len(ordinary), (self.max_tokens - len(before) - len(after)) // 2)
        texts = [before + 2 * random.choice(ordinary, length, replace=False).tolist() + after for _ in range(count)]
        return [Encoded({"input_ids": torch.tensor([ids])}, label_ids(tokenizer, ids)) for ids in texts]

    def _texts(self, prompt: Prompt) -> tuple[list[str], int | None]:
        """The one or two strings for the tokenizer and, if a pair was joined into one, the character it starts at."""
        *earlier, last = self._messages(prompt)
        text, pair = last["content"], self.checked(prompt.pair) if prompt.pair and str(prompt.pair).strip() else ""
        if pair and self.takes_pairs and not prompt.is_chat:
            return [text, pair], None
        joined = text + pair if not pair or text[-1:].isspace() or pair[0].isspace() else f"{text} {pair}"
        whole, said = joined, joined.strip()  # a template may trim the message
        if prompt.is_chat:
            whole = in_template(self.name, self.tokenizer, [*earlier, {**last, "content": joined}])
        return [whole], whole.rindex(said) + len(said) - len(pair.strip()) if pair and said in whole else None

    def _messages(self, prompt: Prompt) -> list[Message]:
        """A plain text is one message by the user."""
        if not is_messages(prompt.source):
            self._refuse_a_picture(self.checked(prompt.source))
            return [{"role": "user", "content": prompt.source}]
        messages = checked_messages(prompt.source)
        self.checked("".join(each["content"] for each in messages))
        return messages

    def _refuse_a_picture(self, text: str) -> None:
        if wraps_a_language_model(self.network.config) and _NAME_OF_A_PICTURE.fullmatch(text):
            raise InputError(
                phrase(
                    "“{text}” names a picture, and would be read as text. Give it with a question, as in "
                    '`Prompt("What is this?", image="{text}")`.',
                    text=text[-80:],
                )
            )

    def checked(self, text: Any, may_be_blank: bool = False) -> str:
        if not isinstance(text, str):
            raise InputError(
                phrase("{name} reads text, not {type}. Pass one string.", name=self.name, type=type(text).__name__)
            )
        if not text.strip() and not may_be_blank:
            raise InputError(phrase("The text is empty. Type a word or a sentence."))
        limit = _CHARACTERS_PER_TOKEN * settings().max_tokens
        if len(text) > limit:
            raise InputError(
                phrase(
                    "The text has {count:,} characters and the limit is {limit:,}. Shorten it.",
                    count=len(text),
                    limit=limit,
                )
            )
        try:
            text.encode()
        except UnicodeEncodeError as problem:
            raise InputError(
                phrase("Character {position} is half of a Unicode pair. Delete it.", position=problem.start + 1)
            ) from None
        return text


def check_generated(count: int) -> None:
    if count > (limit := settings().max_generated):
        raise InputError(
            phrase(
                "{count} tokens are too many to generate. The limit is {limit}. On your own machine, raise "
                "ATTENTION_LAB_MAX_GENERATED.",
                count=count,
                limit=limit,
            )
        )


def _ids_of(tokenizer: Any, lock: AbstractContextManager[Any], text: str) -> list[int]:
    with lock:
        return tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"]


def _positions(network: Any) -> int:
    positions = getattr(network.config, "max_position_embeddings", None) or 10**9
    table = getattr(getattr(network.base_model, "embeddings", None), "position_embeddings", None)
    padding = getattr(table, "padding_idx", None)  # RoBERTa's positions start after its padding index
    return positions if padding is None else positions - padding - 1
