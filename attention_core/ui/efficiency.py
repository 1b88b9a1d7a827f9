"""The topics of the efficient-attention page. Each draws itself and its code."""

import numpy as np
import pandas as pd
import streamlit as st

from attention_core import attend, kernels, masks
from attention_core.analysis.maps import map_of_trace
from attention_core.experiments import cost as costs
from attention_core.experiments import kernel_demos, race
from attention_core.experiments.race_runner import WIDTH, WINDOW
from attention_core.kernels import linearised, patterned, tiled
from attention_core.kernels.online_softmax import OnlineSoftmax
from attention_core.ui import controls, mask_picker, prose, serving, show, snippets, stages, state
from attention_core.ui.charts import curves
from attention_core.ui.figures import UNIT, HeadFigure, Scale, Table

_IMPORTS = "from attention_core import kernels, masks\nfrom attention_core.experiments import cost, kernel_demos, race"
_LENGTHS = [2**power for power in range(7, 21)]
_RACERS = {
    "naive": "naive",
    "flash": "flash",
    "window": f"window of {WINDOW}",
    "linear": "linear",
    "pytorch": "PyTorch",
}


def _row() -> st.delta_generator.DeltaGenerator:
    return st.container(horizontal=True, vertical_alignment="bottom", gap="medium")


def _inputs(n: int, width: int, seed: int, spread: float = 1.0) -> str:
    return f"q, k, v = kernel_demos.random_qkv({n}, {width}, {seed}, {spread})"


def cost() -> None:
    with _row():
        length = controls.steps("length", "Length, n", _LENGTHS, 8192, width=240)
        model = {
            "width": controls.number("width", "Width", 1, 65536, 768, width=110),
            "heads": (heads := controls.number("heads", "Heads", 1, 1024, 12, resets=("kv_heads",), width=100)),
            "kv_heads": controls.number("kv_heads", "Key/value heads", 1, 1024, heads, width=120),
            "layers": controls.number("layers", "Layers", 1, 1024, 12, width=100),
            "batch": controls.number("batch", "Batch", 1, 65536, 1, width=100),
            "dtype": controls.menu(
                "dtype", "Numbers", {name: name for name in costs.BYTES_PER_NUMBER}, "float32", width=120
            ),
        }
    found = costs.cost(length, **model)
    prose.takeaway(
        f"{length:,} tokens make {found.pairs:,} pairs, and one head's matrix of them takes {costs.in_bytes(found.head_matrix_bytes)}."
    )
    figures, picture = st.columns([2, 3], gap="medium")
    with figures:
        prose.listing(
            "In one forward pass",
            [
                ("Pairs in one head", f"{found.pairs:,}"),
                ("Attention's arithmetic", costs.in_flops(found.flops)),
                ("One head's matrix", costs.in_bytes(found.head_matrix_bytes)),
                ("Every head's matrix", costs.in_bytes(found.all_matrices_bytes)),
                ("KV cache", costs.in_bytes(found.cache_bytes)),
            ],
        )
        prose.lesson("efficient_attention", "cost")
    table = costs.by_length(_LENGTHS, **model)
    with picture:
        stores = {"all_matrices_bytes": "every matrix", "cache_bytes": "KV cache"}
        rows = pd.concat([table.assign(store=name, megabytes=table[column] / 2**20) for column, name in stores.items()])
        drawing = curves.lines(
            rows,
            ("length", "tokens"),
            ("megabytes", "MiB"),
            "store",
            log="xy",
            ticks=_LENGTHS[::2],
            marker=length,
            height=280,
        )
        show.chart(
            "Memory against length",
            drawing,
            "The matrices grow with the square of the length, the cache with the length",
        )
    show.exports().tables["Cost by length"] = lambda: table
    show.code(lambda: snippets.script(_IMPORTS, result=snippets.call("cost.by_length", _LENGTHS, **model)), costs.cost)


