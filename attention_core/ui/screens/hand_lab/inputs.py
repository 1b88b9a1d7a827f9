"""The hand lab's matrices: one X, or Q, K and V apart."""

from attention_core.experiments import presets
from attention_core.phrases import say
from attention_core.ui.widgets.editor import Editors, Matrix


def editors_for(is_self: bool) -> Editors:
    if is_self:
        x = Matrix("x", "X", presets.X, "tokens", "d_k", say("serves as Q, K and V"))
        return Editors([x], {"tokens": presets.TOKENS})
    matrices = [
        Matrix("q", "Q", presets.CROSS_Q, "queries", "d_k", say("what each token looks for"), "query"),
        Matrix("k", "K", presets.CROSS_K, "keys", "d_k", say("how each token is found"), "key"),
        Matrix("v", "V", presets.CROSS_V, "keys", "d_v", say("what each token hands over"), "value"),
    ]
    return Editors(matrices, {"queries": presets.CROSS_QUERIES, "keys": presets.TOKENS})
