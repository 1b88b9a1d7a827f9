"""`predict` for one text or for a set of prompts, with patches from other texts."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, overload

from attention_core.analysis import predictions
from attention_core.analysis.cases import Cases, cases_of, either, matching
from attention_core.analysis.lens import checked_position
from attention_core.analysis.predictions import Prediction, find_answer
from attention_core.errors import InputError
from attention_core.jobs import Job
from attention_core.models.hooks.interventions import Change, Intervention, Patch, RecordedPatch, check
from attention_core.phrases import phrase

if TYPE_CHECKING:
    import pandas as pd

    from attention_core.models.hooks.passes import Tensors
    from attention_core.models.model import Model


class PredictionsJob(Job["pd.DataFrame"]):
    def __init__(self, cases: Cases, interventions: Sequence[Intervention] = (), max_tokens: int | None = None) -> None:
        super().__init__(len(cases))
        self.cases, self._interventions, self._max_tokens = cases, interventions, max_tokens
        self._groups = cases.groups()[::-1]
        self._rows: dict[int, dict[str, Any]] = {}

    def _step(self, model: Model) -> int:
        from attention_core.models.hooks.intervening import logits_at, probe_for

        group = self._groups[-1]
        batch, first = self.cases.batch(group), self.cases.all[group[0]]
        changes = _recorded(model, self._interventions, first.text, batch.donors, self._max_tokens, first.pair)
        check(changes, model.card, batch.length)
        logits = logits_at(model.network, batch.tensors, batch.position, probe_for(changes, model.card))
        contrasts = None
        if batch.donors is not None:
            contrasts = logits_at(model.network, batch.donors, batch.position, probe_for((), model.card))
        for row, index in enumerate(group):
            case = self.cases.all[index].answered(model, logits[row])
            score, top = case.score(model.card), find_answer(model, int(logits[row].argmax()))
            found = {"text": case.text, "top": top.label, "target": case.answer.label}
            found |= {"versus": case.versus.label} if case.versus else {}
            scores = {"score": float(score(logits[row]))}
            scores |= {} if contrasts is None else {"contrast": float(score(contrasts[row]))}
            self._rows[index] = found | scores
        return len(self._groups.pop())

    def _result(self) -> pd.DataFrame:
        import pandas as pd

        done = sorted(self._rows)
        return pd.DataFrame([self._rows[index] for index in done], index=[self.cases.all[index].row for index in done])


@overload
def predict(
    model: Model,
    text: str,
    interventions: Sequence[Intervention] = (),
    *,
    pair: str | None = None,
    position: int | None = None,
    max_tokens: int | None = None,
) -> Prediction: ...
@overload
def predict(
    model: Model,
    text: Any = None,
    interventions: Sequence[Intervention] = (),
    *,
    given: Any = None,
    pair: str | None = None,
    position: int | None = None,
    max_tokens: int | None = None,
) -> Any: ...
def predict(
    model: Model,
    text: Any = None,
    interventions: Sequence[Intervention] = (),
    *,
    given: Any = None,
    pair: str | None = None,
    position: int | None = None,
    max_tokens: int | None = None,
) -> Prediction | pd.DataFrame:
    """Whatever the model was trained for: the next token, a mask's filler, classes, a score, tags or an answer span.

    `text` is a picture for a vision model. `pair` is a second sentence, or the passage that holds a question's answer.
    `position` chooses the token of a tagger whose classes are in `top`.

    A set of prompts gives a row for each: text, top, target, versus, score, and `contrast`, which is the score
    on its `patch_from` text with no intervention.
    """
    given = either(text, given)
    if isinstance(given, str) or model.card.modality not in ("text", "protein"):
        changes = _recorded(model, interventions, given, None, max_tokens, pair)
        return predictions.predict(model, given, changes, pair=pair, position=position, max_tokens=max_tokens)
    if pair is not None or position is not None:
        raise InputError(phrase("A second sentence or a position goes with one text, not with a set of prompts."))
    cases = cases_of(model, given, max_tokens=max_tokens)
    return cases.noted(PredictionsJob(cases, interventions, max_tokens).finish(model))


def _recorded(
    model: Model,
    interventions: Sequence[Intervention],
    text: Any,
    donors: Tensors | None,
    max_tokens: int | None,
    pair: str | None = None,
) -> list[Intervention]:
    """The interventions, with each patch's other text run. `donors` stand in where a patch names none."""
    from attention_core.models.hooks.patching import keep_site

    def record(patch: Patch) -> RecordedPatch:
        model.card.require_qkv()
        site, encoded = Change(patch.site).site, predictions.question(model, text, max_tokens, pair)[0]
        tensors = (
            donors if patch.patch_from is None else matching(model, encoded, patch.patch_from, max_tokens, pair).tensors
        )
        if tensors is None:
            raise InputError(phrase("A patch takes its values from another text. Give it one as patch_from."))
        position = None if patch.position is None else checked_position(patch.position, len(encoded.tokens))
        kept = keep_site(model.network, tensors, site, model.card.shape()[0])
        return RecordedPatch(patch.heads, patch.patch_from, site, position, kept)

    return [record(each) if type(each) is Patch else each for each in interventions]