def flash() -> None:
    n, width = 12, 4
    with _row():
        tile = controls.slider("tile", "Tile", 2, 6, 4, resets=("step",), width=140)
        is_causal = controls.toggle("causal", "Causal mask", True, resets=("step",))
        seed = controls.seed()
        q, k, v = kernel_demos.random_qkv(n, width, seed)
        mask = masks.causal() if is_causal else None
        steps = kernel_demos.flash_steps(q, k, v, mask, tile)
        index = controls.slider("step", "Step", 1, len(steps), min(5, len(steps)), width=320) - 1
    step, exact, names = steps[index], attend(q, k, v, mask), [str(i) for i in range(n)]
    rose = int(((step.largest > step.largest_before) & np.isfinite(step.largest_before)).sum())
    news = (
        "These are their first keys."
        if np.isneginf(step.largest_before).all()
        else f"In {rose} of {len(step.rows)} rows a larger score turns up, so the sums so far shrink to match."
    )
    prose.takeaway(f"Queries {step.rows[0]} to {step.rows[-1]} meet keys {step.keys[0]} to {step.keys[-1]}. {news}")
    scores, sums = st.columns([6, 5], gap="small")
    with scores:
        cells = [(row, key) for row in step.rows for key in step.keys]
        note = f"only the outlined tile is in memory; {(-(-n // tile)) ** 2 - len(steps)} tiles are skipped"
        show.matrices("scores", [Table("scores", "Scores", exact.logits, names, names, note, marked=cells, digits=1)])
    with sums:
        rows = [names[row] for row in step.rows]
        running = np.concatenate([step.largest_before, step.largest, step.total], axis=1)
        show.matrices(
            "running",
            [
                Table(
                    "running",
                    "Running",
                    running,
                    rows,
                    ["max before", "max now", "sum"],
                    "of exp(score − max)",
                    column_role="muted",
                ),
                Table("so_far", "Output so far", step.output, rows, scale=Scale("signed", -3, 3)),
                Table("exact", "Exact output", exact.output[step.rows], rows, scale=Scale("signed", -3, 3)),
            ],
        )
        output = kernels.flash(q, k, v, mask, tile=tile)
        prose.small(
            f"After the last step, the largest difference from plain attention is {np.abs(output - exact.output).max():.1e}."
        )
    show.exports().arrays["Output"] = output
    prose.lesson("efficient_attention", "flash")
    result = f"kernels.flash(q, k, v, {'masks.causal()' if is_causal else None}, tile={tile})"
    show.code(
        lambda: snippets.script(_IMPORTS, _inputs(n, width, seed), result=result),
        tiled.flash_one_head,
        OnlineSoftmax.absorb,
    )


def sparse() -> None:
    choosing, picture = st.columns(2, gap="medium")
    with choosing:
        with _row():
            n = controls.steps("n", "Length, n", (64, 128, 256, 512), 256, width=200)
            seed = controls.seed()
        picked = mask_picker.pick_mask(n, ["window", "strided"], ["causal"], {"window": 16, "stride": 16})
        if not state.current().shown["patterns"] or picked.mask is None:
            prose.halt("Choose at least one pattern to look at. Without one, nothing is sparse.")
        q, k, v = kernel_demos.random_qkv(n, 16, seed)
        exact, output = attend(q, k, v, picked.mask), kernels.sparse(q, k, v, picked.mask)
        scored = patterned.pairs_scored(picked.mask, n, n)
        prose.takeaway(
            f"The mask allows {exact.allowed.sum():,} of {n * n:,} pairs. The kernel scores {scored:,} ({scored / n**2:.0%}), "
            f"in small blocks, and differs from masked attention by at most {np.abs(output - exact.output).max():.0e}."
        )
        prose.lesson("efficient_attention", "sparse")
    with picture:
        shown = map_of_trace(exact, [str(i) for i in range(n)])
        show.head(
            "weights",
            HeadFigure(
                "Sparse weights",
                shown,
                Scale.fitting("weights", shown.values, log=True),
                lines=False,
                sentence=False,
                height=470,
            ),
        )
    show.exports().arrays["Output"] = output
    show.code(
        lambda: snippets.script(_IMPORTS, _inputs(n, 16, seed), result=f"kernels.sparse(q, k, v, {picked.source})"),
        patterned.sparse_one_head,
    )


def linear() -> None:
    n, width = 24, 16
    with _row():
        spread = controls.slider("spread", "Size of Q and K (sharpness)", 0.25, 3.0, 1.5, step=0.25, width=240)
        is_causal, seed = controls.toggle("causal", "Causal mask"), controls.seed()
    q, k, v = kernel_demos.random_qkv(n, width, seed, spread)
    exact, output = attend(q, k, v, masks.causal() if is_causal else None), kernels.linear(q, k, v, causal=is_causal)
    prose.takeaway(
        f"On the same Q, K and V, linear attention's output is {kernel_demos.relative_error(output, exact.output):.0%} away from softmax's."
    )
    softmax = map_of_trace(exact, [str(i) for i in range(n)])
    implied = type(softmax)(kernel_demos.linear_weights(q, k, is_causal), softmax.rows, softmax.rows, softmax.allowed)
    scale, slots = Scale.fitting("weights", softmax.values, implied.values), st.columns(3, gap="medium")
    for (title, shown), slot in zip(
        {"Softmax weights": softmax, "Linear weights": implied}.items(), slots, strict=False
    ):
        with slot:
            st.markdown(f"**{title}**")
            show.head(title, HeadFigure(title, shown, scale, lines=False, sentence=False, link="linear", height=330))
    with slots[2]:
        errors = kernel_demos.linear_error(n, width, is_causal, seed)
        drawing = curves.lines(
            errors, ("spread", "size of Q and K"), ("error", "relative error"), "method", marker=spread, height=260
        )
        show.chart(
            "Error against softmax",
            drawing,
            "The error of linear attention, beside that of a plain average of the values",
        )
    show.exports().arrays["Output"] = output
    show.exports().tables["Error against softmax"] = lambda: errors
    prose.lesson("efficient_attention", "linear")
    show.code(
        lambda: snippets.script(
            _IMPORTS, _inputs(n, width, seed, spread), result=f"kernels.linear(q, k, v, causal={is_causal})"
        ),
        linearised.linear_one_head,
    )


