"""A stage opened down to its arithmetic, for the followed token."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from attention_core.analysis.stream.close_up import CloseUp, Normed, Sum, close_up
from attention_core.analysis.stream.journey import STRIP
from attention_core.analysis.stream.sentence import WINDOW
from attention_core.arrays import Floats
from attention_core.attention import AttentionTrace
from attention_core.experiments import arithmetic
from attention_core.experiments.arithmetic import Line
from attention_core.figures.scale import UNIT
from attention_core.figures.table import Table
from attention_core.figures.trace import TraceFigure
from attention_core.phrases import say, sentences
from attention_core.text.numbers import number, operand
from attention_core.ui.prose import quoted
from attention_core.ui.screens.follow_sentence.subject import Subject
from attention_core.ui.visit import serving, state
from attention_core.ui.visit.calls import call
from attention_core.ui.visit.exports import exports
from attention_core.ui.widgets import show

_KEYS = 6  # with the largest weights
_TERMS = 3


@dataclass(frozen=True)
class Detail:
    text: str
    tables: Sequence[Table]
    lines: Sequence[Line] = ()
    trace: TraceFigure | None = None  # for the hand lab's view


def opened(subject: Subject, stage: str) -> dict[str, Any]:
    layer, token = subject.layer, subject.token
    near = serving.answer(call(close_up, subject.model, subject.sentence, layer, token))
    detail = _STAGES[stage](subject, near)
    for table in detail.tables:
        exports().add_matrix(f"stage.{table.id}", table.title, table.values, table.rows, table.column_labels)
    shown: dict[str, Any] = {
        "of": f"{stage},{layer},{subject.head},{token}",
        "text": detail.text,
        "tables": [table.described() for table in detail.tables],
        "lines": [asdict(line) for line in detail.lines],
        "trace": None,
    }
    if detail.trace is None:
        return {"detail": shown}
    show.offer(*detail.trace.tables())
    trace = detail.trace.data()
    return {"trace_numbers": trace.pop("numbers"), "detail": shown | {"trace": trace}}  # arrays travel at the top level


def _tokens(subject: Subject, near: CloseUp) -> Detail:
    text = say(
        "The model never sees letters. {token} is entry {id} in its vocabulary, so it gets row {id} of the embedding "
        "table: the same {width} numbers in every sentence.",
        token=quoted(subject.label(subject.token)),
        id=subject.journey.tokens.ids[subject.token],
        width=len(near.word),
    )
    return Detail(text, [_vectors({say("embedding"): near.word})])


def _embedding(subject: Subject, near: CloseUp) -> Detail:
    rows, lines, total = {say("embedding"): near.word}, [], near.word
    if near.position is None:
        text = say("This model adds nothing for the position here. It uses positions inside attention instead.")
    else:
        text = say("The row for the token and the row for position {position} are added.", position=subject.token)
        total = near.word + near.position
        rows |= {say("position"): near.position, say("sum"): total}
        lines = [_addition(near.word, near.position)]
    if total.shape != near.embedded.shape or not np.allclose(total, near.embedded, atol=1e-5):
        text = sentences(text, say("The model then rescales the vector, as with a layer norm, before layer 0."))
        rows[say("into layer 0")] = near.embedded
    return Detail(text, [_vectors(rows)], lines)


def _other_layers(subject: Subject, near: CloseUp) -> Detail:
    journey = subject.journey
    streams = journey.strips["leaving"][:, journey.window.index(subject.token)]
    text = say(
        "Every layer is built like the one in the picture. This is the vector of {token} after each layer.",
        token=quoted(subject.label(subject.token)),
    )
    rows = [say("layer {layer}", layer=layer) for layer in range(len(streams))]
    return Detail(text, [Table("stream", _first_numbers(near.leaving), streams, rows, row_role="", digits=2)])


def _qkv(subject: Subject, near: CloseUp) -> Detail:
    trace, keys = _trace(subject, near)
    text = say(
        "Three learned matrices turn the {width} numbers of {token} into a query, a key and a value, of "
        "{size} numbers each. The query then takes a dot product with every key. Here is the one with "
        "{key}.",
        width=len(near.entering),
        token=quoted(subject.label(subject.token)),
        size=trace.q.shape[-1],
        key=quoted(subject.label(keys[0])),
    )
    own = {say("query"): trace.q[0], say("key"): trace.k[subject.token], say("value"): trace.v[subject.token]}
    tables = [_vectors({say("stream"): near.entering}, "stream"), _vectors(own)]
    return Detail(text, tables, arithmetic.explain(trace, "score", 0, keys[0]))


def _weights(subject: Subject, near: CloseUp) -> Detail:
    trace, keys = _trace(subject, near)
    if len(subject.journey.tokens) <= WINDOW:
        text = say("Why this weight? Press any cell, and go on through the formula to the output.")
        return Detail(text, [], trace=_whole_row(subject, trace, subject.key))
    text = say(
        "Why does {token} give {key} a weight of {weight}?",
        token=quoted(subject.label(subject.token)),
        key=quoted(subject.label(keys[0])),
        weight=number(trace.weights[0, keys[0]]),
    )
    steps = {say("score"): trace.scores, say("scaled"): trace.logits, say("weight"): trace.weights}
    values = np.concatenate(list(steps.values()))[:, keys]
    table = Table("steps", say("The keys with most weight"), values, list(steps), _labels(subject, keys), row_role="")
    return Detail(text, [table], arithmetic.explain(trace, "softmax", 0, keys[0]))


def _whole_row(subject: Subject, trace: AttentionTrace, key: int) -> TraceFigure:
    """The cell that is pressed in it goes into the page's state, and so into links."""
    step = state.option("within", ["score", "scale", "softmax", "mix"], "softmax")
    column = state.integer("dimension", 0, 0, trace.v.shape[-1] - 1) if step == "mix" else key
    query, names = [subject.label(subject.token)], {"step": "within", "key": "key", "dimension": "dimension"}
    return TraceFigure(trace, query, subject.journey.labels, step, (0, column), "stage.", None, True, names)


