"""A learner's record as Markdown: their trace, and their answers to the exercises."""

import re
from collections.abc import Sequence

from attention_core.arrays import Floats
from attention_core.attention import AttentionTrace

Answer = tuple[str, str, str, str]  # the question, the learner's choice, the right one, and why


def markdown_record(
    trace: AttentionTrace, queries: Sequence[str], keys: Sequence[str], answers: Sequence[Answer]
) -> str:
    stages = [
        ("Q", trace.q, queries, None),
        ("K", trace.k, keys, None),
        ("V", trace.v, keys, None),
        ("Scores", trace.scores, queries, keys),
        ("Scaled and masked", trace.logits, queries, keys),
        ("Weights", trace.weights, queries, keys),
        ("Output", trace.output, queries, None),
    ]
    parts = ["# My Attention Lab record", "## My trace from the hand lab"]
    parts += [f"### {title}\n\n{_table(*rest)}" for title, *rest in stages]  # type: ignore[arg-type]
    parts.append("## My answers" if answers else "## My answers\n\nNone yet.")
    for question, chosen, right, why in answers:
        verdict = "which is right" if chosen == right else f"and the answer is **{escape(right)}**"
        parts.append(f"### {escape(question)}\n\nI predicted **{escape(chosen)}**, {verdict}. {escape(why)}")
    return "\n\n".join(parts) + "\n"


def escape(text: str) -> str:
    """Markdown that shows exactly this text, on one line."""
    return re.sub(r"([\\`*_{}\[\]<>#+!|~$&=-]|(?<=^\d)[.)])", r"\\\1", text).replace("\n", " ")


def _table(values: Floats, rows: Sequence[str], columns: Sequence[str] | None) -> str:
    headings = ["", *map(escape, columns or [str(j + 1) for j in range(values.shape[1])])]
    body = [[escape(name), *(f"{value:.3f}" for value in row)] for name, row in zip(rows, values, strict=True)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [headings, ["---:"] * len(headings), *body])
