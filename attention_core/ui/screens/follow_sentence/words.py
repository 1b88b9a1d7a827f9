"""Everything that the picture says. The browser fills in what is left in doubled braces."""

from attention_core.analysis.stream.journey import STRIP
from attention_core.models.card import Anatomy, Card
from attention_core.phrases import say, say_as, sentences

OPENS = ("tokens", "embedding", "before", "qkv", "weights", "mixed", "stream", "mlp", "after", "answer")


def stages(card: Card, anatomy: Anatomy) -> dict[str, dict[str, str]]:
    """Each stage's heading, and its part of the narration."""
    width, heads = anatomy.width, card.shape()[1]
    told = {
        "tokens": (
            say("Tokens"),
            say("and their ids"),
            say("The text is cut into tokens, and each becomes a number. “{{token}}” is number {{id}}."),
        ),
        "embedding": (say("Embedding"), *_embedding(anatomy)),
        "before": (
            say("Layers"),
            "{before}",
            say("Earlier layers ({{before}}) have each added to the vector. Layer {{layer}} is opened up next."),
        ),
        "qkv": ("Q · K · V", say("head {{head}}"), _qkv(heads, anatomy)),
        "weights": (say("Attention"), say("weights"), _weights(card)),
        "mixed": (
            say("Mixed"),
            say("values"),
            say("The values are added up, each times its weight. That sum is what head {{head}} gives “{{token}}”."),
        ),
        "stream": (
            say_as("addition to the residual stream", "Add"),
            say("all {heads} heads", heads=heads),
            _stream(heads, anatomy),
        ),
        "mlp": (say("MLP"), *_mlp(anatomy)),
        "after": (
            say("Layers"),
            "{after}",
            say(
                "Later layers ({{after}}) do the same with their own weights, each adding to the {width} numbers.",
                width=width,
            ),
        ),
        "answer": _answer(card),
    }
    return {stage: dict(zip(("title", "note", "story"), each, strict=True)) for stage, each in told.items()}


def words(card: Card) -> dict[str, str]:
    takeaways = {
        "next_token": say("The likeliest next token is “{{answer}}”, at {{chance}}."),
        "fill_mask": say("The likeliest token for this place is “{{answer}}”, at {{chance}}."),
        "classify": say("The likeliest class is “{{answer}}”, at {{chance}}."),
    }
    return {
        "takeaway": takeaways[card.task or ""],
        "looks": say("In head {{head}}, “{{token}}” looks most at “{{key}}” ({{percent}}%)."),
        "looks_evenly": say("In head {{head}}, “{{token}}” looks most at {{count}} tokens, about {{percent}}% each."),
        "looks_outside": say("In head {{head}}, “{{token}}” gives {{percent}}% to tokens outside this window."),
        "is_off": say("Head {{head}} is off, so it adds nothing. A mark on a bar shows where that bar was."),
        "picture": say("The path of “{{token}}” through the model. Its weights in head {{head}}: {{weights}}."),
        "no_before": say("Layer 0 is the first, so the embedding goes straight in."),
        "no_after": say("Layer {{layer}} is the last, so its output goes straight on to the answer."),
        "token": say("{{token}}, position {{position}}, id {{id}}"),
        "bar": say("{{answer}}: {{chance}}"),
        "bar_moved": say("{{answer}}: {{chance}}, and {{before}} with every head on"),
        "frame": say("Inside layer {{layer}}"),
        "stream": say("residual stream"),
        "layer": say("Layer"),
        "head": say("Head"),
        "switch_off": say("Switch off {{head}}"),
        "switch_on": say("Switch on {{head}}"),
        "restore": say("Restore {{heads}}"),
        "blank": say("Hide “{{token}}”"),
        "temperature": say("Temperature"),
        "top_k": say("Top-k"),
        "top_p": say("Top-p"),
        "all": say("all"),
        "sample": say("Sample one"),
        "seed": say("Seed"),
        "close": say("Close"),
        "working": say("Working it out…"),
        "key": say(
            "Press a heading for its arithmetic. A strip is the first {count} numbers of a vector, stronger where "
            "higher. N is a norm. ␣ is a space.",
            count=STRIP,
        ),
    }


def _embedding(anatomy: Anatomy) -> tuple[str, str]:
    if anatomy.positions == "added":
        return say("+ position"), say(
            "The id picks a row of a learned table, and a second table's row for the position is added. "
            "That gives “{{token}}” a vector of {width} numbers.",
            width=anatomy.width,
        )
    return say("{width} numbers", width=anatomy.width), say(
        "The id picks a row of a learned table, which gives “{{token}}” a vector of {width} numbers. "
        "Its position comes in later, inside attention.",
        width=anatomy.width,
    )


def _qkv(heads: int, anatomy: Anatomy) -> str:
    parts = [
        say(
            "Head {{head}} turns each vector into a query (what it seeks), a key (what it offers) and a value "
            "(what it passes on)."
        )
    ]
    if anatomy.positions == "rotary":
        parts.append(say("Queries and keys are then rotated by their position."))
    if anatomy.key_heads < heads:
        parts.append(
            say(
                "The {heads} heads share {count} sets of keys and values, and this one uses set {{shared}}.",
                heads=heads,
                count=anatomy.key_heads,
            )
        )
    return sentences(*parts)


def _weights(card: Card) -> str:
    if card.causal:
        return say(
            "The query is scored against its own key and the earlier ones, and softmax makes the scores weights."
        )
    return say("The query is scored against the keys on both sides, and softmax makes the scores weights.")


def _stream(heads: int, anatomy: Anatomy) -> str:
    added = say(
        "All {heads} heads' sums go through one matrix and are added to the token's own vector, the residual stream.",
        heads=heads,
    )
    if anatomy.wiring == "norm_after":
        return sentences(added, say("This model then norms the total."))
    if anatomy.wiring in ("norm_on_outputs", "norm_around"):
        return sentences(added, say("This model norms what it adds."))
    return added


def _mlp(anatomy: Anatomy) -> tuple[str, str]:
    if not anatomy.neurons:
        return say("experts"), say(
            "A few expert MLPs work on each token alone, and their result is added to the stream."
        )
    story = say(
        "The MLP works on each token alone: out to {count:,} neurons, back to {width}, and added to the stream.",
        count=anatomy.neurons,
        width=anatomy.width,
    )
    if anatomy.wiring == "side_by_side":
        story = sentences(story, say("In this model it reads the stream from before attention."))
    return say("{count:,} neurons", count=anatomy.neurons), story


def _answer(card: Card) -> tuple[str, str, str]:
    if card.task == "classify":
        story = say(
            "One token's final vector is scored against each class. After softmax, “{{answer}}” has {{chance}}."
        )
        return say("Class"), "", story
    if card.task == "fill_mask":
        story = say(
            "The blank's final vector is scored against every token. After softmax, “{{answer}}” has {{chance}}."
        )
        return say("The blank"), say("press a word to fill it in"), story
    story = say(
        "The last token's final vector is scored against every token. After softmax, “{{answer}}” has {{chance}}."
    )
    return say("Next token"), say("press a word to add it"), story
