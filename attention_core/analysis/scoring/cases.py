"""The one prepared prompt: its tokens, its answer's tokens, and the passes that score that answer."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import TYPE_CHECKING, Any

from attention_core.analysis.scoring.answers import (
    Answer,
    Finder,
    Named,
    Names,
    NextTokens,
    Stretch,
    answer_of,
    in_a_row,
)
from attention_core.analysis.scoring.places import about_a_passage, answer_position, require_answers
from attention_core.analysis.scoring.scores import Measure, Score, checked_measure
from attention_core.errors import InputError
from attention_core.jobs import has_memory_for
from attention_core.lazy import cached_property
from attention_core.models.prompt import Prompt, as_prompt, is_messages, token_ids
from attention_core.phrases import phrase

if TYPE_CHECKING:
    from torch import Tensor

    from attention_core.models.hooks.logits import Place
    from attention_core.models.hooks.passes import Tensors
    from attention_core.models.inputs.base import Encoded
    from attention_core.models.model import Model


@dataclass(frozen=True, eq=False)
class Term:
    """One pass, and what it adds to the score."""

    tensors: Tensors  # the prompt, with as much of an answer as the pass is given
    donor: Tensors | None  # the other prompt, with the same
    place: Place
    score: Score


@dataclass(frozen=True, eq=False)
class Case:
    """It holds no part of the model."""

    prompt: Prompt
    encoded: Encoded  # all that comes before the answer
    place: Place  # where the answer's first token is read
    measure: Measure
    target: Answer | None = None  # None until the model has given its own answer
    versus: Answer | None = None
    donor: Encoded | None = None  # the prompt that patches come from
    blank_id: int | None = None  # the mask token, if the answer fills a blank
    finder: Finder | None = None  # of classes and spans; a tokenizer is too large to keep

    @property
    def answer(self) -> Answer:
        """The target of a case that has one."""
        assert self.target is not None
        return self.target

    @cached_property
    def terms(self) -> list[Term]:
        """Each token of an answer is read with the earlier ones given."""
        target, versus = (each.ids if each else () for each in (self.target, self.versus))
        if max(len(target), len(versus)) <= 1:
            # At one position, a difference of log-probabilities is that of the logits, which needs no softmax.
            return [self._term([], Score("logit" if versus else self.measure, target, versus))]
        sides = [Score(self.measure, target), Score(self.measure, (), versus)]
        if self.blank_id is not None:
            return [self._in_blank(side, at) for side in sides for at in range(len([*side.target, *side.versus]))]
        shorter, longer = sorted((target[:-1], versus[:-1]), key=len)
        if longer[: len(shorter)] == shorter:  # so one pass serves both
            return [self._term(longer, Score(self.measure, target, versus))]
        return [self._term(target[:-1], sides[0]), self._term(versus[:-1], sides[1])]

    def find(self, model: Model) -> Finder:
        return self.finder or NextTokens(model.text.vocabulary, self.encoded, self.blank_id is not None)

    def answered(self, model: Model, logits: Tensor | None = None) -> Case:
        """With the model's own answer as its target, if it had none. `logits` are (positions, answers)."""
        from attention_core.models.hooks.logits import read_logits

        if self.target:
            return self
        logits = read_logits(model.network, self.encoded.tensors, self.place)[0] if logits is None else logits
        return replace(self, target=self.find(model)(int(logits[0].argmax())))

    def require_two_answers(self) -> None:
        if self.target and self.target == self.versus:
            raise InputError(
                phrase(
                    "Both answers are {label}, so their difference is always 0. Change one.", label=self.target.label
                )
            )

    def about(self) -> dict[str, Any]:
        """For the `.attrs` of a result: what was scored, and where."""
        labels = {name: each and each.label for name, each in (("target", self.target), ("versus", self.versus))}
        return labels | {"measure": self.measure, "position": self.place.position, "target_ids": self.answer.ids}

    def _term(self, given: Sequence[int], score: Score) -> Term:
        end = len(self.encoded.tokens)
        place = replace(self.place, count=len(given) + 1, added=range(end, end + len(given)))
        return self._spliced(end, end, given, place, score)

    def _in_blank(self, side: Score, at: int) -> Term:
        """The blank grows to the answer's length, and is filled from the left (Kauf and Ivanova 2023)."""
        assert self.blank_id is not None
        ids, blank = [*side.target, *side.versus], self.place.position
        place = replace(self.place, position=blank + at, added=range(blank + 1, blank + len(ids)))
        score = Score(side.measure, side.target[at : at + 1], side.versus[at : at + 1])
        return self._spliced(blank, blank + 1, ids[:at] + [self.blank_id] * (len(ids) - at), place, score)

    def _spliced(self, start: int, stop: int, ids: Sequence[int], place: Place, score: Score) -> Term:
        from attention_core.models.inputs.answers import spliced

        def with_answer(prompt: Encoded) -> Tensors:
            return spliced(prompt.tensors, start, stop, ids) if ids else prompt.tensors

        return Term(with_answer(self.encoded), with_answer(self.donor) if self.donor else None, place, score)


