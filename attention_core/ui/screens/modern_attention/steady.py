"""Steady scores as the vectors grow, and two ways for a head to write nothing."""

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from attention_core import AttentionTrace, attend, modern
from attention_core.experiments.modern import steadiness
from attention_core.experiments.modern.steadiness import MATCHES, SIZES, WORDS, Idling
from attention_core.figures.curves import Curves, Line, Ruler
from attention_core.figures.film import Film, Frame
from attention_core.figures.flow import Box, Flow, Stage
from attention_core.figures.frames import Frames
from attention_core.figures.scale import UNIT, Scale
from attention_core.figures.table import Table
from attention_core.models.catalogue import GPT2
from attention_core.modern.steady import rms_norm
from attention_core.phrases import phrase, say
from attention_core.text.numbers import number
from attention_core.ui.screens.modern_attention.framing import explain, pick_part, problem, quickly
from attention_core.ui.visit import serving, state
from attention_core.ui.widgets import controls, show

REAL_SINK = {"model": GPT2, "text": "The cat sat on the mat and ate its jam.", "layer": 5, "head": 1}
_STEADYING = {"plain": phrase("Plain"), "cap": phrase("Soft cap"), "norm": phrase("QK-norm")}
_IDLING = {"plain": phrase("Plain"), "sink": phrase("Learned sink"), "gate": phrase("Output gate")}
_SCORES = Scale("signed", -12, 12)


def draw(top: DeltaGenerator) -> None:
    if pick_part(top, {"growing": say("Limiting the scores"), "nothing": say("When nothing matches")}) == "growing":
        _draw_growing(top)
    else:
        _draw_idling(top)


def _draw_growing(top: DeltaGenerator) -> None:
    problem(top, say("In training, queries and keys can grow until one key takes all the weight and learning stalls."))
    picture = st.container()
    cap = controls.slider("cap", say("Soft cap's limit"), 1.0, 10.0, 5.0, step=0.5, width=220)
    growing = quickly(steadiness.growing, cap)
    found = serving.answer(growing)
    lines = [Line(name, SIZES, [each[way].logits.max() for each in found.values()]) for way, name in _STEADYING.items()]
    description = say("The plain score grows with the square of the size. The other two stay low")
    across, up = Ruler(say("size of Q and K"), log=True, ticks=(0.5, 1, 2, 4, 8)), Ruler("", log=True)
    curves = Curves("largest", say("Largest score"), description, across, up, lines, height=240)
    size = float(state.option("size", list(map(str, SIZES)), "3.0"))
    player = Frames("size", say("Size of Q and K (sharpness)"), SIZES, [f"× {each:g}" for each in SIZES], size, 0.8)
    frames = [_growing_frame(*each, cap, curves) for each in found.items()]
    with picture:
        show.figure(Film("growing", player, frames, "plain"))
    explain(
        "growing", growing[size]["norm"].attribute("weights"), modern.qk_norm_attention, rms_norm, steadiness.growing
    )


def _growing_frame(size: float, traces: dict[str, AttentionTrace], cap: float, curves: Curves) -> Frame:
    plain = traces["plain"]
    query = Table("query", say("Query"), plain.q, [""], scale=_SCORES, role="query", digits=1)
    keys = Table("keys", say("Keys"), plain.k, WORDS, scale=_SCORES, role="key", row_role="key", digits=1)
    notes = {"plain": "s = q · k / √2", "cap": f"{cap:g} tanh(s / {cap:g})", "norm": say("q and k at length √2")}
    scores, weights = [], []
    for way, name in _STEADYING.items():
        table = Table(f"{way}_scores", name, traces[way].logits, [""], WORDS, notes[way], _SCORES, digits=1)
        scores.append(Box(table, ["query", "keys"]))
        weights.append(Box(Table(f"{way}_weights", name, traces[way].weights, [""], WORDS, scale=UNIT), [table.id]))
    stages = [
        Stage(say("The vectors"), [Box(query), Box(keys)]),
        Stage(say("Scores"), scores),
        Stage(say("Weights"), weights),
    ]
    sentence = say(
        "At {size:g} times the size, “cat” gets {plain:.2f} of the weight. With a soft cap it gets {cap:.2f}, and with "
        "QK-norm {norm:.2f}.",
        size=size,
        **{way: trace.weights[0, WORDS.index("cat")] for way, trace in traces.items()},
    )
    return Frame(sentence, [Flow("growing", say("Three ways to score"), stages)], [curves], size)


def _draw_idling(top: DeltaGenerator) -> None:
    problem(top, say("Weights must add up to 1, so a head writes something even when no word matches."))
    picture = st.container()
    with controls.row():
        sink = controls.slider("sink", say("The sink's score"), -5.0, 5.0, 1.0, step=0.5, width=220)
        label = say("See a real sink in GPT-2")
        st.button(label, on_click=state.go, args=("inspect_heads", REAL_SINK), icon=":material/grid_view:")
    idling = quickly(steadiness.idling, sink)
    found = serving.answer(idling)
    lines = [Line(name, MATCHES, [_length(each[way]) for each in found.values()]) for way, name in _IDLING.items()]
    description = say("With a sink or a gate, the output shrinks to nothing when no word matches")
    curves = Curves(
        "written", say("Length of the output"), description, Ruler(say("score of “cat”")), Ruler(""), lines, height=240
    )
    match = state.integer("match", -3, min(MATCHES), max(MATCHES))
    captions = [say("“cat” scores {score}", score=number(each)) for each in MATCHES]
    player = Frames("match", say("How well “cat” matches"), MATCHES, captions, match, 0.7)
    with picture:
        show.figure(Film("idling", player, [_idling_frame(*each, curves) for each in found.items()], "plain"))
    explain("nothing", idling[match]["sink"].attribute("output"), steadiness.idling, modern.gated_output, attend)


def _idling_frame(match: int, ways: dict[str, Idling], curves: Curves) -> Frame:
    plain = ways["plain"].trace
    scores = Table("scores", say("Scores"), plain.logits.T, WORDS, scale=_SCORES, row_role="key", digits=0)
    values = Table("values", say("Values"), plain.v, WORDS, scale=UNIT, role="value", row_role="key", digits=0)
    beside_weights = {"sink": say("takes {share:.2f}", share=ways["sink"].share)}
    beside_output = {"gate": f"× {ways['gate'].share:.2f}"}
    weights, outputs = [], []
    for way, name in _IDLING.items():
        table = Table(f"{way}_weights", name, ways[way].trace.weights, [""], WORDS, beside_weights.get(way, ""), UNIT)
        weights.append(Box(table, ["scores"]))
        outputs.append(
            Box(
                Table(f"{way}_output", name, ways[way].output, [""], None, beside_output.get(way, ""), UNIT, "value"),
                [table.id],
            )
        )
    stages = [
        Stage(say("The words"), [Box(scores), Box(values)]),
        Stage(say("Weights"), weights),
        Stage(say("Output"), outputs),
    ]
    sentence = say(
        "The plain head's output has length {plain:.2f}. With a sink it is {sink:.2f}, and with a gate {gate:.2f}.",
        **{way: _length(each) for way, each in ways.items()},
    )
    return Frame(sentence, [Flow("idling", say("Two ways to write nothing"), stages)], [curves], match)


def _length(way: Idling) -> float:
    return float(np.linalg.norm(way.output))
