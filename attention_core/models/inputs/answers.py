"""An answer's tokens. They depend on what comes before, so an answer is tokenised after its prompt, never alone.

Alone, a tokenizer in Llama 2's style would turn "." into "▁.", which the model does not expect after a word.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch

from attention_core.errors import InputError
from attention_core.models.hooks.passes import Tensors
from attention_core.models.inputs.base import Encoded
from attention_core.phrases import phrase
from attention_core.text.labels import label_ids, spell
from attention_core.text.typed_answers import ENDING, is_ending, runs_on, with_real_spaces


@dataclass(frozen=True)
class Vocabulary:
    """It may be kept without keeping the network."""

    tokenizer: Any
    ids_of: Callable[[str], list[int]]  # with no special token added
    size: int

    def joined(self, prompt: Encoded, answer: str) -> list[int]:
        """The ids of the prompt followed by the answer.

        The prompt's last tokens can change: "a cup of " and "tea" end in "␣tea", with no token for the space alone.
        """
        ids = list(prompt.tokens.ids)
        before = prompt.text or self.tokenizer.decode(ids, clean_up_tokenization_spaces=False)
        taken_back, own = self._after(before, answer, may_take_back=bool(prompt.text))
        kept = len(ids) - len(taken_back)
        if kept < 1 or ids[kept:] != taken_back:  # something must be left to predict from
            return ids + self._after(before, answer, may_take_back=False)[1]
        return ids[:kept] + own

    def in_blank(self, prompt: Encoded, answer: str) -> list[int]:
        """The ids that would stand in place of the mask token, which swallows the space before it."""
        before = prompt.text.partition(self.tokenizer.mask_token)[0]
        answer = with_real_spaces(answer)
        if before != before.rstrip(" ") and not is_ending(answer) and not answer.startswith(" "):
            answer = f" {answer}"
        return self._after(before.rstrip(" "), answer, may_take_back=False)[1]

    def written(self, ids: Sequence[int], keeps_special: bool = True) -> str:
        """The text of tokens that follow others. Decoded alone, they could lose their leading space."""
        lead = self.ids_of("a")
        options = {"skip_special_tokens": not keeps_special, "clean_up_tokenization_spaces": False}
        return self.tokenizer.decode([*lead, *ids], **options)[len(self.tokenizer.decode(lead, **options)) :]

    def _after(self, before: str, typed: str, may_take_back: bool) -> tuple[list[int], list[int]]:
        """The last ids of `before` that the answer merges with, and the ids that follow the rest."""
        answer = with_real_spaces(typed)
        if is_ending(answer):
            return [], self._checked(typed, self._as_ending(answer))
        answer = self._with_its_space(before, answer)
        own, whole = self.ids_of(before), self.ids_of(before + answer)
        same = shared_start(own, whole)
        if same < len(own) and not may_take_back:
            return [], self._checked(typed, self._on_a_new_line(answer))
        return own[same:], self._checked(typed, whole[same:])

    def _with_its_space(self, before: str, answer: str) -> str:
        """After "gave it to", "Mary" hardly means "toMary"."""
        if not runs_on(before, answer):
            return answer
        word = re.split(r"\W", answer)[0]
        bare, spaced = self.ids_of(word), self.ids_of(f" {word}")
        if bare == spaced or spell(self.tokenizer, bare[0]).startswith("␣"):
            return f" {answer}"  # such a tokenizer starts every text as a word
        if len(spaced) > 1:
            return answer
        raise InputError(
            phrase(
                "“{target}” with no space before it is {tokens}, but as a word it is {word}. "
                "Type a space first, or ##{target} if you mean the end of a word.",
                target=answer[:80],
                tokens=" | ".join(spell(self.tokenizer, token) for token in bare),
                word=spell(self.tokenizer, spaced[0]),
            )
        )

    def _as_ending(self, answer: str) -> list[int]:
        first, space, rest = answer.partition(" ")
        piece = self.tokenizer.convert_tokens_to_ids(first)  # WordPiece spells its endings in the same way
        if piece not in (None, self.tokenizer.unk_token_id):
            return [piece, *self.ids_of(space + rest)]
        return self._on_a_new_line(answer.removeprefix(ENDING))

    def _on_a_new_line(self, answer: str) -> list[int]:
        """Where it merges with nothing, and gets no space put before it."""
        line_break, whole = self.ids_of("\n"), self.ids_of(f"\n{answer}")
        return whole[len(line_break) :] if whole[: len(line_break)] == line_break else self.ids_of(answer)

    def _checked(self, typed: str, ids: list[int]) -> list[int]:
        unknown = self.tokenizer.unk_token_id
        if not ids or (unknown in ids and self.tokenizer.unk_token not in typed):
            raise InputError(
                phrase("“{target}” is not in the model's vocabulary. Choose a more common word.", target=typed[:80])
            )
        return ids


def shared_start(*sequences: Sequence[int]) -> int:
    """How many ids they all begin with."""
    columns = list(zip(*sequences, strict=False))
    return next((index for index, column in enumerate(columns) if len(set(column)) > 1), len(columns))


def continued(tokenizer: Any, prompt: Encoded, ids: Sequence[int], length: int | None = None) -> Encoded:
    """The first `length` of `ids`, which begin as the prompt does. The prompt's tokens keep their labels."""
    length = len(ids) if length is None else length
    kept = min(shared_start(prompt.tokens.ids, ids), length)
    if kept == length == len(prompt.tokens):
        return prompt
    tokens = prompt.tokens.first(kept)
    if length > kept:  # labelled before the cut, which may fall inside a character
        tokens = tokens.followed_by(label_ids(tokenizer, ids[kept:]).first(length - kept))
    tensors = spliced(prompt.tensors, kept, len(prompt.tokens), ids[kept:length])
    return replace(prompt, tensors=tensors, tokens=tokens, text="")


def spliced(tensors: Tensors, start: int, stop: int, ids: Sequence[int]) -> Tensors:
    """One text with `ids` in place of the positions `start:stop`. They join their neighbour's segment."""
    neighbour = min(start, tensors["input_ids"].shape[1] - 1)
    middles = {name: tensor[:, [neighbour] * len(ids)] for name, tensor in tensors.items()}
    middles["input_ids"] = torch.tensor([list(ids)], dtype=torch.long)
    return {name: torch.cat([each[:, :start], middles[name], each[:, stop:]], dim=1) for name, each in tensors.items()}
