"""Path patching (Wang et al. 2022), as its definition reads. `quick_sweeps.py` is tested against it."""

from collections.abc import Callable, Sequence

from torch import Tensor

from attention_core.models.card import Head
from attention_core.models.hooks.capture import Call, Probe
from attention_core.models.hooks.changing.activations import activation, output_with
from attention_core.models.hooks.changing.interventions import HeadSite


def through_paths(
    run: Callable[[Probe], Tensor], held: Sequence[Tensor], receivers: Sequence[Head], site: HeadSite
) -> Tensor:
    """The logits when a change reaches the receivers' `site` directly, and nothing else. `run` is one pass.

    `held` is each layer's output from a clean run, with only the sender's changed. No receivers means the logits.
    """
    arrived = {}

    # 1. Hold every head. The change can now travel only along the residual stream and through the MLPs.
    def hold(call: Call) -> Tensor:
        arrived[call.index] = activation(call, site)
        return held[call.index]

    logits = run(hold)
    if not receivers:
        return logits

    # 2. Run afresh. Only the receivers take what arrived, and everything after them is free to respond.
    return run(lambda call: received(call, arrived[call.index], receivers, site))


def received(call: Call, arrived: Tensor, receivers: Sequence[Head], site: HeadSite) -> Tensor:
    """One layer's output, when its receivers find `arrived` at their site."""
    value, heads = activation(call, site), [head for layer, head in receivers if layer == call.index]
    value[:, heads] = arrived[:, heads]
    return output_with(call, site, value)