def case_of(
    model: Model,
    prompt: Any,
    target: Named = None,
    versus: Named = None,
    patch_from: Any = None,
    *,
    score: Measure | None = None,
    position: int | None = None,
) -> Case:
    """`position` chooses the token of a tagger."""
    from attention_core.models.hooks.logits import Place

    card, prompt = model.card, as_prompt(prompt)
    require_answers(card)
    measure = checked_measure(card, score)
    finder: Finder | None = Names(card.classes) if card.classes else None
    if card.task == "answer_span" and position is None:
        encoded, place, finder = about_a_passage(model, prompt)
    else:
        encoded = model.encode(prompt)
        place = Place(answer_position(model, encoded, position))
    case = Case(prompt, encoded, place, measure, finder=finder)
    if finder:
        first, second = (None if each is None else finder(_one_name(each)) for each in (target, versus))
        case = replace(case, target=first, versus=second)
    else:
        case = (_with_blank_filled if card.task == "fill_mask" else _with_continuations)(model, case, target, versus)
        _require_room(model, case)
    if case.versus and case.versus.later:  # the passes depend on the target's length
        case = case.answered(model)
    case.require_two_answers()
    return case if patch_from is None else with_donor(model, case, patch_from)


def with_donor(model: Model, case: Case, patch_from: Any) -> Case:
    """A bare text is put as the prompt is: with its second sentence and start token, or as its last message."""
    from attention_core.models.inputs.answers import continued, shared_start

    prompt, own = case.prompt, model.encode(case.prompt)
    if isinstance(patch_from, str) and is_messages(prompt.source):
        patch_from = [*prompt.source[:-1], {**prompt.source[-1], "content": patch_from}]
    other = patch_from if isinstance(patch_from, Prompt) else replace(prompt, source=patch_from)
    donor = model.encode(other)
    if len(donor.tokens) != len(own.tokens):
        raise InputError(
            phrase(
                "Patching swaps position for position, but the text has {count} tokens ({tokens}) "
                "and the other has {other_count} ({other_tokens}). Reword one until they match.",
                count=len(own.tokens),
                tokens=in_a_row(own.tokens.labels),
                other_count=len(donor.tokens),
                other_tokens=in_a_row(donor.tokens.labels),
            )
        )
    kept = shared_start(own.tokens.ids, case.encoded.tokens.ids)  # the rest is the opening of the answer
    ids = [*donor.tokens.ids[:kept], *case.encoded.tokens.ids[kept:]]
    return replace(case, donor=continued(model.text.tokenizer, donor, ids))


def _with_continuations(model: Model, case: Case, target: Named, versus: Named) -> Case:
    from attention_core.models.inputs.answers import continued, shared_start

    prompt, tokenizer = case.encoded, model.text.tokenizer

    def joined(before: Encoded, answer: Any) -> list[int]:
        if isinstance(answer, str):
            return model.text.vocabulary.joined(before, model.text.checked(answer, may_be_blank=True))
        return [*before.tokens.ids, *_ids_in(model, answer)]

    if isinstance(target, Stretch):
        whole = joined(prompt, target.answer)
        start = shared_start(prompt.tokens.ids, whole)
        chosen = target.within(len(whole) - start)
        prompt = continued(tokenizer, prompt, whole, start + chosen.start)
        target = whole[start + chosen.start : start + chosen.stop]
    sequences = [None if each is None else joined(prompt, each) for each in (target, versus)]
    # Both answers are read after the same tokens, even if only one of them merges with the prompt's last.
    start = min(shared_start(prompt.tokens.ids, each or prompt.tokens.ids) for each in sequences)
    first, second = (answer_of(model, each[start:]) if each else None for each in sequences)
    encoded, place = continued(tokenizer, prompt, prompt.tokens.ids, start), replace(case.place, position=start - 1)
    return replace(case, encoded=encoded, place=place, target=first, versus=second)


def _with_blank_filled(model: Model, case: Case, target: Named, versus: Named) -> Case:
    def filler(named: Any) -> Answer:
        if not isinstance(named, str):
            return answer_of(model, _ids_in(model, named))
        return answer_of(model, model.text.vocabulary.in_blank(case.encoded, model.text.checked(named, True)))

    first, second = (None if each is None else filler(each) for each in (target, versus))
    return replace(case, target=first, versus=second, blank_id=model.text.tokenizer.mask_token_id)


def _ids_in(model: Model, named: Any) -> list[int]:
    ids = [int(named)] if isinstance(named, Integral) else token_ids(named) or [_one_name(named)]
    return list(answer_of(model, ids).ids)


def _one_name(named: Any) -> Any:
    if isinstance(named, Stretch):
        raise InputError(
            phrase("Only the target can be a part of an answer, and only for a model that writes token by token.")
        )
    if not isinstance(named, str | Integral):
        raise InputError(phrase("{answer!r} is not an answer. Give its text or its number.", answer=named))
    return named


def _require_room(model: Model, case: Case) -> None:
    count = max(len(each.later) if each else 0 for each in (case.target, case.versus))
    cut = len(case.encoded.tokens) - len(model.encode(case.prompt).tokens) if count else 0
    model.text.check_length(len(case.encoded.tokens) + count, added=count + max(cut, 0))
    if count and not has_memory_for(4 * count * model.network.config.vocab_size):
        raise InputError(
            phrase("The logits of {count:,} tokens do not fit in memory. Shorten the answer.", count=count)
        )
