"""One cell of a trace, written out with its actual numbers.

An equals sign is used only where the numbers as printed give the result as printed; otherwise it is ≈.
views/web/shared/working.js writes the same lines during a gesture, from the same words.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from attention_core.arrays import Floats
from attention_core.attention import AttentionTrace
from attention_core.phrases import blanks, phrase
from attention_core.text.numbers import cancelled, is_exact, number, operand

Part = tuple[str, str]  # text, and its role: "query", "key", "value", "accent", or "" for plain text

_MOST_TERMS = 6
_SAFE_EXPONENT = 9


@dataclass(frozen=True)
class Line:
    title: str
    parts: Sequence[Part]

    def __str__(self) -> str:
        return f"{self.title}: {''.join(text for text, _ in self.parts)}"


def words() -> dict[str, str]:
    return {
        "score": phrase("Score"),
        "scale": phrase("Scale"),
        "cap": phrase("Soft cap"),
        "bias": phrase("Position bias"),
        "mask": phrase("Mask"),
        "sink": phrase("Sink"),
        "shift": phrase("Subtract the largest"),
        "total": phrase("Row total"),
        "softmax": phrase("Softmax"),
        "mix": phrase("Mix"),
        "rest": blanks("{sum} from the other {count}"),
        "share": blanks("exp({score}) ÷ row total"),
        "undivided": blanks("not divided: it stays {value}"),
        "blocked": blanks("this key is not allowed, so the score becomes {value}"),
        "empty": blanks("no key is allowed in this row, so every weight is {value}"),
        "sunk": blanks("one more score, {value}, takes weight and gives nothing"),
        "shifted": blanks("take the row's largest score, {value}, from each, which changes no weight"),
    }


def as_read(trace: AttentionTrace) -> AttentionTrace:
    """The trace of one head, with 0 wherever terms cancel."""
    is_zero = cancelled(trace.q, trace.k.T)
    return replace(
        trace,
        scores=np.where(is_zero, 0, trace.scores),
        scaled=np.where(is_zero, 0, trace.scaled),
        logits=np.where(is_zero & (trace.logits == trace.scaled), 0, trace.logits),
        output=np.where(cancelled(trace.weights, trace.v), 0, trace.output),
    )


def explain(trace: AttentionTrace, step: str, row: int, column: int) -> list[Line]:
    """The steps that lead to one cell. For "mix" the column is a dimension; otherwise it is a key."""
    trace = as_read(trace)
    if step == "mix":
        return [
            _sum_of_products(
                words()["mix"], trace.weights[row], "accent", trace.v[:, column], "value", trace.output[row, column]
            )
        ]
    lines = [
        _sum_of_products(words()["score"], trace.q[row], "query", trace.k[column], "key", trace.scores[row, column])
    ]
    if step != "score":
        lines += _scale(trace, row, column)
    if step == "softmax":
        lines += _softmax(trace, row, column)
    return lines


def _sum_of_products(title: str, left: Floats, left_role: str, right: Floats, right_role: str, total: float) -> Line:
    products = left * right
    shown, rest = _largest(products)
    parts: list[Part] = []
    for i in map(int, shown):
        parts += [
            (" + " if parts else "", ""),
            (operand(left[i]), left_role),
            (" × ", ""),
            (operand(right[i]), right_role),
        ]
    if rest.size:
        parts.append((_rest(operand(products[rest].sum()), rest.size), ""))
    return Line(title, [*parts, *_result(total, *left, *right)])


def _scale(trace: AttentionTrace, row: int, column: int) -> list[Line]:
    score, scaled, d_k = trace.scores[row, column], trace.scaled[row, column], trace.q.shape[-1]
    if trace.scale == 1:
        lines = [_remark("scale", "undivided", number(scaled))]
    else:
        by = f"÷ √{d_k}" if np.isclose(trace.scale, d_k**-0.5) else f"× {number(trace.scale)}"
        lines = [Line(words()["scale"], [(f"{number(score)} {by}", ""), *_result(scaled, score)])]
    if trace.softcap:
        cap, before, scaled = number(trace.softcap), scaled, trace.softcap * np.tanh(scaled / trace.softcap)
        lines.append(Line(words()["cap"], [(f"{cap} × tanh({number(before)} ÷ {cap})", ""), *_result(scaled, before)]))
    if trace.bias is not None:
        bias = np.broadcast_to(trace.bias, trace.scaled.shape)[row, column]
        lines.append(
            Line(words()["bias"], [(f"{number(scaled)} + {operand(bias)}", ""), *_result(scaled + bias, bias)])
        )
    if np.isneginf(trace.logits[row, column]):
        lines.append(_remark("mask", "blocked", "−∞"))
    return lines


def _softmax(trace: AttentionTrace, row: int, column: int) -> list[Line]:
    logits = trace.logits[row].astype(np.float64)
    if np.isneginf(logits).all():
        return [_remark("softmax", "empty", "0")]
    if np.isneginf(logits[column]):
        return [Line(words()["softmax"], [("exp(−∞) = ", ""), ("0", "accent")])]
    lines = []
    if trace.sink is not None:
        lines.append(_remark("sink", "sunk", number(trace.sink)))
        logits = np.append(logits, trace.sink)
    if abs(logits.max()) > _SAFE_EXPONENT:
        lines.append(_remark("shift", "shifted", number(logits.max())))
        logits = logits - logits.max()
    terms = logits[np.isfinite(logits)]
    shown, rest = _largest(np.exp(terms))
    total = " + ".join(f"exp({number(terms[i])})" for i in shown)
    total += _rest(number(np.exp(terms[rest]).sum()), rest.size) if rest.size else ""
    own, whole = np.exp(logits[column]), np.exp(terms).sum()
    share = (
        words()["share"].format(score=number(logits[column])) + f" {_sign(own, whole)} {number(own)} ÷ {number(whole)}"
    )
    return [
        *lines,
        Line(words()["total"], [(total, ""), *_result(whole, *terms)]),
        Line(words()["softmax"], [(share, ""), *_result(trace.weights[row, column], own, whole)]),
    ]


def _remark(title: str, sentence: str, value: str) -> Line:
    start, _, end = words()[sentence].partition("{value}")
    return Line(words()[title], [(start, ""), (value, "accent"), (end, "")])


def _rest(total: str, count: int) -> str:
    return " + " + words()["rest"].format(sum=total, count=count)


def _largest(terms: Floats) -> tuple[np.ndarray, np.ndarray]:
    """Every index if there are few; else those of the largest terms, and the rest."""
    if len(terms) <= _MOST_TERMS + 2:
        return np.arange(len(terms)), np.arange(0)
    by_size = np.argsort(-np.abs(terms), kind="stable")
    return by_size[: _MOST_TERMS // 2 + 1], by_size[_MOST_TERMS // 2 + 1 :]


def _result(value: float, *operands: float) -> list[Part]:
    return [(f" {_sign(value, *operands)} ", ""), (number(value), "accent")]


def _sign(*values: float) -> str:
    return "=" if all(is_exact(value) and abs(value) < 1e6 for value in values) else "≈"
