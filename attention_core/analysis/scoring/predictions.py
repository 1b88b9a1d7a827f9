"""What a model predicts, and what it gives an answer, with or without changes to its attention."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from attention_core.analysis.public import public
from attention_core.analysis.scoring.answers import Answer, Finder, Named, checked_number, label_of
from attention_core.analysis.scoring.case_sets import CaseSet, Given, cases_of
from attention_core.analysis.scoring.cases import Case, case_of
from attention_core.analysis.scoring.long_texts import Changes, evicts, for_long_texts, others, score_over_a_cache
from attention_core.analysis.scoring.scores import Measure
from attention_core.arrays import Floats
from attention_core.errors import InputError
from attention_core.jobs import Job
from attention_core.models.card import Readout
from attention_core.models.hooks.changing.interventions import Intervention
from attention_core.models.prompt import as_prompt, as_text, is_one_prompt
from attention_core.phrases import phrase

if TYPE_CHECKING:
    import pandas as pd

    from attention_core.models.model import Model

_TOP = 10


@dataclass(frozen=True)
class Tag:
    """A tagger's class for one token."""

    position: int
    token: str
    label: str
    probability: float


@dataclass(frozen=True, eq=False)
class Prediction:
    position: int  # the token that the prediction is read from
    logits: Floats
    top: tuple[Answer, ...]  # the likeliest first
    readout: Readout = "softmax"
    tags: tuple[Tag, ...] = ()  # from a tagger, for every token of the text
    span: range | None = None  # the tokens of the likeliest answer to a question
    find: Finder | None = field(default=None, repr=False)

    @property
    def log_probabilities(self) -> Floats:
        if self.readout == "raw":
            raise InputError(phrase("This model gives a score, which is not a probability. Read `score` or `logits`."))
        return log_softmax(self.logits) if self.readout == "softmax" else -np.logaddexp(0, -self.logits.astype(float))

    @property
    def score(self) -> float:
        """The highest logit: the result of a reranker or a regressor."""
        return float(self.logits[self.top[0].id])

    def probability(self, answer: Answer | str | int) -> float:
        """Of one of `top`, or of any answer by its name or number."""
        if isinstance(answer, str):
            if self.find is None:
                raise InputError(phrase("This prediction has lost its vocabulary. Give the answer's number."))
            answer = self.find(answer)
        index = answer.id if isinstance(answer, Answer) else checked_number(answer, len(self.logits))
        return float(np.exp(self.log_probabilities[index]))

    def value(self, answer: Answer) -> float:
        """The number to show beside an answer: its probability, or its score where there are none."""
        return float(self.logits[answer.id]) if self.readout == "raw" else self.probability(answer)

    def without_vocabulary(self) -> Prediction:
        """For keeping after the model has gone: a tokenizer takes tens of megabytes."""
        return replace(self, find=None)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self.without_vocabulary())

    def __repr__(self) -> str:
        return f"<Prediction {', '.join(f'{each.label} {self.value(each):.3f}' for each in self.top[:5])}>"


@public
def predict(
    model: Model,
    prompt: Any = None,
    interventions: Sequence[Intervention] = (),
    *,
    pair: str | None = None,
    position: int | None = None,
    score: Measure | None = None,
    max_tokens: int | None = None,
) -> Any:
    """Whatever the model was trained for: the next token, a mask's filler, classes, a score, tags or an answer span.

    The prompt is a picture for a vision model. `pair` is a second sentence, or the passage that holds a question's
    answer. `position` chooses the token of a tagger whose classes are in `top`.

    A set of prompts gives a row for each: text, top, target, versus, score, and `contrast`, which is the score
    on its `patch_from` text with no intervention.
    """
    if _is_one(model, prompt):
        case = case_of(model, as_prompt(prompt, pair, max_tokens), score=score, position=position)
        return prediction_of(model, case, interventions)
    if pair is not None or position is not None:
        raise InputError(phrase("A second sentence or a position goes with one text, not with a set of prompts."))
    return ScoresJob(cases_of(model, prompt, score=score, max_tokens=max_tokens), interventions)


@public
def score(
    model: Model,
    prompt: Given,
    target: Named = None,
    versus: Named = None,
    interventions: Changes = (),
    *,
    score: Measure | None = None,
    position: int | None = None,
) -> float:
    """The sum of the log-probabilities of the answer's tokens, each read with the earlier ones given.

    With `versus` it is the difference of two such sums. With no `target` it is the unchanged model's own answer.
    """
    from attention_core.models.hooks.logits import read_logits

    if not _is_one(model, prompt):
        raise InputError(phrase("This takes one prompt. `predict` gives the score of each prompt of a set."))
    if evicts(interventions):
        model = for_long_texts(model, prompt)
        return score_over_a_cache(model, case_of(model, prompt, target, versus, score=score), interventions)
    case = case_of(model, prompt, target, versus, score=score, position=position).answered(model)
    case.require_two_answers()
    cases, total = CaseSet(model.card, [case]), 0.0
    for each, term in enumerate(case.terms):
        probe = cases.probe(model, [each], others(interventions))
        total += float(term.score(read_logits(model.network, term.tensors, term.place, probe)[0]))
    return total


