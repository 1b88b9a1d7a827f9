"""Text: one sentence, a pair, or a prompt that the model continues."""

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
from attention_core.models.hooks.passes import write_greedily
from attention_core.models.inputs.base import Encoded, Reader, Request
from attention_core.phrases import phrase
from attention_core.settings import settings
from attention_core.text.labels import Piece, label_ids, label_pieces
from attention_core.text.tokens import Tokens
from attention_core.text.words import Span

_CHARACTERS_PER_TOKEN = 200  # far above any real text; it bounds the time spent counting tokens


class TextReader(Reader):
    options = frozenset({"pair", "generate", "chat", "max_tokens"})

    def __init__(self, name: str, network: Any, preprocessor: Any) -> None:
        super().__init__(name, network, preprocessor)
        self.tokenizer = preprocessor
        self.has_chat_template = bool(getattr(preprocessor, "chat_template", None))
        separators = preprocessor.num_special_tokens_to_add(pair=True) - preprocessor.num_special_tokens_to_add()
        self.takes_pairs = "pair" in self.options and separators > 0
        self._own_length = min(_positions(network), preprocessor.model_max_length)
        self.max_tokens = min(self._own_length, settings().max_tokens)
        self._lock = threading.Lock()  # a fast tokenizer keeps its truncation setting between calls
        self.ids_of = partial(_ids_of, preprocessor, self._lock)  # may be kept without keeping the network

    def trial_inputs(self) -> Mapping[str, Tensor]:
        return self.tokenize("A quick trial of six words", max_tokens=self.max_tokens)[0].tensors

    def read(self, request: Request, card: Card) -> Encoded:
        count = as_count(phrase("The number of tokens to generate"), request.generate, least=0)
        if count and card.task != "next_token":
            raise InputError(
                phrase("{name} does not predict the next token. Generate with GPT-2 or SmolLM2.", name=self.name)
            )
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
        prompt, _ = self.tokenize(request.source, request.pair, request.max_tokens, chat=request.chat, room=count)
        if not count:
            return prompt
        ids = write_greedily(self.network, prompt.tensors, count)
        new_ids = ids[len(prompt.tokens) :]
        tokens = prompt.tokens.followed_by(label_ids(self.tokenizer, new_ids))
        written = self.tokenizer.decode(new_ids, skip_special_tokens=True)
        return Encoded({"input_ids": torch.tensor([ids])}, tokens, written=written)

    def tokenize(
        self,
        text: str,
        pair: str | None = None,
        max_tokens: int | None = None,
        *,
        chat: bool = False,
        room: int = 0,
    ) -> tuple[Encoded, Sequence[Span] | None]:
        """The tokens, and the characters that each covers if the tokenizer says. `room` is kept free."""
        texts, pair_start = self._texts(text, pair, chat)
        add_special = not chat  # the template has written them
        options: dict[str, Any] = {"add_special_tokens": add_special, "verbose": False}
        if max_tokens is not None:
            least = add_special * self.tokenizer.num_special_tokens_to_add(len(texts) == 2) + len(texts)
            options |= {"truncation": True, "max_length": as_count("max_tokens", max_tokens, least)}
        has_offsets = getattr(self.tokenizer, "is_fast", False)
        with self._lock:
            encoding = self.tokenizer(*texts, return_offsets_mapping=has_offsets, **options)
        ids, spans = encoding["input_ids"], encoding.pop("offset_mapping", None)
        if len(ids) > self.max_tokens - room:
            whose = self.name if self.max_tokens == self._own_length else phrase("this server")
            raise TooLongError(len(ids), self.max_tokens - room, whose)
        if len(ids) <= add_special * self.tokenizer.num_special_tokens_to_add(len(texts) == 2):
            raise InputError(phrase("The tokenizer keeps none of these characters. Type a word or a sentence."))
        if max(ids) >= self.network.get_input_embeddings().weight.shape[0]:
            raise InputError(
                phrase("The tokenizer gives ids that {name} does not have. Use its own tokenizer.", name=self.name)
            )
        if spans is None:
            tokens = label_ids(self.tokenizer, ids)
        else:
            pieces = map(Piece, ids, encoding.tokens(), spans, encoding.sequence_ids())
            tokens = label_pieces(self.tokenizer, list(pieces), texts)
            if pair_start is not None:
                in_pair = (position for position, (_, end) in enumerate(spans) if end > pair_start)
                tokens = replace(tokens, boundary=next(in_pair, None))
        if self.network.config.model_type == "siglip_text_model":
            return self._filled(tokens), spans and [*spans, *[(0, 0)] * (self.max_tokens - len(spans))]
        return Encoded({name: torch.tensor([values]) for name, values in encoding.items()}, tokens), spans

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
        size = min(tokenizer.vocab_size, self.network.get_input_embeddings().weight.shape[0])
        ordinary = np.setdiff1d(np.arange(size), [*tokenizer.all_special_ids, *tokenizer.added_tokens_decoder])
        example = self.tokenize("A")[0].tokens
        first_word = example.special.index(False)
        before = list(example.ids[:first_word]) or ([] if tokenizer.bos_token_id is None else [tokenizer.bos_token_id])
        after = [token for token, special in zip(example.ids, example.special, strict=True) if special][first_word:]
        after = list(dict.fromkeys(after))  # SigLIP's padding only once
        length = min(length, len(ordinary), (self.max_tokens - len(before) - len(after)) // 2)
        texts = [before + 2 * random.choice(ordinary, length, replace=False).tolist() + after for _ in range(count)]
        return [Encoded({"input_ids": torch.tensor([ids])}, label_ids(tokenizer, ids)) for ids in texts]

    def _texts(self, text: str, pair: str | None, chat: bool) -> tuple[list[str], int | None]:
        """The one or two strings for the tokenizer and, if a pair was joined into one, the character it starts at."""
        text = self._checked(text)
        if not (pair and pair.strip()):
            return [self._as_chat(text) if chat else text], None
        pair = self._checked(pair)
        if self.takes_pairs and not chat:
            return [text, pair], None
        joined = text + pair if text[-1].isspace() or pair[0].isspace() else f"{text} {pair}"
        whole, said = self._as_chat(joined) if chat else joined, joined.strip()  # a template may trim the message
        return [whole], whole.rindex(said) + len(said) - len(pair.strip()) if said in whole else None

    def _checked(self, text: Any) -> str:
        if not isinstance(text, str):
            raise InputError(
                phrase("{name} reads text, not {type}. Pass one string.", name=self.name, type=type(text).__name__)
            )
        if not text.strip():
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

    def _as_chat(self, text: str) -> str:
        if not self.has_chat_template:
            raise InputError(phrase("{name} has no chat template. Switch chat off, or choose SmolLM2.", name=self.name))
        message = {"role": "user", "content": text}
        return self.tokenizer.apply_chat_template([message], tokenize=False, add_generation_prompt=True)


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
