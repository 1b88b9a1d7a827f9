"""Q, K and V as three learned views of the same tokens."""

import streamlit as st

import attention_core as ac
from attention_core.experiments import presets, projection
from attention_core.figures.charts import geometry
from attention_core.text.maps import map_of_trace
from attention_core.ui import prose
from attention_core.ui.app import ensure_frame
from attention_core.ui.screens.projection_lab.mistakes import mistakes
from attention_core.ui.widgets import controls, readings, show, snippets, stages
from attention_core.ui.widgets.editor import Editors, Matrix

ensure_frame(__file__)

EDITS = ("x", "wq", "wk", "wv", "tokens", "before")
PRESETS = {
    "worked": "Worked example",
    "identity": "Identity",
    "random": "Random",
    "planted": "Planted relations",
}

with controls.row():
    preset = controls.segments("preset", "Start from", PRESETS, "worked", resets=EDITS)
    if preset == "planted":
        strength = controls.slider(
            "strength",
            "Planted strength",
            0.0,
            12.0,
            presets.VISIBLE_STRENGTH,
            resets=EDITS,
            width=240,
            help="1 is the textbook's strength, which is too weak to see.",
        )
        start = presets.planted(strength, controls.seed(presets.PLANTED_SEED, resets=EDITS))
    elif preset == "random":
        start = presets.random(controls.seed(resets=EDITS))
    else:
        start = presets.worked() if preset == "worked" else presets.identity()
    controls.action("Undo my edits", dict.fromkeys(EDITS), icon=":material/restart_alt:", type="tertiary")
    shows_mistakes = controls.toggle("mistakes", "Common mistakes")

summary = st.container()
editors = Editors(
    [
        Matrix("x", "X", start.x, "tokens", "width", "the tokens"),
        Matrix("wq", "Wq", start.wq, "width", "d_k", "makes queries", "query"),
        Matrix("wk", "Wk", start.wk, "width", "d_k", "makes keys", "key"),
        Matrix("wv", "Wv", start.wv, "width", "d_v", "makes values", "value"),
    ],
    {"tokens": start.tokens},
    remembers=True,
)
for name, column in zip(("x", "wq", "wk", "wv"), st.columns(4), strict=True):
    with column:
        editors.draw(name)

results = st.container()
editors.paste_box()
with results, prose.errors_in(results):
    tokens = editors.tokens("tokens")
    example = presets.Projection(tuple(tokens), **editors.values())
    trace = ac.attend(*example.project())
    change = projection.what_changed(presets.Projection(example.tokens, **editors.values_before()), example)
    show.matrices("stages", stages.projected(trace, tokens, change))
    with summary:
        if shows_mistakes:
            with st.container(border=True):
                mistakes(trace, tokens)
        planted = " These relations are planted by hand, not learned." if preset == "planted" else ""
        prose.takeaway(
            readings.of_change(change)
            if change.edited
            else readings.of_row(map_of_trace(trace, tokens), None) + planted
        )

    is_flat = example.x.shape[1] == trace.q.shape[1] == trace.v.shape[1] == 2
    views = [*projection.in_a_plane(trace.q, trace.k), *projection.in_a_plane(trace.v)]
    for role, points, column in zip(("query", "key", "value"), views, st.columns(3), strict=True):
        groups = ({"X": (example.x, tokens)} if is_flat else {}) | {role: (points, tokens)}
        with column:
            show.chart(
                f"{role}_view",
                f"The {role} view",
                geometry.vectors(groups),
                f"Each token's {role} as an arrow",
                "content",
            )
    if max(trace.q.shape[1], trace.v.shape[1]) > 2:
        prose.small("These vectors have more than two dimensions, so they are drawn on the plane that fits them best.")

prose.in_depth("projection_lab", "Why three matrices?")
show.code(
    lambda: snippets.script(
        "import numpy as np\nimport attention_core as ac",
        *(snippets.array(name, values) for name, values in editors.values().items()),
        "trace = ac.attend(x @ wq, x @ wk, x @ wv)",
        result="trace.output",
    ),
    ac.attend,
)
