"""The guided tour. A stop is a page in a given state, plus a few sentences and perhaps an exercise."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

import streamlit as st

from attention_core.attention import AttentionTrace
from attention_core.experiments.exercises import EXERCISES
from attention_core.io.record import markdown_record
from attention_core.ui import prose
from attention_core.ui.visit import record, serving, state
from attention_core.ui.visit.session import visit


@dataclass(frozen=True)
class Stop:
    title: str
    page: str
    values: Mapping[str, object] = field(default_factory=dict)
    exercise: str = ""
    once_answered: Mapping[str, object] = field(default_factory=dict)  # makes the lab show the answer


STOPS = {
    "why": Stop("Why attention?", ""),
    "score": Stop("Score", "hand_lab", {"step": "score"}),
    "softmax": Stop("Scale and softmax", "hand_lab", {"step": "softmax"}),
    "mix": Stop("Mix", "hand_lab", {"step": "mix", "column": 0}),
    "third_token": Stop("Your turn", "hand_lab", {"step": "softmax"}, "third_token", {"x": "1,0;0,1;2,0"}),
    "projections": Stop(
        "Three views", "projection_lab", {}, "only_wv", {"wv": "2,-0.5;0.5,1", "before": "wv:1,-0.5;0.5,1"}
    ),
    "mistakes": Stop("Common mistakes", "projection_lab", {"mistakes": True}),
    "scaling": Stop("Why divide?", "scaling"),
    "masks": Stop("Masks", "masks", {"text": "I love learning"}, "larger_mask", {"text": "I love deep learning"}),
    "multi_head": Stop("Many heads", "multi_head", {}, "one_head", {"heads": 1}),
    "positions": Stop("Word order", "positions"),
    "cost": Stop("The price", "efficient_attention", {"topic": "cost"}),
    "flash": Stop("FlashAttention", "efficient_attention", {"topic": "flash"}),
    "training": Stop("Learning to look", "training", {}, "long_range", {"topic": "distance"}),
    "follow": Stop("A whole transformer", "follow_sentence"),
    "inspect": Stop("A real model", "inspect_heads"),
    "compare": Stop("A head changes its mind", "compare_heads"),
    "ablation": Stop("Weights are not explanations", "ablation", {"off": ""}, "weights_and_causes", {"off": "10.7"}),
}


def go_to(name: str) -> None:
    stop = STOPS[name]
    answered = stop.once_answered if record.answer_to(stop.exercise) else {}
    state.go(stop.page, {"tour": name, **stop.values, **answered})


def note_trace(trace: AttentionTrace, queries: Sequence[str], keys: Sequence[str]) -> None:
    """The hand lab's trace goes into the learner's record, unless it is only an example that they passed by."""
    if state.current().chosen.keys() - {"tour", "step", "row", "column"}:
        record.note_trace(trace, queries, keys)


def arrive() -> str:
    """The stop that this page is on, if any."""
    page = state.current()
    if not page.name or state.is_chosen("tour"):
        record.ask_browser()
    if not state.is_chosen("tour"):
        return ""
    name = state.option("tour", [name for name, stop in STOPS.items() if stop.page == page.name], "")
    if name:
        record.note_stop(name)
        if "tour" in page.unclaimed:  # a link may name the stop and nothing else
            page.chosen = {key: state.to_text(value) for key, value in STOPS[name].values.items()} | page.chosen
    return name


def banner(name: str) -> None:
    names, stop = list(STOPS), STOPS[name]
    index = names.index(name)
    with st.container(border=True, key="tour", gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False, gap="xsmall", key="tour-steps"):
            st.markdown(f":violet[**Stop {index + 1} of {len(names)}: {stop.title}**]", width="stretch")
            record_button()
            leave = {"tour": None, "answer": None}
            st.button(
                "Leave", key="leave", on_click=state.update, args=(leave,), type="tertiary", icon=":material/close:"
            )
            st.button("Back", on_click=go_to, args=(names[index - 1],), disabled=index == 0)
            if index + 1 < len(names):
                st.button("Next", on_click=go_to, args=(names[index + 1],), type="primary")
            else:
                st.button("Finish", on_click=_finish, type="primary")
        st.markdown(prose.sections("tour")[name].replace("\n\n", " "))
        if stop.exercise:
            _exercise(stop)


def record_button() -> None:
    st.download_button(
        "My record",
        partial(_written_out, visit().record),  # on the click, by when it holds this run's answer and trace
        "attention-lab-record.md",
        key="record",
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
    )


def _finish() -> None:
    record.note_stop("")
    state.go("", {})


def _exercise(stop: Stop) -> None:
    exercise = EXERCISES[stop.exercise]
    in_link = state.option("answer", ["", *exercise.choices], "")
    own = record.answer_to(stop.exercise)
    chosen = own if own in exercise.choices else in_link

    def answer(choice: str) -> None:
        record.note_answer(stop.exercise, choice)
        state.update({"answer": record.answer_to(stop.exercise), **stop.once_answered})

    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.markdown(f"**Predict:** {prose.literal(exercise.question)}", width="content")
        for choice, label in exercise.choices.items():
            look: Literal["primary", "secondary"] = "primary" if choice == chosen else "secondary"
            st.button(label, on_click=answer, args=(choice,), type=look, disabled=bool(chosen) and choice != chosen)
    if chosen:
        right, why = serving.remembered(("exercise", stop.exercise), exercise.solve)
        if chosen == right:
            st.success(prose.literal(f"Right. {why}"))
        else:
            st.info(prose.literal(f"The answer is “{exercise.choices[right]}”. {why}"))


def _written_out(entries: Mapping[str, str]) -> str:
    answers = []
    for name, exercise in EXERCISES.items():
        if (chosen := entries.get(f"answer.{name}", "")) in exercise.choices:
            right, why = serving.remembered(("exercise", name), exercise.solve)
            answers.append((exercise.question, exercise.choices[chosen], exercise.choices[right], why))
    return markdown_record(*record.trace_in(entries), answers)
