"""A circuit belongs to its model and task. When either changes, it waits in the state under a name that says whose."""

from attention_core.models.catalogue import GPT2
from attention_core.server import access
from attention_core.ui.visit import state

THE_WORK = ("circuit", "edges", "names")
THE_CIRCUIT = (*THE_WORK, "receivers", "node")  # its names in the page's state
USUAL_TASK = "indirect_object"


def changing_to(*, model: str = "", task: str = "", takes_a_copy: bool = False) -> dict[str, str | None]:
    """The values that put this circuit aside and bring back the one that was left there, if any."""
    chosen = state.current().chosen
    now = access.in_full(chosen.get("model", GPT2)), chosen.get("prompts", USUAL_TASK)
    here, there = ".".join(now), f"{access.in_full(model or now[0])}.{task or now[1]}"
    if here == there:
        return {}
    values = {f"{name}.{here}": chosen.get(name) for name in THE_WORK}
    if not takes_a_copy:
        values |= {name: chosen.get(f"{name}.{there}") for name in THE_CIRCUIT}
    return values | dict.fromkeys(f"{name}.{there}" for name in THE_WORK)


def holds_another() -> bool:
    return any(name.startswith("circuit.") and text for name, text in state.current().chosen.items())
