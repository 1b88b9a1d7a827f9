"""The KV cache, token by token."""

import numpy as np
import streamlit as st

from attention_core import attend, kernels, masks
from attention_core.experiments import kernel_demos
from attention_core.experiments.kernel_demos import WORDS
from attention_core.figures.curves import Curves, Ruler, lines_of
from attention_core.figures.film import Cells, Film, Frame, Ribbons, Word
from attention_core.figures.frames import Frames
from attention_core.figures.scale import UNIT, Scale
from attention_core.figures.table import Table
from attention_core.kernels import plain
from attention_core.phrases import say, say_count
from attention_core.ui import prose
from attention_core.ui.screens.efficient_attention.explaining import explain, gap, random_qkv
from attention_core.ui.visit import serving, state
from attention_core.ui.visit.calls import at_once
from attention_core.ui.widgets import controls, show

_WIDTH, _LONGEST = 8, len(WORDS)


def draw() -> None:
    picture, seed = st.container(), controls.seed()
    inputs = random_qkv(_LONGEST, _WIDTH, seed)
    q, k, v = map(serving.answer, inputs)
    exact, counts = attend(q, k, v, masks.causal()), range(1, _LONGEST + 1)
    weights, work = np.where(exact.allowed, exact.weights, np.nan), _work()
    with_cache, without = (np.asarray(line.y, int) for line in reversed(work.lines))

    def frame(n: int) -> Frame:
        words, newest = WORDS[:n], range(n - 1, n)
        sentence = say_count(
            "“{word}” joins the cache, and needs {count} new score. That makes {cached} so far, against "
            "{afresh} with no cache.",
            "“{word}” joins the cache, and needs {count} new scores. That makes {cached} so far, against "
            "{afresh} with no cache.",
            n,
            word=words[-1],
            cached=with_cache[n - 1],
            afresh=without[n - 1],
        )
        keys, query = [Word(word, j, "key") for j, word in enumerate(words)], Word(words[-1], n - 1, "query")
        looks = Ribbons("looks", say("The newest query reads the cache"), keys, [query], weights[newest, :n], _LONGEST)
        stores = [
            _store("keys", say("Cached keys"), k[:n], "key"),
            _store("values", say("Cached values"), v[:n], "value"),
        ]
        note = say("the outlined row is the only new work")
        table = Table("softmax", say("Weights"), weights[:n, :n], words, words, note, UNIT, masked_text="")
        rows = Cells(table, (newest, range(n)), room=(_LONGEST, _LONGEST))
        return Frame(sentence, [looks, *stores], [rows, work], n)

    n = state.integer("tokens", 8, 1, _LONGEST)
    captions = [say_count("{count} token", "{count} tokens", count) for count in counts]
    player = Frames("tokens", say("Tokens written"), counts, captions, n, 0.8)
    with picture:
        show.figure(Film("cache", player, [frame(count) for count in counts], "masked"))
    output = serving.settled(at_once(kernels.decode, *(each[:n] for each in inputs)).attribute("output"))
    prose.small(
        say(
            "The output differs from ordinary causal attention by at most {gap}.",
            gap=gap(serving.answer(output), exact.output[:n]),
        )
    )
    explain("cache", output, plain.decode)


def _store(id: str, title: str, vectors: np.ndarray, role: str) -> Cells:
    """A column for each token so far."""
    n, dimensions = len(vectors), [str(i + 1) for i in range(_WIDTH)]
    scale = Scale("signed", -3, 3)
    table = Table(id, title, vectors.T, dimensions, WORDS[:n], scale=scale, role=role, column_role=role, compact=True)
    return Cells(table, (range(_WIDTH), range(n - 1, n)), room=(_WIDTH, _LONGEST))


def _work() -> Curves:
    names = {"without a cache": say("without a cache"), "with a cache": say("with a cache")}
    work = kernel_demos.cache_work(_LONGEST)
    lines = lines_of(work.assign(method=work["method"].map(names)), "tokens", "pairs", "method")
    description = say("Pairs scored so far, with and without a cache")
    return Curves("work", say("Pairs scored"), description, Ruler(say("tokens written")), Ruler(""), lines, height=150)
