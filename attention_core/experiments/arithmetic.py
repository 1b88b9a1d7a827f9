"""One cell of a trace, written out with its actual numbers.

An equals sign is used only where the numbers as printed give the result as printed; otherwise it is ≈.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from attention_core.arrays import Floats
from attention_core.attention import AttentionTrace
from attention_core.experiments.projection import angle_between
from attention_core.text.numbers import is_exact, number

Part = tuple[str, str]  # text, and its role: "query", "key", "value", "accent", or "" for plain text

_MOST_TERMS = 6
_SAFE_EXPONENT = 9


@dataclass(frozen=True)
class Line:
    title: str
    parts: Sequence[Part]

    def __str__(self) -> str:
        return f"{self.title}: {''.join(text for text, _ in self.parts)}"


def explain(trace: AttentionTrace, step: str, row: int, column: int) -> list[Line]:
    """The steps that lead to one cell. For "mix" the column is a dimension; otherwise it is a key."""
    if step == "mix":
        return [
            _sum_of_products(
                "Mix", trace.weights[row], "accent", trace.v[:, column], "value", trace.output[row, column]
            )
        ]
    lines = [_sum_of_products("Score", trace.q[row], "query", trace.k[column], "key", trace.scores[row, column])]
    if step != "score":
        lines += _scale(trace, row, column)
    if step == "softmax":
        lines += _softmax(trace, row, column)
    return lines


def as_angle(q: Floats, k: Floats) -> list[Line]:
    """The same score as |q| |k| cos θ. A zero vector has no angle, and gets no line."""
    degrees = angle_between(q, k)
    if degrees is None:
        return []
    lengths = float(np.linalg.norm(q)), float(np.linalg.norm(k))
    parts = [
        (number(lengths[0]), "query"),
        (" × ", ""),
        (number(lengths[1]), "key"),
        (f" × cos {degrees:.1f}°", ""),
    ]
    return [Line("|q| |k| cos θ", [*parts, *_result(float(q @ k), *lengths, np.radians(degrees % 90))])]


def _sum_of_products(title: str, left: Floats, left_role: str, right: Floats, right_role: str, total: float) -> Line:
    products = left * right
    shown, rest = _largest(products)
    parts: list[Part] = []
    for i in map(int, shown):
        parts += [
            (" + " if parts else "", ""),
            (_operand(left[i]), left_role),
            (" × ", ""),
            (_operand(right[i]), right_role),
        ]
    if rest.size:
        parts.append((f" + {_operand(products[rest].sum())} from the other {rest.size}", ""))
    return Line(title, [*parts, *_result(total, *left, *right)])


def _scale(trace: AttentionTrace, row: int, column: int) -> list[Line]:
    score, scaled, d_k = trace.scores[row, column], trace.scaled[row, column], trace.q.shape[-1]
    if trace.scale == 1:
        lines = [Line("Scale", [("not divided: it stays ", ""), (number(scaled), "accent")])]
    else:
        by = f"÷ √{d_k}" if np.isclose(trace.scale, d_k**-0.5) else f"× {number(trace.scale)}"
        lines = [Line("Scale", [(f"{number(score)} {by}", ""), *_result(scaled, score)])]
    if trace.softcap:
        cap, before, scaled = number(trace.softcap), scaled, trace.softcap * np.tanh(scaled / trace.softcap)
        lines.append(Line("Soft cap", [(f"{cap} × tanh({number(before)} ÷ {cap})", ""), *_result(scaled, before)]))
    if trace.bias is not None:
        bias = np.broadcast_to(trace.bias, trace.scaled.shape)[row, column]
        lines.append(
            Line("Position bias", [(f"{number(scaled)} + {_operand(bias)}", ""), *_result(scaled + bias, bias)])
        )
    if np.isneginf(trace.logits[row, column]):
        lines.append(Line("Mask", [("this key is not allowed, so the score becomes ", ""), ("−∞", "accent")]))
    return lines


def _softmax(trace: AttentionTrace, row: int, column: int) -> list[Line]:
    logits = trace.logits[row].astype(np.float64)
    if np.isneginf(logits).all():
        return [Line("Softmax", [("no key is allowed in this row, so every weight is ", ""), ("0", "accent")])]
    if np.isneginf(logits[column]):
        return [Line("Softmax", [("exp(−∞) = ", ""), ("0", "accent")])]
    lines = []
    if trace.sink is not None:
        lines.append(Line("Sink", [(f"one more score, {number(trace.sink)}, takes weight and gives nothing", "")]))
        logits = np.append(logits, trace.sink)
    if abs(logits.max()) > _SAFE_EXPONENT:
        note = f"take the row's largest score, {number(logits.max())}, from each, which changes no weight"
        lines.append(Line("Shift", [(note, "")]))
        logits = logits - logits.max()
    terms = logits[np.isfinite(logits)]
    shown, rest = _largest(np.exp(terms))
    total = " + ".join(f"exp({number(terms[i])})" for i in shown)
    total += f" + {number(np.exp(terms[rest]).sum())} from the other {rest.size}" if rest.size else ""
    own, whole = np.exp(logits[column]), np.exp(terms).sum()
    share = f"exp({number(logits[column])}) ÷ row total {_sign(own, whole)} {number(own)} ÷ {number(whole)}"
    return [
        *lines,
        Line("Row total", [(total, ""), *_result(whole, *terms)]),
        Line("Softmax", [(share, ""), *_result(trace.weights[row, column], own, whole)]),
    ]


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


def _operand(value: float) -> str:
    return f"({number(value)})" if value < 0 else number(value)