@public
def answer_probabilities(
    model: Model, prompt: Any, target: Named = None, interventions: Sequence[Intervention] = ()
) -> pd.DataFrame:
    """A row for each token of the answer: label, probability, and `top`, which is the likeliest token there."""
    import pandas as pd

    from attention_core.models.hooks.logits import read_logits

    case = case_of(model, prompt, target, score="log_probability").answered(model)
    cases, rows = CaseSet(model.card, [case]), []
    for each, term in enumerate(case.terms):
        logits = read_logits(model.network, term.tensors, term.place, cases.probe(model, [each], interventions))[0]
        for token, own in zip(term.score.target, logits, strict=True):
            rows.append((label_of(model, token), float(own.softmax(-1)[token]), label_of(model, int(own.argmax()))))
    return pd.DataFrame(rows, columns=["label", "probability", "top"])


def prediction_of(model: Model, case: Case, interventions: Sequence[Intervention] = ()) -> Prediction:
    """Of the answer's first token."""
    from attention_core.models.hooks.logits import Place, read_logits

    card, tokens, place, find = model.card, case.encoded.tokens, case.place, case.find(model)
    probe = CaseSet(card, [replace(case, target=None, versus=None)]).probe(model, [0], interventions)
    is_tagger, tags = card.task == "tag_tokens", []
    every = read_logits(model.network, case.encoded.tensors, Place(0, len(tokens)) if is_tagger else place, probe)[0]
    for at, chances in enumerate(every.softmax(-1).cpu().numpy() if is_tagger else ()):
        if not tokens.special[at]:
            tags.append(Tag(at, tokens.labels[at], card.classes[chances.argmax()], float(chances.max())))
    logits = every[place.position if is_tagger else 0].cpu().numpy()
    top = tuple(find(int(index)) for index in np.argsort(-logits)[:_TOP])
    if not place.spans:
        return Prediction(place.position, logits, top, card.readout, tuple(tags), find=find)
    first, last = place.spans[top[0].id]
    return Prediction(first, logits, top, span=range(first, last + 1), find=find)


class ScoresJob(Job["pd.DataFrame"]):
    def __init__(self, cases: CaseSet, interventions: Sequence[Intervention]) -> None:
        super().__init__(len(cases.passes))
        self._cases, self._interventions, self._groups = cases, interventions, cases.groups()[::-1]
        self._scores = np.full((self.total, 2), np.nan)  # on the prompt, and on its contrast
        self._tops: dict[int, str] = {}
        self.tokens = 2 * cases.tokens

    def _step(self, model: Model) -> int:
        from attention_core.models.hooks.logits import read_logits

        cases, group = self._cases, self._groups[-1]
        batch = cases.batch(group)
        logits = read_logits(model.network, batch.tensors, batch.place, cases.probe(model, group, self._interventions))
        cases.take_own_answers(model, group, logits)
        self._scores[group, 0] = cases.scores(group, logits).cpu().numpy()
        if batch.donors is not None:
            contrasts = read_logits(model.network, batch.donors, batch.place)
            self._scores[group, 1] = cases.scores(group, contrasts).cpu().numpy()
        for (index, which), term, own in zip(
            map(cases.passes.__getitem__, group), cases.terms(group), logits, strict=True
        ):
            if which == 0:  # the likeliest token at each of the target's positions
                self._tops[index] = label_of(model, *own[: len(term.score.target)].argmax(-1).tolist())
        return len(self._groups.pop())

    def _result(self) -> pd.DataFrame:
        import pandas as pd

        cases, rows = self._cases, {}
        for index, (own, contrast) in enumerate(cases.summed(self._scores).tolist()):
            if not np.isnan(own):
                case = cases.cases[index]
                row: dict[str, Any] = {
                    "text": as_text(case.prompt),
                    "top": self._tops[index],
                    "target": case.answer.label,
                }
                row |= {"versus": case.versus.label} if case.versus else {}
                rows[cases.rows[index]] = row | {"score": own} | ({"contrast": contrast} if case.donor else {})
        return cases.noted(pd.DataFrame(list(rows.values()), index=list(rows)))


def log_softmax(logits: Floats) -> Floats:
    shifted = logits.astype(np.float64) - logits.max(axis=-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))


def _is_one(model: Model, prompt: Any) -> bool:
    return model.card.modality not in ("text", "protein") or is_one_prompt(prompt)
