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
            say(
                "The text is cut into tokens, which are words or pieces of words. Each has a number, its id: "
                "“{{token}}” is {{id}}."
            ),
        ),
        "embedding": (say("Embedding"), *_embedding(anatomy)),
        "before": (
            say("Layers"),
            "{before}",
            say(
                "The earlier layers ({{before}}) have each added something to the vector. Next, we look inside "
                "layer {{layer}}."
            ),
        ),
        "qkv": ("Q · K · V", say("head {{head}}"), _qkv(heads, anatomy)),
        "weights": (say("Attention"), say("weights"), _weights(card)),
        "mixed": (
            say("Mixed"),
            say("values"),
            say(
                "Each value is multiplied by its weight, and all are added up. That sum is the output of head "
                "{{head}} for “{{token}}”."
            ),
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
                "The later layers ({{after}}) repeat these steps with their own matrices, and each adds to the "
                "{width} numbers.",
                width=width,
            ),
        ),
        "answer": _answer(card),
    }
    return {stage: dict(zip(("title", "note", "story"), each, strict=True)) for stage, each in told.items()}


def words(card: Card, anatomy: Anatomy) -> dict[str, str]:
    takeaways = {
        "next_token": say("The likeliest next token is “{{answer}}”, at {{chance}}."),
        "fill_mask": say("The likeliest token for this place is “{{answer}}”, at {{chance}}."),
        "classify": say("The likeliest class is “{{answer}}”, at {{chance}}."),
    }
    return {
        "takeaway": takeaways[card.task or ""],
        "looks": say("In head {{head}}, “{{token}}” looks most at “{{key}}” ({{percent}}%)."),
        "looks_evenly": say("In head {{head}}, “{{token}}” looks most at {{count}} tokens, about {{percent}}% each."),
        "looks_outside": say(
            "In head {{head}}, “{{token}}” gives {{percent}}% of its attention to tokens that are not in the picture."
        ),
        "is_off": say(
            "Head {{head}} is switched off, so it adds nothing. The mark on each bar shows the probability with it on."
        ),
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
        "switch_off": say("Switch off head {{head}}"),
        "switch_on": say("Switch on head {{head}}"),
        "restore": say("Restore {{heads}}"),
        "blank": say("Hide “{{token}}”"),
        "temperature": say("Temperature"),
        "top_k": say("Top-k"),
        "top_p": say("Top-p"),
        "all": say("all"),
        "sample": say("Pick at random"),
        "seed": say("Seed"),
        "close": say("Close"),
        "working": say("Working it out…"),
        "key": say(
            "Each token is a list of {width:,} numbers. The strips show the first {count}; a stronger colour "
            "is a larger number. N is a layer norm, which rescales them, and ␣ is a space. Press a heading "
            "to see its calculation.",
            width=anatomy.width,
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
            "The query is compared with its own key and each earlier one, which gives scores. Softmax turns "
            "them into weights that add up to 1."
        )
    return say(
        "The query is compared with every key, before and after it, which gives scores. Softmax turns "
        "them into weights that add up to 1."
    )


def _stream(heads: int, anatomy: Anatomy) -> str:
    added = say(
        "The outputs of all {heads} heads go through one matrix, and are added to the token's own "
        "vector, the residual stream.",
        heads=heads,
    )
    if anatomy.wiring == "norm_after":
        return sentences(added, say("This model then applies a layer norm to the total."))
    if anatomy.wiring in ("norm_on_outputs", "norm_around"):
        return sentences(added, say("This model applies a layer norm to what it adds."))
    return added


def _mlp(anatomy: Anatomy) -> tuple[str, str]:
    if not anatomy.neurons:
        return say("experts"), say(
            "A few MLPs, called experts, work on each token alone. Their result is added to the residual stream."
        )
    story = say(
        "The MLP, a small neural network, works on each token alone. It turns {width} numbers into "
        "{count:,} and back, and adds the result to the residual stream.",
        count=anatomy.neurons,
        width=anatomy.width,
    )
    if anatomy.wiring == "side_by_side":
        story = sentences(story, say("In this model, the MLP reads the stream as it was before attention."))
    return say("{count:,} neurons", count=anatomy.neurons), story


def _answer(card: Card) -> tuple[str, str, str]:
    if card.task == "classify":
        story = say(
            "One token's final vector gives each class a score. Softmax turns the scores into probabilities: "
            "“{{answer}}” has {{chance}}."
        )
        return say("Class"), "", story
    if card.task == "fill_mask":
        story = say(
            "The blank's final vector gives every possible token a score. Softmax turns the scores into "
            "probabilities: “{{answer}}” has {{chance}}."
        )
        return say("The blank"), say("press a word to fill it in"), story
    story = say(
        "The last token's final vector gives every possible next token a score. Softmax turns the scores "
        "into probabilities: “{{answer}}” has {{chance}}."
    )
    return say("Next token"), say("press a word to add it"), story