def _mixed(subject: Subject, near: CloseUp) -> Detail:
    trace, keys = _trace(subject, near)
    text = say("Each value is multiplied by its weight, and all are added. The line below works out the first number.")
    if (subject.layer, subject.head) in subject.sentence.off:
        text = sentences(text, say("This head is switched off, so the model uses zeros in place of this sum."))
    labels = _labels(subject, keys)
    tables = [
        Table(
            "weights",
            say("Weights"),
            trace.weights[0, keys][:, None],
            labels,
            [say("weight")],
            scale=UNIT,
            row_role="key",
        ),
        Table("values", say("Values"), trace.v[keys, :STRIP], labels, role="value", row_role="key", digits=2),
        _vectors({say("mixed"): trace.output[0]}),
    ]
    return Detail(text, tables, arithmetic.explain(trace, "mix", 0, 0))


def _stream(subject: Subject, near: CloseUp) -> Detail:
    text = say(
        "The outputs of all the heads, side by side, are {count} numbers. The output matrix turns them "
        "into the vector that attention adds to the residual stream.",
        count=len(near.through_output_matrix.inputs),
    )
    rows = {say("stream"): near.entering, say("attention"): near.attention, say("sum"): near.entering + near.attention}
    lines = [_product(say("Output matrix"), near.through_output_matrix, "value")]
    lines += _if_rescaled(near.through_output_matrix.total, near.attention[0])
    lines.append(_addition(near.entering, near.attention))
    if near.norms_after:
        rows[say("after layer norm")] = near.norms_after[0].after
        lines.append(_norm(near.norms_after[0]))
    return Detail(text, [_vectors(rows)], lines)


def _mlp(subject: Subject, near: CloseUp) -> Detail:
    middle = near.norms_after[0].after if near.norms_after else near.entering + near.attention
    rows, lines = {say("stream"): middle, say("MLP"): near.mlp}, [_addition(middle, near.mlp)]
    if near.norms_after:
        rows[say("sum")] = near.norms_after[1].before
        lines.append(_norm(near.norms_after[1]))
    rows[say("layer's output")] = near.leaving
    if (down := near.through_down_matrix) is None:
        return Detail(
            say(
                "This layer has several MLPs, called experts. The results of those that were chosen are mixed "
                "and added to the residual stream."
            ),
            [_vectors(rows)],
            lines,
        )
    text = say(
        "The MLP has {count:,} neurons, and {active:,} of them are active (above zero) for {token}. Each "
        "neuron adds its own row of a matrix, multiplied by its activation.",
        count=len(down.inputs),
        active=int((down.inputs > 0).sum()),
        token=quoted(subject.label(subject.token)),
    )
    strongest = np.argsort(-np.abs(down.inputs))[:_KEYS]
    names = [f"#{neuron}" for neuron in strongest]
    title, activations = say("The strongest neurons"), down.inputs[None, strongest]
    neurons = Table(
        "neurons", title, activations, [say("activation")], names, row_role="", column_role="muted", digits=2
    )
    lines = [_product(say("Neurons × matrix"), down, "accent"), *_if_rescaled(down.total, near.mlp[0]), *lines]
    return Detail(text, [neurons, _vectors(rows)], lines)


