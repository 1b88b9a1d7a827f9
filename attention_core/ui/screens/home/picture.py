"""The home page's live picture."""

from attention_core.arrays import Floats
from attention_core.attention import AttentionTrace, attend
from attention_core.experiments import presets, welcome
from attention_core.figures.glance import GlanceFigure
from attention_core.phrases import say
from attention_core.text.maps import HeadMap, map_of_trace
from attention_core.ui import prose
from attention_core.ui.visit import state
from attention_core.ui.visit.calls import Call, at_once, given
from attention_core.ui.widgets import controls, readings, show


def picture() -> Call[Floats]:
    """Returns the call for its weights. A link that names a `strength` shows relations that are planted by hand."""
    if state.is_chosen("strength"):
        strength = controls.slider(
            "strength", say("Strength of the hand-set links between words"), 0.0, 12.0, presets.VISIBLE_STRENGTH
        )
        example = presets.planted(strength)
        trace = attend(*example.project())
        _draw(say("Planted relations"), {"planted": map_of_trace(trace, example.tokens)}, "planted", "cat")
        prose.small(say("These links between words were set by hand, and not learned."))
        return _weights_of(trace)

    ending = state.option("ending", welcome.ENDINGS, welcome.ENDINGS[0])
    heads = {each: welcome.recorded_head(each) for each in welcome.ENDINGS}
    maps = {each: map_of_trace(*head) for each, head in heads.items()}
    _draw(say("One head of BERT"), maps, ending, "it")
    return _weights_of(heads[ending][0])


def _weights_of(trace: AttentionTrace) -> Call[Floats]:
    inputs = given("q", trace.q), given("k", trace.k), given("v", trace.v)
    return at_once(attend, *inputs).named("trace").attribute("weights")


def _draw(title: str, maps: dict[str, HeadMap], variant: str, first_word: str) -> None:
    shown = maps[variant]
    last = len(shown.values) - 1
    row = state.integer("token", shown.rows.labels.index(first_word), -1, last)
    column = state.integer("key", -1, -1, last)
    pinned = (shown.telling_row() if row < 0 else row, None if column < 0 else column)
    sentences = {name: tuple(readings.of_row(each, i) for i in range(last + 1)) for name, each in maps.items()}
    show.figure(GlanceFigure("head", title, maps, {**sentences}, variant, *pinned), lead=True)
