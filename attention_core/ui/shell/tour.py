"""The guided tour. A stop is a page in a given state, plus a few sentences and perhaps an exercise."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import streamlit as st

from attention_core.attention import AttentionTrace, attend
from attention_core.experiments import presets
from attention_core.experiments.exercises import EXERCISES
from attention_core.io.record import markdown_record
from attention_core.ui import prose
from attention_core.ui.visit import serving, state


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
    "inspect": Stop("A real model", "inspect_heads"),
    "compare": Stop("A head changes its mind", "compare_heads"),
    "ablation": Stop("Weights are not explanations", "ablation", {"off": ""}, "weights_and_causes", {"off": "10.7"}),
}


def go_to(name: str) -> None:
    state.go(STOPS[name].page, {"tour": name, **STOPS[name].values})


def note_trace(trace: AttentionTrace, queries: list[str], keys: list[str]) -> None:
    """The hand lab's latest trace goes into the learner's record."""
    _record().trace = (trace, queries, keys)


def guide() -> None:
    """The banner, if this page is on a stop."""
    if not state.is_chosen("tour"):
        return
    name = state.option("tour", [name for name, stop in STOPS.items() if stop.page == state.current().name], "")
    if not name:
        return
    names, stop = list(STOPS), STOPS[name]
    index, page = names.index(name), state.current()
    if "tour" in page.unread:  # a link may name the stop and nothing else
        page.chosen = {key: state.to_text(value) for key, value in stop.values.items()} | page.chosen
    with st.container(border=True, key="tour"):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f":violet[**Stop {index + 1} of {len(names)}: {stop.title}**]", width="stretch")
            st.download_button(
                "My record",
                _record().markdown,
                "attention-lab-record.md",
                on_click="ignore",
                type="tertiary",
                icon=":material/download:",
            )
            st.button(
                "Leave",
                on_click=state.update,
                kwargs={"tour": None, "answer": None},
                type="tertiary",
                icon=":material/close:",
            )
            steps = st.container(horizontal=True, width="content")
            steps.button("Back", on_click=go_to, args=(names[index - 1],), disabled=index == 0)
            if index + 1 < len(names):
                steps.button("Next", on_click=go_to, args=(names[index + 1],), type="primary")
            else:
                steps.button("Finish", on_click=state.go, args=("", {}), type="primary")
        st.markdown(prose.sections("tour")[name].replace("\n\n", " "))
        if stop.exercise:
            _exercise(stop)


def _exercise(stop: Stop) -> None:
    exercise = EXERCISES[stop.exercise]
    chosen = state.option("answer", ["", *exercise.choices], "")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**Predict:** {prose.literal(exercise.question)}", width="content")
        for choice, label in exercise.choices.items():
            values = {"answer": choice, **stop.once_answered}
            st.button(
                label,
                on_click=state.update,
                args=(values,),
                type="primary" if choice == chosen else "secondary",
                disabled=bool(chosen) and choice != chosen,
            )
    if chosen:
        right, why = serving.remembered(("exercise", stop.exercise), exercise.solve)
        _record().answers[stop.exercise] = (exercise.question, exercise.choices[chosen], exercise.choices[right], why)
        if chosen == right:
            st.success(prose.literal(f"Right. {why}"))
        else:
            st.info(prose.literal(f"The answer is “{exercise.choices[right]}”. {why}"))


@dataclass
class _Record:
    """Written out only on the click, because the banner is drawn before this run's answer and trace exist."""

    trace: tuple[AttentionTrace, Sequence[str], Sequence[str]]
    answers: dict[str, tuple[str, str, str, str]] = field(default_factory=dict)

    def markdown(self) -> str:
        return markdown_record(*self.trace, list(self.answers.values()))


def _record() -> _Record:
    if "tour_record" not in st.session_state:
        example = (attend(presets.X, presets.X, presets.X), presets.TOKENS, presets.TOKENS)
        st.session_state["tour_record"] = _Record(example)
    return st.session_state["tour_record"]
