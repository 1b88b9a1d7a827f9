"""Step 5: is the circuit enough, and is each head needed?"""

from typing import Any

import numpy as np

from attention_core import analysis
from attention_core.analysis.patching.faithfulness import Faithfulness
from attention_core.analysis.patching.known_circuits import label_of
from attention_core.figures.bars import Bar, BarsFigure
from attention_core.io.circuits import head_name
from attention_core.phrases import say, say_count, sentences
from attention_core.text.numbers import number
from attention_core.ui import prose
from attention_core.ui.screens.circuits import head_map
from attention_core.ui.screens.circuits.task import Task, heads_in
from attention_core.ui.visit import serving
from attention_core.ui.visit.calls import Call
from attention_core.ui.visit.exports import exports
from attention_core.ui.widgets import show

_ENOUGH = 0.5  # of the way from no head to all of them


def proof(task: Task) -> Call[Any]:
    heads = task.circuit.heads
    testing = task.call(analysis.faithfulness, list(heads), drop_each=True)

    def preview(so_far: Faithfulness) -> None:
        prose.small(reading(so_far, len(heads)))

    with task.layout.summary:
        so_far = serving.follow(testing, say("trials"), preview, ask_first=say("Test the circuit"))
        found = so_far.result
        if found is not None:
            prose.takeaway(sentences(reading(found, len(heads)), *([verdict(found)] if so_far.is_finished else [])))
    with task.layout.advice:
        prose.small(
            say(
                "Every head outside the circuit gets its output from the corrupted prompt, or zeros if there is "
                "none. All the MLPs stay on. A high score shows that these heads are enough for these prompts. "
                "Other heads might do as well."
            )
        )
    if found is not None:
        exports().add_table("faithfulness", say("Score with some heads kept"), found.table)
        with task.layout.picture:
            show.figure(_kept(found), lead=True)
        with task.layout.choices:
            _needed(task, found)
        if so_far.is_finished and not holds(found):
            with task.layout.question:
                _offer_missing(task)
    return testing.attribute("table")


def holds(found: Faithfulness) -> bool:
    return found.full > found.empty and found.share >= _ENOUGH and found.score > max(found.random)


def verdict(found: Faithfulness) -> str:
    if holds(found):
        return say(
            "The circuit passes the test. Its faithfulness is {share:.0%}: it restores that much of what all "
            "the heads add to the score.",
            share=found.share,
        )
    if found.score > max(found.random):
        return say(
            "The circuit beats the random sets, but restores less than half of what all the heads add to the score."
        )
    return say("The circuit does not beat every random set, so it is missing some heads.")


def _offer_missing(task: Task) -> None:
    adding, editor = task.call(analysis.missing_heads, list(task.circuit.heads)), task.editor()
    so_far = serving.follow(adding, say("trials"), ask_first=say("Find the heads that would help most"))
    if so_far.result is None:
        return
    exports().add_table("missing_heads", say("Gain from adding each head"), so_far.result)
    best = head_map.strongest(so_far.result[so_far.result["effect"] > 0])
    if best.empty:
        prose.small(say("No single head raises the score. Look for heads that work together, in step 3."))
        return
    prose.takeaway(say("Added one at a time, these heads raise its score most: {heads}.", heads=head_map.listed(best)))
    head_map.add_button(best, lambda heads: editor.apply(lambda circuit: circuit.adding(heads)))


def reading(found: Faithfulness, size: int) -> str:
    if np.isnan(found.score):
        return say("The full model scores {full}. The circuit has not been measured yet.", full=number(found.full, 2))
    parts = [
        say_count(
            "With only this head, the score is {score}, against {full} with all the heads.",
            "With only these {count} heads, the score is {score}, against {full} with all the heads.",
            size,
            score=number(found.score, 2),
            full=number(found.full, 2),
        )
    ]
    if found.random:
        ends = {"low": number(min(found.random), 2), "high": number(max(found.random), 2)}
        parts.append(say("Random sets of as many heads give {low} to {high}.", **ends))
    if (measured := int(found.table["prompts"].iloc[0])) < len(found.by_prompt):
        parts.append(say("That covers {count} of the {all} prompts.", count=measured, all=len(found.by_prompt)))
    return sentences(*parts)


def _kept(found: Faithfulness) -> BarsFigure:
    titles = {
        "all": say("Every head"),
        "circuit": say("The circuit"),
        "none": say("No head"),
        "random": say("A random set"),
    }
    bars = [
        Bar(titles[kept], score, scores[np.isfinite(scores)].tolist(), is_muted=kept != "circuit")
        for kept, score, scores in zip(found.table["kept"], found.table["score"], found.by_prompt.T, strict=True)
        if kept in titles and np.isfinite(score)
    ]
    return BarsFigure("faithfulness", say("Score with some heads kept"), bars, say("mean score"), say("each prompt"))


def _needed(task: Task, found: Faithfulness) -> None:
    rows = found.table[found.table["kept"] == "without"].dropna(subset="score").sort_values("score")
    if rows.empty or np.isnan(found.score):
        return
    bars = [
        Bar(
            say("Without {head}", head=head_name(head)),
            score - found.score,
            ending=label_of(task.circuit.names.get(head, "")),
        )
        for head, score in zip(heads_in(rows), rows["score"], strict=True)
    ]
    falls = sum(bar.value < 0 for bar in bars)
    prose.takeaway(
        say(
            "When they are removed one at a time, {falls} of the {count} heads lower the circuit's score.",
            falls=falls,
            count=len(bars),
        )
    )
    show.figure(BarsFigure("needed", say("Each head dropped in turn"), bars, say("change in the circuit's score")))
