"""One cell of a real head's map, written out: from q and k to the number on screen, and on through V to the output."""

from dataclasses import dataclass

import numpy as np

from attention_core.arrays import Floats
from attention_core.attention import AttentionTrace
from attention_core.experiments import arithmetic
from attention_core.experiments.arithmetic import Line
from attention_core.lazy import cached_property
from attention_core.models.layers import Layer
from attention_core.models.run import Run
from attention_core.models.viewing import value_lengths
from attention_core.phrases import phrase, together
from attention_core.text.numbers import number, operand

_MOST_TERMS = 4


@dataclass(frozen=True, eq=False)
class Working:
    """Each line's result is worked out from the lines before it. None is copied from the map."""

    run: Run
    kind: str
    layer: int
    head: int | None  # None: the layer's mean
    measure: str
    values: Floats  # the measure, token by token
    block: tuple[range, range]  # the queries and the keys that were merged into the cell
    earlier_flow: Floats | None = None  # for a rollout: the one to the layer before

    @cached_property
    def pair(self) -> tuple[int, int]:
        """The strongest query and key in the cell."""
        queries, keys = self.block
        i, j = divmod(int(self.values[np.ix_(queries, keys)].argmax()), len(keys))
        return queries[i], keys[j]

    @cached_property
    def worked_head(self) -> int:
        return int(self._rows[:, self.pair[1]].argmax()) if self.head is None else self.head

    @cached_property
    def trace(self) -> AttentionTrace:
        """Of the query's row alone."""
        return self._record.trace(self.worked_head, self._query)

    def to_cell(self) -> list[Line]:
        lines = arithmetic.explain(self.trace, "softmax", 0, self.pair[1])
        if self.measure == "norm":
            lines += self._norm_weighted()
        elif self.head is None or self.measure == "rollout":
            lines.append(self._mean(self._rows[:, self.pair[1]]))
        if self.measure == "rollout":
            lines += self._rollout()
        elif self.measure == "contacts":
            lines += self._contact()
        return lines + self._merged()

    def to_output(self) -> list[Line]:
        """For the dimension in which the key's value is largest."""
        key, trace = self.pair[1], self.trace
        dimension = int(np.abs(trace.v[key]).argmax())
        weight, value = trace.weights[0, key], trace.v[key, dimension]
        given = [(number(weight), "accent"), (" × ", ""), (operand(value), "value")]
        (mix,) = arithmetic.explain(trace, "mix", 0, dimension)
        return [
            Line(phrase("Value {dimension}", dimension=dimension + 1), [*given, *_result(weight * value)]),
            Line(phrase("Output {dimension}", dimension=dimension + 1), mix.parts),
        ]

    @property
    def _record(self) -> Layer:
        return self.run.layer(self.layer, self.kind)

    @property
    def _query(self) -> slice:
        return slice(self.pair[0], self.pair[0] + 1)

    @cached_property
    def _rows(self) -> Floats:
        """The query's weights in every head of the layer: (heads, keys)."""
        return np.concatenate([self._record.weights(head, self._query) for head in range(len(self._record.q))])

    def _mean(self, terms: Floats) -> Line:
        return _line(phrase("Mean of heads"), together("(", _added(terms), f") ÷ {len(terms)}"), terms.mean())

    def _norm_weighted(self) -> list[Line]:
        key, lengths = self.pair[1], value_lengths(self._record, self.worked_head)
        sizes = self.trace.weights[0] * lengths
        lines = [
            _line(
                phrase("Times the value's length"),
                f"{number(self.trace.weights[0, key])} × {number(lengths[key])}",
                sizes[key],
            ),
            _line(
                phrase("Share of the row"),
                f"{number(sizes[key])} ÷ {number(sizes.sum())}",
                sizes[key] / (sizes.sum() or 1),
            ),
        ]
        if self.head is None:
            by_head = self._rows * np.stack([value_lengths(self._record, head) for head in range(len(self._rows))])
            lines.append(self._mean(by_head[:, key] / np.maximum(by_head.sum(axis=1), 1e-30)))
        return lines

    def _rollout(self) -> list[Line]:
        query, key = self.pair
        mean = self._rows.mean(axis=0)
        mixed = (mean + (np.arange(len(mean)) == query)) / (mean.sum() + 1)
        written = f"({number(mean[key])} + {int(query == key)}) ÷ {number(round(float(mean.sum()) + 1, 3))}"
        lines = [_line(phrase("With the residual"), written, mixed[key])]
        if self.earlier_flow is not None:  # the key reaches the query by way of every token
            flow, others = self.earlier_flow[:, key], np.arange(len(mean)) != key
            written = phrase(
                "{mixed} × {flow} + {rest} by way of the other tokens",
                mixed=number(mixed[key]),
                flow=number(flow[key]),
                rest=number(mixed[others] @ flow[others]),
            )
            lines.append(_line(phrase("Times the flow so far"), written, mixed @ flow))
        return lines

    def _contact(self) -> list[Line]:
        (query, key), is_residue = self.pair, ~np.array(self.run.stack().keys.special)
        if not (is_residue[query] and is_residue[key]):
            return [Line(phrase("Special token"), [("0", "accent")])]
        weights = self.run.weights(self.layer, self.head) * np.outer(is_residue, is_residue)
        both, totals = weights[query, key] + weights[key, query], weights.sum(axis=0) + weights.sum(axis=1)
        level = totals[query] * totals[key] / totals.sum()
        return [
            _line(phrase("Both ways"), f"{number(weights[query, key])} + {number(weights[key, query])}", both),
            _line(
                phrase("Overall level"),
                f"{number(totals[query])} × {number(totals[key])} ÷ {number(totals.sum())}",
                level,
            ),
            _line(phrase("Contact score"), f"max(0, {number(both)} − {number(level)})", max(both - level, 0)),
        ]

    def _merged(self) -> list[Line]:
        """What goes to a word's pieces is summed, and what comes from them averaged."""
        terms, pieces = self.values[np.ix_(*self.block)].ravel(), len(self.block[0])
        written = _added(terms) if pieces == 1 else together("(", _added(terms), f") ÷ {pieces}")
        return [_line(phrase("Merged into words"), written, terms.sum() / pieces)] if len(terms) > 1 else []


def _added(terms: Floats) -> str:
    ordered = np.sort(terms)[::-1]
    if len(terms) <= _MOST_TERMS + 1:
        return " + ".join(map(number, ordered))
    largest, rest = " + ".join(map(number, ordered[:_MOST_TERMS])), ordered[_MOST_TERMS:]
    return phrase("{terms} + {rest} from the other {count}", terms=largest, rest=number(rest.sum()), count=len(rest))


def _line(title: str, written: str, value: float) -> Line:
    return Line(title, [(written, ""), *_result(value)])


def _result(value: float) -> list[arithmetic.Part]:
    return [(" ≈ ", ""), (number(value), "accent")]
