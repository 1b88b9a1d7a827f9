"""Encoder-decoders: a source text, and a target that is typed or written by the model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import torch
from torch import Tensor

from attention_core.errors import InputError
from attention_core.models.card import Card
from attention_core.models.hooks.passes import forward, write_greedily
from attention_core.models.inputs.base import Encoded, Request, cut_short_note
from attention_core.models.inputs.text import TextReader
from attention_core.phrases import phrase
from attention_core.settings import settings
from attention_core.text.labels import label_ids

_MAX_WRITTEN = 512  # as long as T5's and Marian's longest source; it also ends a model that repeats itself


class TranslationReader(TextReader):
    options = frozenset({"pair", "start_token", "target", "max_tokens"})

    def trial_inputs(self) -> Mapping[str, Tensor]:
        return {**super().trial_inputs(), "decoder_input_ids": torch.tensor([self._decoder_ids("Two words")])}

    def read(self, request: Request, card: Card) -> Encoded:
        source, _ = self.tokenize(request.prompt)
        if request.target and request.target.strip():
            return self._with_target(source, self._decoder_ids(request.target))
        if type(self.network).__name__.endswith("ForSequenceClassification"):
            return self._classified(source)
        if not self.network.can_generate():
            raise InputError(phrase("{name} cannot write a translation itself. Type one under Target.", name=self.name))
        limit = min(max(_MAX_WRITTEN, settings().max_generated), self.max_tokens - 1)
        sequence = write_greedily(self.network, source.tensors, limit)
        ids = sequence[:-1]  # the last token is predicted, and never read
        return replace(
            self._with_target(source, ids),
            written=self.tokenizer.decode(sequence, skip_special_tokens=True).strip(),
            # The length tells, and the last token does not: BART and Marian force an end token at the limit.
            notes=(cut_short_note(limit),) if len(ids) >= limit else (),
        )

    def _classified(self, source: Encoded) -> Encoded:
        """A classifier such as BART-MNLI writes nothing: its decoder reads the source again, shifted right."""
        config = self.network.config
        encoded = self._with_target(source, [config.decoder_start_token_id, *source.tokens.ids[:-1]])
        with torch.inference_mode():
            best = int(forward(self.network, encoded.tensors, with_head=True).logits[0].argmax())
        note = phrase(
            "The decoder reads the same text, and its likeliest class is {label}.", label=config.id2label[best]
        )
        return replace(encoded, notes=(note,) if config.num_labels > 1 else ())

    def _with_target(self, source: Encoded, ids: Sequence[int]) -> Encoded:
        tensors = {**source.tensors, "decoder_input_ids": torch.tensor([ids])}
        return Encoded(tensors, source.tokens, label_ids(self.tokenizer, ids))

    def _decoder_ids(self, target: str) -> Sequence[int]:
        """The decoder reads the target shifted right, so that each position predicts the next token."""
        with self._lock:
            ids = self.tokenizer(text_target=self.checked(target), verbose=False)["input_ids"]
        if len(ids) > self.max_tokens:
            raise InputError(
                phrase(
                    "The target has {count:,} tokens and {name} takes at most {limit:,}. Shorten it, or use its first "
                    "{limit:,} tokens.",
                    count=len(ids),
                    name=self.name,
                    limit=self.max_tokens,
                )
            )
        if hasattr(self.network, "prepare_decoder_input_ids_from_labels"):
            return self.network.prepare_decoder_input_ids_from_labels(labels=torch.tensor([ids]))[0].tolist()
        start = getattr(self.network.config, "decoder_start_token_id", None)
        return [self.tokenizer.pad_token_id if start is None else start, *ids[:-1]]
