"""The same weights in PyTorch's own module."""

import numpy as np

from attention_core.experiments.torch_check import TorchResult
from attention_core.figures.multi_head import MultiHeadFigure
from attention_core.figures.scale import UNIT
from attention_core.figures.table import Table, Tables
from attention_core.phrases import say
from attention_core.ui import prose
from attention_core.ui.widgets import show


def draw(figure: MultiHeadFigure, theirs: TorchResult) -> None:
    ours, queries, keys = figure.trace, figure.queries, figure.keys
    prose.takeaway(
        say(
            "With the same weights, PyTorch's output differs by at most {output:.0e} and its weights by {weights:.0e}. "
            "It returns them averaged, {averaged}, unless you ask for each head's, {per_head}. "
            "Its boolean mask is the opposite of ours.",
            output=np.abs(theirs.output - ours.output).max(),
            weights=np.abs(theirs.per_head - ours.heads.weights).max(),
            averaged=theirs.averaged.shape,
            per_head=theirs.per_head.shape,
        )
    )
    tables = [
        Table("averaged", say("PyTorch, averaged"), theirs.averaged[0], queries, keys, scale=UNIT),
        *(
            Table(f"torch{head}", say("PyTorch, head {head}", head=head), weights, queries, keys, scale=UNIT)
            for head, weights in enumerate(theirs.per_head[0])
        ),
        Table("ours", say("Our mask"), 1.0 * ours.heads.allowed[0, 0], queries, keys, say("1: allowed"), UNIT),
        Table("theirs", say("PyTorch's mask"), 1.0 * theirs.attn_mask, queries, keys, say("1: blocked"), UNIT),
    ]
    show.figure(Tables(*tables))
