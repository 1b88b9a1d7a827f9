"""The words around the attention formula, which views/web/shared/formula.js draws."""

from attention_core.phrases import say


def steps() -> dict[str, str]:
    return {"score": say("1 Score"), "scale": say("2 Scale"), "softmax": say("3 Softmax"), "mix": say("4 Mix")}


def words(with_steps: bool = False) -> dict[str, object]:
    label = say("The attention formula: the softmax of Q times K transposed over the square root of dₖ, times V")
    return {"label": label, "steps": steps()} if with_steps else {"label": label}
