"""Watch a pattern form from nothing."""

import streamlit as st

from attention_core.experiments import training
from attention_core.experiments.learners import AttentionLearner, RecurrentLearner
from attention_core.figures.charts import curves
from attention_core.figures.scale import UNIT
from attention_core.figures.table import Table
from attention_core.ui import prose
from attention_core.ui.app import ensure_frame
from attention_core.ui.visit import serving
from attention_core.ui.visit.exports import exports
from attention_core.ui.widgets import controls, show, snippets

ensure_frame(__file__)

TOPICS = {"watch": "Watch it learn", "scaling": "Scaled or not", "distance": "Against an RNN"}
TASKS = {"lookup": "Look-up", "copy": "Copy", "reverse": "Reverse"}
MEASURES = {"loss": ("loss", "y"), "accuracy": ("held-out accuracy", ""), "gradient": ("size of the gradient", "y")}

with controls.row():
    topic = controls.segments("topic", "Experiment", TOPICS, "watch", resets=("d_k", "seeds"))
    if topic != "distance":
        task = controls.segments("task", "Task", TASKS, "reverse")
        d_k = controls.steps("d_k", "dₖ", (4, 16, 64, 256, 1024), 16 if topic == "watch" else 1024, width=170)
    if topic != "watch":
        seeds = controls.slider("seeds", "Seeds", 2, 8, 3 if topic == "distance" else 5, width=140)
    seed = controls.seed()

if topic == "watch":
    trial = training.Trial(task, d_k=d_k, seed=seed)
    history = serving.remembered(trial, lambda: training.train(trial))
    steps = history.curves["step"].tolist()
    pattern, progress = st.columns(2, gap="medium")
    with pattern:
        at = steps.index(controls.steps("step", "Training step", steps, steps[-1]))
        prose.takeaway(
            f"After {steps[at]} steps it gets {history.curves['accuracy'][at]:.0%} of held-out answers right."
        )
        show.matrices(
            "weights",
            [
                Table(
                    "weights",
                    "Weights",
                    history.weights[at],
                    history.queries,
                    history.keys,
                    "on one held-out example",
                    UNIT,
                    digits=2,
                )
            ],
        )
        prose.listing(
            "On this example", [("Wanted", " ".join(history.answers)), ("Wrote", " ".join(history.guesses[at]))]
        )
    with progress:
        for column, (title, log) in MEASURES.items():
            drawing = curves.lines(
                history.curves.assign(series=title),
                ("step", "step"),
                (column, ""),
                "series",
                log=log,
                points=False,
                marker=steps[at],
                height=85,
            )
            show.chart(column, title.capitalize(), drawing, f"The {title} at each training step")
    exports().add_table("curves", "Learning curves", history.curves)
    result = f"training.train(training.{trial!r}).curves"
else:
    is_scaling = topic == "scaling"
    contest = training.scaling_contest if is_scaling else training.distance_contest
    options: dict = {"seeds": seeds, "seed": seed} | ({"task": task, "d_k": d_k} if is_scaling else {})
    key = (topic, *options.values())
    results = serving.run_job(key, serving.remembered(key, lambda: contest(**options)), None, "training runs")
    if results is not None:
        along = ("step", "step") if is_scaling else ("distance", "distance to the answer")
        final = training.over_seeds(results, along[0], "accuracy").groupby("entrant", sort=False).tail(1)
        scores = "; ".join(
            f"{row.entrant} {row.mean:.0%} ({row.low:.0%} to {row.high:.0%})" for row in final.itertuples()
        )
        where = f"at dₖ = {d_k}" if is_scaling else "at the longest distance"
        prose.takeaway(f"Held-out accuracy at the end, {where}: {scores}.")
        for (column, (title, log)), slot in zip(MEASURES.items(), st.columns(3), strict=True):
            axis: dict = (
                {"log": log, "points": False} if is_scaling else {"log": f"x{log}", "ticks": training.DISTANCES}
            )
            with slot:
                drawing = curves.lines(
                    training.over_seeds(results, along[0], column),
                    along,
                    ("mean", title),
                    "entrant",
                    height=280,
                    **axis,
                )
                show.chart(column, title.capitalize(), drawing, f"The {title} of each entrant against the {along[1]}")
        prose.small("Lines are means over the seeds, and bands run from the worst seed to the best.")
        exports().add_table("runs", "Every run", results)
    result = f"{snippets.call(f'training.{contest.__name__}', **options)}.finish()"

prose.in_depth("training", "What is being trained?")
learners = [AttentionLearner] if topic in ("watch", "scaling") else [AttentionLearner, RecurrentLearner]
show.code(lambda: snippets.script("from attention_core.experiments import training", result=result), *learners)
