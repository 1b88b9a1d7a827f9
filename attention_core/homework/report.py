"""What the check found, as text, as HTML for a notebook, and as Markdown to hand in."""

import html
import textwrap
from dataclasses import dataclass
from unicodedata import east_asian_width

import numpy as np

from attention_core.homework.advice import ADVICE
from attention_core.homework.calling import Attempt
from attention_core.phrases import said, say, say_count, sentences, speaking

_LABELS_WIDTH = 11


@dataclass(frozen=True, repr=False)
class Finding:
    slip: str
    attempt: Attempt  # the smallest case that shows it

    def __repr__(self) -> str:
        return f"<Finding {self.slip}>"

    @property
    def advice(self) -> str:
        return said(ADVICE[self.slip])

    def evidence(self) -> list[tuple[str, str]]:
        """The inputs, what was right and what came, each under its label."""
        attempt = self.attempt
        rows = [(name, _written(values)) for name, values in attempt.case.inputs.items()]
        if self.slip == "changes_inputs":
            return [*rows, (say("changed"), ", ".join(attempt.changed))]
        rows.append((say("expected"), _written(attempt.case.expected)))
        if attempt.error:
            rows.append((say("error"), f"{type(attempt.error).__name__}: {attempt.error}".removesuffix(": ")))
            if (frame := attempt.failing_line) and frame.line:
                rows.append((say("line {number}", number=frame.lineno), frame.line))
        else:
            rows.append((say("yours"), attempt.returned if attempt.output is None else _written(attempt.output)))
        if self.slip == "wrong_shape" and attempt.output is not None:
            shapes = say("{yours}, not {right}", yours=attempt.output.shape, right=attempt.case.expected.shape)
            rows.append((say("shape"), shapes))
        return rows


@dataclass(frozen=True, repr=False)
class Report:
    name: str
    findings: tuple[Finding, ...]
    uses_torch: bool
    batch_axes: int
    takes_batches: bool
    source: str
    lang: str

    @property
    def passed(self) -> bool:
        return not self.findings

    @property
    def slips(self) -> list[str]:
        return [finding.slip for finding in self.findings]

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        with speaking(self.lang):
            return self._text()

    def _repr_html_(self) -> str:
        with speaking(self.lang):
            return self._html()

    def _text(self) -> str:
        paragraphs = [self._verdict()]
        for number, finding in enumerate(self.findings, 1):
            rows = [_labelled(label, text) for label, text in finding.evidence()]
            paragraphs += [textwrap.fill(f"{number}. {finding.advice}", 100, subsequent_indent="   "), "\n".join(rows)]
        return ("\n" if self.passed else "\n\n").join([*paragraphs, textwrap.fill(self._method(), 100)])

    def _html(self) -> str:
        """With the notebook's own text colour, so that it suits either theme."""
        colour, items = "#2e9e5b" if self.passed else "#d9534f", ""
        for finding in self.findings:
            cells = "".join(
                f'<div><b>{html.escape(label)}</b><pre style="margin:0;white-space:pre-wrap">{html.escape(text)}</pre>'
                "</div>"
                for label, text in finding.evidence()
            )
            items += (
                f'<li style="margin:8px 0">{html.escape(finding.advice)}'
                f'<div style="display:flex;flex-wrap:wrap;gap:6px 24px;margin-top:4px">{cells}</div></li>'
            )
        return (
            f'<div style="border-left:4px solid {colour};padding:4px 12px"><b>{html.escape(self._verdict())}</b>'
            f'{items and f"<ol>{items}</ol>"}<div style="opacity:0.8">{html.escape(self._method())}</div></div>'
        )

    def to_markdown(self) -> str:
        """The function as it was checked, and the report."""
        blocks = (textwrap.indent(textwrap.dedent(text).strip(), "    ") for text in (self.source, repr(self)) if text)
        return f"## `{self.name}`\n\n" + "\n\n".join(blocks) + "\n"

    def _verdict(self) -> str:
        if self.passed:
            return say("✓ {name} passed: any lengths and widths, masks and very large scores.", name=self.name)
        return say_count(
            "✗ {name} has {count} slip, shown on the smallest case found.",
            "✗ {name} has {count} slips, each shown on the smallest case found.",
            len(self.findings),
            name=self.name,
        )

    def _method(self) -> str:
        axes = ", ".join([*["batch", "heads"][: self.batch_axes], "tokens", "width"])
        if self.uses_torch:
            parts = [say("It was given PyTorch tensors shaped ({axes}).", axes=axes)]
        else:
            parts = [say("It was given NumPy arrays shaped ({axes}).", axes=axes)]
        if self.passed and not self.takes_batches:
            parts.append(say("It does not handle a batch, which this check does not require."))
        return sentences(*parts)


def _written(values: np.ndarray) -> str:
    return np.array2string(values, precision=4, suppress_small=True, separator=", ", threshold=60, edgeitems=2)


def _labelled(label: str, text: str) -> str:
    columns = sum(2 if east_asian_width(letter) == "W" else 1 for letter in label)
    return " " * (_LABELS_WIDTH - columns) + f"{label}  {text}".replace("\n", "\n  " + " " * _LABELS_WIDTH)
