"""What attention costs: counted by the calculator, and measured in the race."""

import pandas as pd
import streamlit as st

from attention_core.experiments import cost as costs
from attention_core.experiments import race
from attention_core.experiments.race_runner import WIDTH, WINDOW
from attention_core.figures.charts import curves
from attention_core.ui import prose
from attention_core.ui.visit import serving
from attention_core.ui.visit.exports import exports
from attention_core.ui.widgets import controls, show, snippets

_IMPORTS = "from attention_core.experiments import cost, race"
_LENGTHS = [2**power for power in range(7, 21)]
_RACERS = {
    "naive": "naive",
    "flash": "flash",
    "window": f"window of {WINDOW}",
    "linear": "linear",
    "pytorch": "PyTorch",
}


def cost() -> None:
    with controls.row():
        length = controls.steps("length", "Length, n", _LENGTHS, 8192, width=240)
        model: dict = {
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
        f"{length:,} tokens make {found.pairs:,} pairs, "
        f"and one head's matrix of them takes {costs.in_bytes(found.head_matrix_bytes)}."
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
            "memory",
            "Memory against length",
            drawing,
            "The matrices grow with the square of the length, the cache with the length",
        )
    exports().add_table("cost", "Cost by length", table)
    show.code(lambda: snippets.script(_IMPORTS, result=snippets.call("cost.by_length", _LENGTHS, **model)), costs.cost)


def run_race() -> None:
    with controls.row():
        longest = controls.steps("longest", "Up to length", race.LENGTHS[2:], 4096, width=240)
        options: dict = {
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
            show.chart(column, title.capitalize(), drawing, f"{title} against length, for each kernel")
    if results["predicted"].any():
        prose.small(
            "The dashed line is predicted, not run: at those lengths the naive form would not fit the memory budget."
        )
    columns = {
        "kernel": "Kernel",
        "length": "Length",
        "seconds": show.decimals("Seconds", 4),
        "megabytes": show.decimals("MB", 1),
        "error": st.column_config.NumberColumn("Error", format="%.1e"),
        "predicted": "Predicted",
    }
    show.csv_table("race", "The race", results, columns, height=220)
    show.code(lambda: snippets.script(_IMPORTS, result=f"{snippets.call('race.Race', longest, **options)}.finish()"))
