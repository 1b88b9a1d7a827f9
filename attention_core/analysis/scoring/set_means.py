"""A result for each prompt of a set, summed up."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from attention_core.arrays import mean_and_spread

if TYPE_CHECKING:
    import pandas as pd


def mean_over_prompts(by_prompt: pd.DataFrame) -> pd.DataFrame:
    """From a table made with `by_prompt=True`: each row's mean `effect`, its `spread`, and its count of `prompts`.

    Prompts that a stopped job has not reached are passed over.
    """
    count = by_prompt["prompt"].nunique()
    table = by_prompt.head(len(by_prompt) // count).drop(columns="prompt")
    effects = by_prompt["effect"].to_numpy().reshape(count, -1)
    table["effect"], spread = mean_and_spread(effects)
    table.insert(list(table).index("effect") + 1, "spread", spread)
    if "after" in table:
        table["after"] = mean_and_spread(by_prompt["after"].to_numpy().reshape(count, -1))[0]
        table["before"] = table["after"] - table["effect"]
    return table.assign(prompts=np.isfinite(effects).sum(axis=0))
