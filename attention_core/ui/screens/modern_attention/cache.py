"""A smaller cache: from a key and a value for every head to one latent for them all."""

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from attention_core import modern, multihead
from attention_core.experiments.cost import in_bytes
from attention_core.experiments.kernel_demos import largest_gap
from attention_core.experiments.modern import caches, sharing
from attention_core.experiments.modern.sharing import HEADS, LATENT_WIDTHS, WIDTH, WORDS, Folding, Stored
from attention_core.figures.curves import Curves, Line, Ruler
from attention_core.figures.film import Facts, Film, Frame
from attention_core.figures.flow import Box, Flow, Stage
from attention_core.figures.frames import Frames
from attention_core.figures.scale import UNIT, Scale
from attention_core.figures.table import Table
from attention_core.phrases import say, say_count, sentences
from attention_core.text.numbers import number
from attention_core.ui.screens.modern_attention.framing import explain, pick_part, problem, quickly
from attention_core.ui.visit import serving, state
from attention_core.ui.visit.exports import exports
from attention_core.ui.widgets import controls, show

_NUMBERS = Scale("signed", -4, 4)
_USED_BY = {"MHA": "Llama 2 7B", "GQA": "Llama 3 8B", "MQA": "Falcon 7B", "MLA": "DeepSeek-V3"}


def draw(top: DeltaGenerator) -> None:
    if pick_part(top, {"layouts": say("What is stored"), "latent": say("Latent attention")}) == "layouts":
        _draw_layouts(top)
    else:
        _draw_latent(top)


def _draw_layouts(top: DeltaGenerator) -> None:
    problem(top, say("Every word's keys and values are kept (the KV cache), and a long text fills the memory."))
    picture, seed = st.container(), controls.seed()
    storing = quickly(sharing.layouts, seed)
    layouts = serving.answer(storing)
    captions = [say("Multi-head (MHA)"), say("Grouped-query (GQA)"), say("Multi-query (MQA)"), say("Latent (MLA)")]
    name = state.option("layout", layouts, "GQA")
    player = Frames("layout", say("Kind of attention"), list(layouts), captions, name, seconds=2.5)
    frames = [_layout_frame(*each) for each in layouts.items()]
    with picture:
        show.figure(Film("layouts", player, frames, "masked"))
    exports().add_array("all_weights", say("Weights of every head"), layouts[name].heads.weights)
    explain(
        "layouts",
        storing[name].attribute("heads").attribute("weights"),
        sharing.grouped,
        multihead.multi_head,
        modern.latent_attention,
    )