def _answer(subject: Subject, near: CloseUp) -> Detail:
    journey, sampler = subject.journey, subject.sampler
    best, answers = journey.answers[0], journey.answers[:_KEYS]
    text = say(
        "The final vector of {token} gives each of {count:,} answers a score, its logit. This is how {answer} gets "
        "its probability.",
        token=quoted(subject.label(journey.answer_at)),
        count=len(journey.logits),
        answer=quoted(best.label),
    )
    logit, chances = float(journey.logits[best.id]), sampler.probabilities(journey.logits)
    lines = []
    if near.through_unembedding is not None:
        lines = [_product(say("Logit"), near.through_unembedding, "accent")]
        lines += _if_rescaled(near.through_unembedding.total, logit)
    shifted = (journey.logits.astype(np.float64) - logit) / sampler.temperature
    sizes = np.exp(shifted) * (chances > 0)
    largest = " + ".join(number(sizes[each.id]) for each in answers[:_TERMS])
    largest += " + …" if len(sizes) > _TERMS else ""
    lines += [
        Line(say("Each answer"), [(f"exp(({say('logit')} − {operand(logit)}) ÷ {number(sampler.temperature)})", "")]),
        Line(say("Total over the answers that are kept"), [(f"{largest} ≈ ", ""), (number(sizes.sum()), "accent")]),
        Line(say("Softmax"), [(f"1 ÷ {number(sizes.sum())} ≈ ", ""), (number(chances[best.id]), "accent")]),
    ]
    steps = {say("logit"): journey.logits, "exp": sizes, say("probability"): chances}
    values = np.stack([step[[each.id for each in answers]] for step in steps.values()])
    labels = [each.label for each in answers]
    table = Table("logits", say("The likeliest answers"), values, list(steps), labels, row_role="", column_role="muted")
    return Detail(text, [table], lines)


def _trace(subject: Subject, near: CloseUp) -> tuple[AttentionTrace, list[int]]:
    """The followed token's row, and a few keys: the chosen one, then those with most weight."""
    trace = near.layer.trace(subject.head, slice(subject.token, subject.token + 1))
    keys = np.argsort(-trace.weights[0], kind="stable")[:_KEYS].tolist()
    keys = list(dict.fromkeys([subject.key, *keys]))
    return trace, [key for key in keys if trace.allowed[0, key]]


def _labels(subject: Subject, positions: Sequence[int]) -> list[str]:
    return [subject.label(position) for position in positions]


def _vectors(rows: Mapping[str, Floats], id: str = "vectors") -> Table:
    values = np.stack([vector[:STRIP] for vector in rows.values()])
    return Table(id, _first_numbers(next(iter(rows.values()))), values, list(rows), row_role="")


def _first_numbers(vector: Floats) -> str:
    return say("The first {shown} of {count:,} numbers", shown=min(STRIP, len(vector)), count=len(vector))


def _addition(a: Floats, b: Floats) -> Line:
    return Line(say("First number"), [(f"{number(a[0])} + {operand(b[0])} ≈ ", ""), (number(a[0] + b[0]), "accent")])


def _norm(normed: Normed) -> Line:
    standardised = f"({number(normed.before[0])} − {operand(normed.mean)}) ÷ {number(normed.scale)}"
    working = f"{standardised} × {operand(normed.gain)} + {operand(normed.bias)} ≈ "
    return Line(
        say("Layer norm: (sum − mean) ÷ standard deviation × gain + bias"),
        [(working, ""), (number(normed.after[0]), "accent")],
    )


def _product(title: str, made: Sum, role: str) -> Line:
    """The largest terms, then the rest together."""
    terms = made.inputs * made.weights
    order = np.argsort(-np.abs(terms))
    parts = []
    for i in order[:_TERMS]:
        parts += [(operand(made.inputs[i]), role), (f" × {operand(made.weights[i])} + ", "")]
    rest = order[_TERMS:]
    parts.append((say("{sum} from the other {count}", sum=operand(terms[rest].sum()), count=len(rest)), ""))
    if made.bias:
        parts.append((" + " + say("a bias of {value}", value=number(made.bias)), ""))
    return Line(title, [*parts, (" ≈ ", ""), (number(made.total), "accent")])


def _if_rescaled(before: float, after: float) -> list[Line]:
    if np.isclose(before, after, rtol=1e-3, atol=1e-3):
        return []
    return [Line(say("The model's own rescaling"), [(f"{number(before)} → ", ""), (number(after), "accent")])]


_STAGES: dict[str, Callable[[Subject, CloseUp], Detail]] = {
    "tokens": _tokens,
    "embedding": _embedding,
    "before": _other_layers,
    "qkv": _qkv,
    "weights": _weights,
    "mixed": _mixed,
    "stream": _stream,
    "mlp": _mlp,
    "after": _other_layers,
    "answer": _answer,
}
