"""A stop's question in the banner: asking it, and checking the answer."""

import html
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import streamlit as st

from attention_core.errors import InputError
from attention_core.experiments.exercises import EXERCISES
from attention_core.io import homework
from attention_core.io.lessons import Choice, Exercise, Number
from attention_core.io.record import Answer
from attention_core.phrases import said, say, sentences
from attention_core.ui import prose
from attention_core.ui.shell.lessons import answers, cells, player
from attention_core.ui.shell.lessons.player import Place
from attention_core.ui.visit import state
from attention_core.ui.visit.exports import Exports

_LONGEST_NUMBER = 40  # characters


@dataclass
class _Unread:
    problems: dict[str, str] = field(default_factory=dict)  # by the name of an answer that was not taken
    seen: dict[str, float | None] = field(default_factory=dict)  # likewise: its cell, under the student's own changes


def ask(place: Place) -> None:
    question = place.stop.asked
    if question is None:
        return
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="lesson-question"):
        text = say("Predict: {question}", question=question.text) if isinstance(question, Exercise) else question.text
        st.html(f'<p class="al-question" dir="auto">{html.escape(said(text))}</p>', width="content")
        if isinstance(question, Exercise):
            answer = _exercise(place, question)
        else:
            answer = _choice(place, question) if isinstance(question, Choice) else _number(place, question)
    if answer:
        _verdict(answer)
    elif problem := state.current().memory(_Unread).problems.get(answers.name_of(place)):
        st.error(prose.literal(problem))
    if not answer and isinstance(question, Number) and player.has_other_numbers(place):
        changed = say("You have changed the inputs. The question is about the original ones: press “Reset this stop”.")
        st.warning(prose.literal(changed))
    if is_covered():
        st.html(f'<p class="al-small al-covered">{html.escape(say("The results appear once you have answered."))}</p>')


def is_covered() -> bool:
    """Whether a question hides this page's results. Its inputs still show, as does a container with the key "given"."""
    place = player.here()
    question = place and place.stop.asked
    return bool(place and isinstance(question, Choice | Number) and question.covers and not answers.answer_to(place))


def is_due(place: Place) -> bool:
    """Whether a number question is still open, so that this run's tables matter."""
    if not isinstance(place.stop.asked, Number):
        return False
    answer = answers.answer_to(place)
    return answer is None or answer.is_right is None


def check(place: Place, offered: Exports) -> bool:
    """After a run that `is_due`, has come to its end, and has left no job half done. True if the banner has news."""
    question, answer, name = place.stop.asked, answers.answer_to(place), answers.name_of(place)
    assert isinstance(question, Number) and question.cell
    computed, memory = cells.computed(offered, question.cell), state.current().memory(_Unread)
    if answer is None:
        memory.seen[name] = computed
    if answer is None or computed is None or player.is_changed(place):
        return False
    given, seen = homework.read_answer(answer.given), memory.seen.pop(name, None)
    is_right = homework.is_within(given, computed, question.tolerance)
    if not is_right and seen is not None and homework.is_within(given, seen, question.tolerance):
        answers.store(place, "")
        memory.problems[name] = say(
            "{given} is right for the inputs as you changed them, so it is not counted. "
            "The original inputs are back: answer again.",
            given=answer.given,
        )
    else:
        answers.store(place, replace(answer, right=f"{computed + 0:.6g}", is_right=is_right))
    return True


def _exercise(place: Place, question: Exercise) -> Answer | None:
    choices = EXERCISES[question.name].choices
    in_link = state.option("answer", ["", *choices], "")
    chosen = answers.stored(place) if answers.stored(place) in choices else in_link

    def choose(index: int) -> None:
        if answers.stored(place) not in choices:
            answers.store(place, list(choices)[index])
        state.replace({"answer": answers.stored(place), **question.then})

    _buttons(place, list(choices.values()), list(choices).index(chosen) if chosen else None, choose)
    return answers.to_exercise(question.name, chosen)


def _choice(place: Place, question: Choice) -> Answer | None:
    def choose(index: int) -> None:
        assert question.right is not None
        if not answers.answer_to(place):
            given, right = said(question.choices[index]), said(question.choices[question.right])
            answer = _new(place, question, given)
            answers.store(place, replace(answer, right=right, is_right=index == question.right, choice=index))

    answer = answers.answer_to(place)
    _buttons(place, question.choices, answer.choice if answer else None, choose)
    # The record has the words of the language that it was answered in.
    return answer and replace(answer, right=question.choices[question.right or 0], why=question.why)


def _number(place: Place, question: Number) -> Answer | None:
    name = answers.name_of(place)
    key, problems = f"lesson-{name}", state.current().memory(_Unread).problems

    def submit() -> None:
        if answers.answer_to(place):
            return
        given = st.session_state[key].strip()
        try:
            homework.read_answer(given)
        except InputError as problem:
            problems[name] = str(problem)
            return
        problems.pop(name, None)
        answers.store(place, replace(_new(place, question, given), tolerance=question.tolerance))
        player.restore_view(place)  # the question is about the stop's numbers, whatever was tried since

    if answer := answers.answer_to(place):
        return replace(answer, why=question.why)
    with st.form(f"{key}.form", border=False, width=290), st.container(horizontal=True, wrap=False, gap="xsmall"):
        hint = say("Answer (±{tolerance:g})", tolerance=question.tolerance)
        st.text_input(
            say("Your answer"),
            "",
            _LONGEST_NUMBER,
            key,
            placeholder=hint,
            label_visibility="collapsed",
            autocomplete="off",
        )
        st.form_submit_button(say("Check"), on_click=submit)
    return None


def _new(place: Place, question: Choice | Number, given: str) -> Answer:
    source, words = place.source, said(question.text)
    return Answer(
        source.title,
        place.index + 1,
        words,
        given,
        why=said(question.why),
        seed=place.seed,
        out_of=source.question_count,
    )


def _buttons(place: Place, labels: Sequence[str], chosen: int | None, choose: Callable[[int], None]) -> None:
    for index, label in enumerate(labels):
        st.button(
            prose.literal(label),
            key=f"lesson-{answers.name_of(place)}.{index}",  # a late click never answers the next stop's question
            on_click=choose,
            args=(index,),
            type="primary" if index == chosen else "secondary",
            disabled=chosen not in (None, index),
        )


def _verdict(answer: Answer) -> None:
    numbers = {"given": answer.given, "right": answer.right}
    if answer.is_right is None:
        verdict = say("Your answer, {given}, is kept. It is checked once this page has its result.", **numbers)
        st.info(prose.literal(verdict))
        return
    if answer.tolerance is None:
        verdict = say("Right.") if answer.is_right else say("The answer is “{right}”.", right=answer.right)
    elif answer.is_right:
        verdict = say("Right. You answered {given}, and the lab computes {right}.", **numbers)
    else:
        verdict = say("Not quite. You answered {given}, and the lab computes {right}.", **numbers)
    (st.success if answer.is_right else st.info)(prose.literal(sentences(verdict, answer.why)))