def cache() -> None:
    with _row():
        n, seed = controls.slider("tokens", "Tokens written", 2, 12, 8, width=320), controls.seed()
    q, k, v = (x[:n] for x in kernel_demos.random_qkv(12, 8, seed))
    decoded, exact = kernels.decode(q, k, v), attend(q, k, v, masks.causal())
    prose.takeaway(
        f"The newest token needs only its own row. For {n} tokens the cache scores {decoded.pairs_with_cache} pairs instead of "
        f"{decoded.pairs_without_cache}, and differs from full causal attention by at most {np.abs(decoded.output - exact.output).max():.0e}."
    )
    weights, picture = st.columns([3, 2], gap="medium")
    with weights:
        names, newest = [str(i) for i in range(n)], [(n - 1, key) for key in range(n)]
        show.matrices(
            "weights",
            [
                stages.weights_table(
                    exact, names, names, note="the outlined row is the only new work", marked=newest, scale=UNIT
                )
            ],
        )
    with picture:
        drawing = curves.lines(
            kernel_demos.cache_work(128),
            ("tokens", "tokens written"),
            ("pairs", "pairs scored so far"),
            "method",
            log="xy",
            points=False,
            marker=n,
            ticks=(1, 4, 16, 64),
            height=250,
        )
        show.chart("Work saved by the cache", drawing, "Pairs scored so far, with and without a cache")
    show.exports().arrays["Output"] = decoded.output
    prose.lesson("efficient_attention", "cache")
    show.code(
        lambda: snippets.script(
            _IMPORTS, _inputs(12, 8, seed), result=f"kernels.decode(q[:{n}], k[:{n}], v[:{n}]).output"
        ),
        kernels.KVCache.step,
    )


def run_race() -> None:
    with _row():
        longest = controls.steps("longest", "Up to length", race.LENGTHS[2:], 4096, width=240)
        options = {
            "causal": controls.toggle("causal", "Causal mask"),
            "with_pytorch": controls.toggle("pytorch", "Add PyTorch's fused kernel"),
            "seed": controls.seed(),
        }
    key = ("race", longest, *options.values())
    results = serving.run_job(key, serving.remembered(key, lambda: race.Race(longest, **options)), None, "kernels")
    if results is None:
        return
    growth = ", ".join(f"{_RACERS[name]} {power:.1f}" for name, power in race.exponents(results, "seconds").items())
    prose.takeaway(
        f"Measured on this server, in float32 with {WIDTH} dimensions. Time grows as the length to the power: {growth}."
    )
    titles = {"seconds": "seconds", "megabytes": "peak memory, MB", "error": "largest error against full softmax"}
    for (column, title), slot in zip(titles.items(), st.columns(3), strict=True):
        powers = race.exponents(results, column)
        names = {
            name: _RACERS[name] + ("" if column == "error" else f" ∝ n^{power:.1f}") for name, power in powers.items()
        }
        rows = results.assign(
            kernel=results["kernel"].map(names), theory=results[column].where(results["kernel"] == "naive")
        )
        rows[column] = rows[column].mask(rows["predicted"])
        with slot:
            drawing = curves.lines(
                rows, ("length", "tokens"), (column, title), "kernel", log="xy", ticks=race.LENGTHS[::2], height=240
            )
            show.chart(title.capitalize(), drawing, f"{title} against length, for each kernel")
    if results["predicted"].any():
        prose.small(
            "The dashed line is predicted, not run: at those lengths the naive form would not fit the memory budget."
        )
    columns = {
        "kernel": "Kernel",
        "length": "Length",
        "seconds": show.figures("Seconds", 4),
        "megabytes": show.figures("MB", 1),
        "error": st.column_config.NumberColumn("Error", format="%.1e"),
        "predicted": "Predicted",
    }
    show.csv_table("The race", results, columns, height=220)
    show.code(lambda: snippets.script(_IMPORTS, result=f"{snippets.call('race.Race', longest, **options)}.finish()"))


TOPICS = {
    "cost": ("Cost", cost),
    "flash": ("Flash", flash),
    "sparse": ("Sparse", sparse),
    "linear": ("Linear", linear),
    "cache": ("KV cache", cache),
    "race": ("Race", run_race),
}