def _layout_frame(name: str, found: Stored) -> Frame:
    numbers, d_k = found.cache.shape[1], WIDTH // HEADS
    pairs = np.stack([found.heads.k[:, -1], found.heads.v[:, -1]], axis=1)  # (heads, 2, d_k), of the last word
    if name == "MLA":
        latent = Table("stored_0", say("Latent"), found.cache[-1:], [""], note="c", scale=_NUMBERS, digits=1)
        stored = [Box(latent)]
    else:
        count = numbers // (2 * d_k)
        stored = [_pair(f"stored_{i}", say("Pair {number}", number=i), pairs[i * HEADS // count]) for i in range(count)]
    heads = [say("Head {head}", head=head) for head in range(HEADS)]
    read = [
        _pair(f"read_{head}", title, pairs[head], f"stored_{head * len(stored) // HEADS}")
        for head, title in enumerate(heads)
    ]
    weights = [
        Box(Table(f"weights_{head}", title, found.heads.weights[head, -1:], [""], WORDS, scale=UNIT), [f"read_{head}"])
        for head, title in enumerate(heads)
    ]
    stages = [
        Stage(say("Stored for “{word}”", word=WORDS[-1]), stored, is_stored=True),
        Stage(say("Each head's key and value"), read),
        Stage(say("Where “{word}” looks", word=WORDS[-1]), weights),
    ]
    real = caches.bytes_per_token(caches.ARCHITECTURES[_USED_BY[name]])
    facts = [
        (say("Numbers stored in this example"), str(numbers)),
        (say("Different keys among the heads"), str(len(np.unique(pairs, axis=0)))),
        (say("Used by"), _USED_BY[name]),
        (say("That model's cache, all layers"), in_bytes(real)),
    ]
    flow = Flow("layout", say("What is stored for each word"), stages)
    return Frame(_layout_sentence(name, numbers), [flow], [Facts(say("For each word"), facts)])


def _pair(id: str, title: str, key_and_value: np.ndarray, *sources: str) -> Box:
    table = Table(id, title, key_and_value, ["k", "v"], scale=_NUMBERS, role="key", row_role="key", digits=1)
    return Box(table, sources, row_roles=("key", "value"))


def _layout_sentence(name: str, numbers: int) -> str:
    return {
        "MHA": say("Each head stores a key and a value of its own: {numbers} numbers for each word.", numbers=numbers),
        "GQA": say(
            "Two heads share each key and value: {numbers} numbers for each word. Each keeps its own query, so "
            "they still look at different words.",
            numbers=numbers,
        ),
        "MQA": say("All four heads share one key and one value: {numbers} numbers.", numbers=numbers),
        "MLA": say(
            "Only a short vector, the latent, is stored: {numbers} numbers. Each head makes its own keys from it.",
            numbers=numbers,
        ),
    }[name]


def _draw_latent(top: DeltaGenerator) -> None:
    problem(top, say("Making every key again from its latent, for each new word, would be slow."))
    picture, seed = st.container(), controls.seed()
    folding = quickly(sharing.foldings, seed)
    foldings = serving.answer(folding)
    line = Line(say("with a latent"), list(foldings), [each.error for each in foldings.values()])
    title, description = say("Error of the output"), say("The error falls as the latent grows wider")
    across, up = Ruler(say("numbers in the latent"), ticks=LATENT_WIDTHS), Ruler("", percent=True)
    errors = Curves("error", title, description, across, up, [line], height=260)
    captions = [say_count("{count} number", "{count} numbers", width) for width in foldings]
    latent = state.integer("latent", sharing.LATENT, 1, WIDTH)
    player = Frames("latent", say("Width of the latent"), list(foldings), captions, latent, seconds=0.9)
    frames = [_latent_frame(found, errors) for found in foldings.values()]
    with picture:
        show.figure(Film("latent", player, frames, equation="q · (c W)  =  (q Wᵀ) · c"))
    exports().add_array("all_scores", say("Scores of every head"), foldings[latent].folded.scores)
    scores = folding[latent].attribute("folded").attribute("scores")
    explain("latent", scores, modern.latent_attention, modern.folded_attention, sharing.narrowed)


def _latent_frame(found: Folding, errors: Curves) -> Frame:
    """Of head 0, and the last word's query. Vectors are columns."""
    width, plain, folded = found.latents.shape[1], found.plain, found.folded

    def vectors(id: str, title: str, note: str, rows: np.ndarray, role: str) -> Table:
        words = WORDS[-len(rows) :]
        return Table(id, title, rows.T, [""] * rows.shape[1], words, note, _NUMBERS, role, column_role=role or "key")

    def scores(id: str, title: str, note: str, values: np.ndarray) -> Table:
        return Table(id, title, values[0, -1:], WORDS[-1:], WORDS, note, _NUMBERS)

    latents, query = vectors("latents", say("Latents"), "c", found.latents, ""), plain.q[0, -1:]
    keys = vectors("keys", say("Make the keys"), "c W", plain.k[0], "key")
    folded_query = vectors("folded_query", say("Or fold W into the query"), "q Wᵀ", folded.q[0, -1:], "query")
    stages = [
        Stage(
            say("What head 0 has"),
            [Box(latents, room=(WIDTH, 3)), Box(vectors("query", say("Query"), "q", query, "query"))],
        ),
        Stage(say("Two ways"), [Box(keys, ["latents"]), Box(folded_query, ["query"], room=(WIDTH, 1))]),
        Stage(
            say("One result"),
            [
                Box(scores("scores", say("Scores"), "q · (c W)", plain.scores), ["keys"]),
                Box(scores("folded_scores", say("Folded scores"), "(q Wᵀ) · c", folded.scores), ["folded_query"]),
            ],
        ),
    ]
    gap = number(largest_gap(plain.scores, folded.scores))
    same = say("Both ways give the same scores, to within {gap}.", gap=gap)
    cost = say(
        "Storing {width} in place of 16 numbers changes the output by {error:.0%}.", width=width, error=found.error
    )
    return Frame(sentences(same, cost), [Flow("folding", say("Latent attention"), stages)], [errors], width)
