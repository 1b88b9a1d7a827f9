"""The example that the projection lab starts from, and its matrices."""

from attention_core.experiments import presets
from attention_core.phrases import say
from attention_core.ui.widgets import controls
from attention_core.ui.widgets.editor import Editors, Matrix

_EDITS = ("x", "wq", "wk", "wv", "tokens", "before")


def pick_example() -> tuple[presets.Projection, str]:
    """The chosen example, and what must be said about where it comes from."""
    choices = {
        "worked": say("Worked example"),
        "identity": say("Identity matrices"),
        "random": say("Random"),
        "planted": say("Hand-set links"),
    }
    preset, remark = controls.segments("preset", say("Example to start from"), choices, "worked", resets=_EDITS), ""
    if preset == "planted":
        about = say("How hard each query is pulled toward its chosen key. At 1 the links are too weak to see.")
        strength = controls.slider(
            "strength",
            say("Strength of the links"),
            0.0,
            12.0,
            presets.VISIBLE_STRENGTH,
            resets=_EDITS,
            width=240,
            help=about,
        )
        example = presets.planted(strength, controls.seed(presets.PLANTED_SEED, resets=_EDITS))
        remark = say("These links between words were set by hand, and not learned.")
    elif preset == "random":
        example = presets.random(controls.seed(resets=_EDITS))
    else:
        example = presets.worked() if preset == "worked" else presets.identity()
    controls.action(say("Clear my edits"), dict.fromkeys(_EDITS), icon=":material/restart_alt:", type="tertiary")
    return example, remark


def editors_for(start: presets.Projection) -> Editors:
    matrices = [
        Matrix("x", "X", start.x, "tokens", "width", say("the tokens")),
        Matrix("wq", "Wq", start.wq, "width", "d_k", say("makes queries"), "query"),
        Matrix("wk", "Wk", start.wk, "width", "d_k", say("makes keys"), "key"),
        Matrix("wv", "Wv", start.wv, "width", "d_v", say("makes values"), "value"),
    ]
    return Editors(matrices, {"tokens": start.tokens}, remembers=True)
