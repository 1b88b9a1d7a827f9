"""The words and scores that the mask acts on."""

from dataclasses import dataclass

from attention_core.arrays import Floats
from attention_core.experiments import masking
from attention_core.phrases import say
from attention_core.text.labels import visible
from attention_core.ui import prose
from attention_core.ui.widgets import controls
from attention_core.ui.widgets.editor import Editors, Matrix, within_limit


@dataclass(frozen=True)
class Example:
    tokens: list[str]
    qkv: tuple[Floats, Floats, Floats]
    scale: float | None


def ask() -> Example:
    sources = {"random": say("Random"), "typed": say("Typed by me")}
    with controls.row():
        if controls.segments("scores_from", say("Scores"), sources, "random", resets=("changed",)) == "random":
            return _random()
    return _typed()


def _random() -> Example:
    text = controls.text("text", say("Words"), masking.SENTENCE, resets=("changed",), width=340)
    seed = controls.seed()
    tokens = [within_limit(visible(word)) for word in masking.words_of(text)]
    if not 0 < len(tokens) <= masking.MOST_WORDS:
        prose.halt(say("There are {count} words. Type 1 to {most}.", count=len(tokens), most=masking.MOST_WORDS))
    return Example(tokens, masking.random_qkv(len(tokens), seed), None)


def _typed() -> Example:
    matrix = Matrix("scores", say("Raw scores"), masking.SCORES, "tokens", "tokens", say("not scaled"))
    editors = Editors([matrix], {"tokens": ("I", "love", "it")})
    editors.draw("scores")
    editors.paste_box()
    scores = editors.values()["scores"]
    rows, columns = scores.shape
    if rows != columns:
        message = say(
            "These scores are {rows} × {columns}. Give each token a row and a column.", rows=rows, columns=columns
        )
        prose.halt(message, is_error=True)
    return Example(editors.tokens("tokens"), masking.qkv_with_scores(scores), 1.0)
