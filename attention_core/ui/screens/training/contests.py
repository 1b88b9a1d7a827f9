"""Two learners against each other, over several seeds."""

from collections.abc import Callable

import pandas as pd
import streamlit as st

from attention_core.experiments import training
from attention_core.experiments.learners import AttentionLearner, RecurrentLearner
from attention_core.figures.curves import Curves, Panels, Ruler, lines_of
from attention_core.phrases import say, say_as, say_count, sentences
from attention_core.ui import prose
from attention_core.ui.screens.training import setup
from attention_core.ui.visit import serving
from attention_core.ui.visit.calls import Call, finished
from attention_core.ui.visit.exports import exports
from attention_core.ui.widgets import controls, show


def scaled_or_not() -> None:
    picture = st.container()
    with controls.row():
        task, d_k, seeds, seed = setup.pick_task(), setup.pick_width(1024), _pick_seeds(5), controls.seed()

    def sentence(standing: training.Standing) -> str:
        return say_count(
            "Final accuracy on test examples, at dₖ = {d_k}, with {count} seed: {scores}.",
            "Final accuracy on test examples, at dₖ = {d_k}, over {count} seeds: {scores}.",
            standing.seeds,
            d_k=d_k,
            scores=_scores(standing),
        )

    contest = finished(training.scaling_contest, task=task, d_k=d_k, seeds=seeds, seed=seed)
    with picture:
        _follow(contest, "step", sentence)
    setup.explain(contest, AttentionLearner)


def against_an_rnn() -> None:
    picture = st.container()
    with controls.row():
        seeds, seed = _pick_seeds(3), controls.seed()
    contest = finished(training.distance_contest, seeds=seeds, seed=seed)
    with picture:
        _follow(contest, "distance", distance_sentence)
    setup.explain(contest, AttentionLearner, RecurrentLearner)


def distance_sentence(standing: training.Standing) -> str:
    return say_count(
        "Accuracy on test examples when the answer lies {distance} tokens back, with {count} seed: {scores}.",
        "Accuracy on test examples when the answer lies {distance} tokens back, over {count} seeds: {scores}.",
        standing.seeds,
        distance=standing.length - 1,
        scores=_scores(standing),
    )


def _pick_seeds(default: int) -> int:
    return controls.slider("seeds", say("Seeds"), 2, 8, default, width=140)


def _follow(contest: Call[pd.DataFrame], along: str, sentence: Callable[[training.Standing], str]) -> None:
    so_far = serving.follow(contest, say("training runs"))
    results = so_far.result
    if results is None:
        return
    runs, note = training.like_for_like(results), ""
    if runs.empty:
        runs, entrant = results, _name(results["entrant"].iloc[0])
        prose.takeaway(say("Only “{entrant}” has run so far, so there is nothing to compare yet.", entrant=entrant))
    else:
        prose.takeaway(sentence(training.standing(runs)))
    if len(runs) < len(results):
        note = say(
            "A result is drawn once both have been trained with the same distance and seed. Export has every result."
        )
    show.figure(Panels(*(_curves(runs, along, column, ruler) for column, ruler in setup.measures().items())), lead=True)
    prose.small(sentences(say("Lines are means over the seeds, and bands run from the worst seed to the best."), note))
    exports().add_table("runs", say("Every run"), results)
    if not so_far.is_finished:
        exports().left_out.append(say("The comparison was stopped early. Its link and its code will run all of it."))


def _curves(runs: pd.DataFrame, along: str, column: str, ruler: Ruler) -> Curves:
    across = Ruler(say("step"))
    if along == "distance":
        distances = training.DISTANCES
        across = Ruler(say("distance to the answer"), log=True, ticks=distances, span=(distances[0], distances[-1]))
    means = training.over_seeds(runs, along, column)
    lines = lines_of(means.assign(entrant=means["entrant"].map(_name)), along, "mean", "entrant")
    description = say("{measure} of each model, against the {along}", measure=ruler.title, along=across.title)
    return Curves(column, ruler.title, description, across, ruler, lines, points=along == "distance", height=270)


def _scores(standing: training.Standing) -> str:
    def score(entrant: str, mean: float, low: float, high: float) -> str:
        if f"{low:.0%}" == f"{high:.0%}":
            return f"{entrant} {mean:.0%}"
        return say(
            "{entrant} {mean} ({low} to {high})",
            entrant=entrant,
            mean=f"{mean:.0%}",
            low=f"{low:.0%}",
            high=f"{high:.0%}",
        )

    mark = say_as("between two entrants' results", "{first}; {second}", first="", second="")
    return mark.join(score(_name(entrant), *figures) for entrant, figures in standing.accuracy.items())


def _name(entrant: str) -> str:
    return {"scaled": say("scaled"), "unscaled": say("unscaled"), "attention": say("attention"), "RNN": "RNN"}[entrant]
