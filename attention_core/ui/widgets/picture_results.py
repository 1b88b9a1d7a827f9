"""What the pages about a picture share: the heads that find things, and an answer beside what it became."""

from attention_core import analysis
from attention_core.analysis.pictures.blocking import ChangedAnswer
from attention_core.analysis.pictures.finding import finders_in
from attention_core.models.card import Head
from attention_core.models.looking import known_finders
from attention_core.phrases import say
from attention_core.text.numbers import number
from attention_core.ui import prose
from attention_core.ui.visit import serving
from attention_core.ui.visit.calls import call
from attention_core.ui.widgets.prompt_input import Asked


def finders(asked: Asked) -> tuple[Head, ...]:
    """A model that is not on the menu is measured now. Until that ends, it has none."""
    if known := known_finders(asked.card.name):
        return known
    measuring = call(analysis.finding_heads, asked.model)
    so_far = serving.follow(measuring, say("test questions"), ask_first=say("Find the heads that locate objects"))
    if so_far.result is None or so_far.done < so_far.total:
        return ()
    if not (found := finders_in(so_far.result)):
        prose.small(say("No head of this model found the right shape in the test pictures."))
    return found


def names(heads: tuple[Head, ...]) -> str:
    return ", ".join(f"{layer}.{head}" for layer, head in heads)


def show_change(changed: ChangedAnswer) -> None:
    after = prose.quoted(changed.after.strip())
    scores = {"before": number(changed.score_before, 2), "after": number(changed.score_after, 2)}
    if changed.after.strip() == changed.before.replace("␣", " ").strip():
        prose.takeaway(say("The model still answers {answer}", answer=after))
    else:
        prose.takeaway(say("The model now answers {answer}", answer=after))
    prose.small(
        say(
            "The old answer's score (its log-probability) goes from {before} to {after}, a fall of {fall}.",
            fall=number(changed.fall, 2),
            **scores,
        )
    )
