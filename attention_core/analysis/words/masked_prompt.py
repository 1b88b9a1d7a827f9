"""An answer's score as the prompt's tokens are masked, wholly or in part."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from attention_core.analysis.scoring.answers import Named
from attention_core.analysis.scoring.cases import case_of
from attention_core.analysis.scoring.scores import Measure
from attention_core.arrays import Floats, Ints
from attention_core.errors import InputError
from attention_core.jobs import TOKENS_AT_ONCE
from attention_core.phrases import phrase

if TYPE_CHECKING:
    import pandas as pd
    from torch import Tensor

    from attention_core.models.model import Model

_ROWS_OF_LOGITS = 96  # in one pass


class MaskedPrompt:
    """A presence of 1 is the token itself, and 0 a blank. It holds no part of the model."""

    def __init__(
        self, model: Model, prompt: Any, target: Named, versus: Named, score: Measure | None, position: int | None
    ) -> None:
        from attention_core.models.hooks.gradients.token_masking import TokenMasking
        from attention_core.models.hooks.logits import read_logits

        card = model.card
        if card.modality not in ("text", "image"):
            raise InputError(
                phrase(
                    "Word effects needs a model that reads text or pictures. Choose one in place of {model}.",
                    model=card.name,
                )
            )
        case = case_of(model, prompt, target, versus, score=score, position=position)
        first = case.terms[0]
        logits = read_logits(model.network, first.tensors, first.place)
        case = case.answered(model, logits[0])
        if card.classes and card.readout == "softmax" and not (case.versus or score):
            # A confident classifier's log-probability hardly moves, so it is scored against the runner-up.
            rivals = (each for each in logits[0, 0].argsort(descending=True)[:2].tolist() if each != case.answer.id)
            case = replace(case, versus=next(map(case.find(model), rivals), None))
        case.require_two_answers()
        is_movable = ~np.array(case.encoded.tokens.special)
        is_movable[case.place.position] &= card.task != "fill_mask"
        if not is_movable.any():
            raise InputError(phrase("The text has no word to explain the prediction with. Type some."))
        self.case, self.movable, self.length = case, np.flatnonzero(is_movable), len(is_movable)
        self.longest_pass = self.length + max(len(term.place.added) for term in case.terms)
        self.positions_read = max(term.place.count for term in case.terms)
        self.rows_at_once = max(1, min(TOKENS_AT_ONCE // self.longest_pass, _ROWS_OF_LOGITS // self.positions_read))
        self._readout, mask_id = card.readout, model.text.tokenizer.mask_token_id if card.modality == "text" else None
        self._passes = [
            (
                term.score,
                TokenMasking(model.network, term.tensors, term.place, mask_id, case.encoded.picture, card.causal),
            )
            for term in case.terms
        ]
        others = (read_logits(model.network, term.tensors, term.place) for term in case.terms[1:])
        scores, self.choices = self._read([logits, *others])
        self.before = float(scores[0])

    @property
    def tokens_a_row(self) -> int:
        return self.longest_pass * len(self._passes)

    def without(self, masked: Sequence[Sequence[int]]) -> Floats:
        """A row of presences for each list of positions."""
        presence = np.ones((len(masked), self.length), np.float32)
        for row, positions in zip(presence, masked, strict=True):
            row[list(positions)] = 0
        return presence

    def outcomes(self, model: Model, presence: Floats) -> tuple[Floats, Ints]:
        """The scores (rows,), and what the model would choose at each token of the answer (rows, tokens)."""
        return self._read([masking.logits(model.network, presence) for _, masking in self._passes])

    def _read(self, logits_of_passes: Sequence[Tensor]) -> tuple[Floats, Ints]:
        scores, choices = [], []
        for (score, _), logits in zip(self._passes, logits_of_passes, strict=True):
            scores.append(score(logits).cpu().numpy())
            own = logits[:, : len(score.target)]
            chosen = own[..., self.case.answer.id] > 0 if self._readout == "sigmoid" else own.argmax(-1)
            choices.append(chosen.cpu().numpy())
        return np.sum(scores, axis=0), np.hstack(choices)

    def slopes(self, model: Model, presence: Floats) -> tuple[Floats, Floats]:
        """The scores (rows,), and how fast each rises with each token's presence (rows, tokens)."""
        scores, slopes = zip(
            *(each.slopes(model.network, presence, score) for score, each in self._passes), strict=True
        )
        return np.sum(scores, axis=0), np.sum(slopes, axis=0)

    def table(self, effects: Floats, **more: float) -> pd.DataFrame:
        import pandas as pd

        tokens = self.case.encoded.tokens
        words = np.repeat(np.arange(len(tokens.words)), [len(each) for each in tokens.word_positions])
        columns = {"label": tokens.labels, "effect": effects.astype(float), "word": words, "special": tokens.special}
        table = pd.DataFrame({"position": range(len(tokens)), **columns})
        table.attrs.update(self.case.about() | {"score": self.before} | more)
        return table
