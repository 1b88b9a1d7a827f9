"""Functions as learners write them. Each slip is one edit to a right function, independent of the checker's recipes."""

import math
import re
import weakref
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional

import attention_core as ac
from attention_core.homework.advice import ADVICE

NUMPY = """
def mine(q, k, v, mask=None):
    s = q @ k.T / np.sqrt(k.shape[-1])
    if mask is not None: s = np.where(mask, s, -np.inf)
    e = np.exp(s - s.max(axis=-1, keepdims=True))
    w = e / e.sum(axis=-1, keepdims=True)
    return w @ v
"""
TORCH = """
def mine(q, k, v, mask=None):
    s = torch.bmm(q, k.transpose(1, 2)) / math.sqrt(k.size(-1))
    if mask is not None: s = s.masked_fill(mask == 0, -1e9)
    w = torch.softmax(s, dim=-1)
    return w @ v, w
"""
MASKING = "if mask is not None: s = np.where(mask, s, -np.inf)"
LATE_MASK = {MASKING: "", "return w": "return (w if mask is None else w * mask)"}
UNSHIFTED = {" - s.max(axis=-1, keepdims=True)": ""}
UNSCALED = {" / np.sqrt(k.shape[-1])": ""}


def edited(source, edits):
    for old, new in edits.items():
        assert old in source
        source = source.replace(old, new)
    names = {"np": np, "torch": torch, "math": math}
    exec(source, names)
    return names["mine"]


class WithDropout(nn.Module):
    def __init__(self):
        super().__init__()
        self.dropout = nn.Dropout(0.5)

    def forward(self, q, k, v, scale=None, *, mask=None):
        scores = torch.einsum("bhnd,bhmd->bhnm", q, k) * k.shape[-1] ** -0.5
        scores = scores if mask is None else scores.masked_fill(~mask, -torch.inf)
        return self.dropout(scores.softmax(-1)) @ v


@pytest.mark.parametrize(
    "function",
    [
        edited(NUMPY, {}),
        edited(NUMPY, {"axis=-1": "axis=1", "-np.inf": "-1e9", "mask=None": "mask"}),
        edited(NUMPY, {"q @ k.T": "np.einsum('bnd,bmd->bnm', q, k)", "return w @ v": "return [w @ v, w]"}),
        edited(NUMPY, {"q @ k.T": "q.astype('f4') @ k.astype('f4').mT", "w @ v": "(w @ v).astype('f4')"}),
        edited(NUMPY, {"s = np.where(mask, s, -np.inf)": "s += (1 - mask) * -1e9", "w @ v": "(w @ v).tolist()"}),
        edited(NUMPY, {MASKING: "print(s)", "w = e /": "e = e if mask is None else e * mask; w = e /"}),
        edited(TORCH, {}),
        edited(TORCH, {"s.masked_fill(mask == 0, -1e9)": "s + (1 - mask) * -1e4"}),
        edited(TORCH, {"s = torch.bmm(q, k.transpose(1, 2))": "q, k, v = map(torch.tensor, (q, k, v)); s = q @ k.T"}),
        lambda q, k, v, mask=None: functional.scaled_dot_product_attention(q, k, v, attn_mask=mask),
        functional.scaled_dot_product_attention,
        partial(functional.scaled_dot_product_attention, dropout_p=0.0),
        WithDropout(),
        ac.attend,
    ],
)
def test_right_functions_pass_in_their_usual_forms(function, capsys):
    report = ac.check_attention(function)
    assert report.passed and report and repr(report).startswith("✓"), report
    assert not capsys.readouterr().out and getattr(function, "training", True)


@pytest.mark.parametrize(
    ("source", "edits", "slips"),
    [
        (NUMPY, {"k.T": "k"}, "k_not_transposed"),
        (NUMPY, {"k.T": "k.transpose(-2, -1)"}, "k_not_transposed"),
        (TORCH, {"k.transpose(1, 2)": "k"}, "k_not_transposed"),
        (NUMPY, {"q @ k.T": "q.T @ k"}, "q_transposed"),
        (NUMPY, {"q @ k.T": "k @ q.T"}, "q_and_k_swapped"),
        (NUMPY, {"q @ k.T": "q * k"}, "elementwise"),
        (NUMPY, UNSCALED, "no_scaling"),
        (NUMPY, {"np.sqrt": ""}, "scaled_by_d"),
        (NUMPY, {"k.shape": "v.shape"}, "scaled_by_v_width"),
        (TORCH, {"k.size(-1)": "k.size(1)"}, "scaled_by_length"),
        (NUMPY, {"/ np.sqrt": "* np.sqrt"}, "multiplied"),
        (NUMPY, {"k.shape[-1]": "64"}, "fixed_scale"),
        (NUMPY, UNSCALED | {"w @ v": "w / np.sqrt(k.shape[1]) @ v"}, "scaled_late"),
        (NUMPY, {"axis=-1": "axis=0"}, "softmax_axis"),
        (TORCH, {"dim=-1": "dim=1"}, "softmax_axis"),
        (NUMPY, {"axis=-1": "axis=None"}, "softmax_of_all"),
        (TORCH, {"torch.softmax(s, dim=-1)": "s"}, "no_softmax"),
        (NUMPY, {"e.sum(axis=-1, keepdims=True)": "e.sum(axis=-1)"}, "keepdims"),
        (NUMPY, UNSHIFTED, "overflow"),
        (NUMPY, {"s.max(axis=-1, keepdims=True)": "s.max()"}, "overflow"),
        (NUMPY, {"s - s.max(axis=-1, keepdims=True)": "s.clip(-500, 500)"}, "overflow"),
        (NUMPY, LATE_MASK, "mask_after_softmax"),
        (NUMPY, {"where(mask": "where(~mask"}, "mask_inverted"),
        (TORCH, {"mask == 0": "mask"}, "mask_inverted"),
        (NUMPY, {"where(mask": "where(mask.T"}, "mask_transposed"),
        (TORCH, {"s = s.masked_fill": "s.masked_fill"}, "mask_ignored"),
        (NUMPY, {"-np.inf": "1e-9"}, "mask_as_zero"),
        (NUMPY, {"np.where(mask, s, -np.inf)": "s + mask"}, "mask_added"),
        (NUMPY, {"e = np": "s = np.where(np.tri(*s.shape), s, -np.inf); e = np"}, "always_causal"),
        (NUMPY, {MASKING: "", ", mask=None": ""}, "no_mask_parameter"),
        (NUMPY, {"if mask is not None: ": ""}, "needs_a_mask"),
        (NUMPY, {"if mask is not None": "if mask"}, "exception"),
        (NUMPY, {"return w @ v": "return w, w @ v"}, "weights_returned"),
        (NUMPY, {"w @ v": "w.T @ v"}, "weights_transposed"),
        (NUMPY, {"w @ v": "w @ k"}, "keys_mixed"),
        (NUMPY, {"w @ v": "(w @ v).reshape(v.shape)"}, "unequal_lengths"),
        (NUMPY, {"w @ v": "w[:, : len(q)] @ v[: len(q)]"}, "unequal_lengths"),
        (NUMPY, {"w @ v": "(w @ v).reshape(q.shape)"}, "unequal_widths"),
        (NUMPY, {"w @ v": "(w @ v).ravel()"}, "wrong_shape"),
        (TORCH, {"w @ v": "w @ v[:1]"}, "batch"),
        (NUMPY, {"s = q @ k.T / np.sqrt(k.shape[-1])": "q /= np.sqrt(k.shape[-1]); s = q @ k.T"}, "changes_inputs"),
        (TORCH, {"w @ v": "(w * torch.rand_like(w)) @ v"}, "random"),
        (NUMPY, {"return w @ v": "raise NotImplementedError"}, "not_written"),
        (NUMPY, {"return ": ""}, "no_output"),
        (NUMPY, {"np.exp": "exp"}, "exception"),
        (NUMPY, {"np.exp": "np.exp2"}, "unknown"),
        (NUMPY, {"w @ v": "w @ v * (1.01 if len(q) > 10 == len(k) - 23 else 1)"}, "unknown"),
        (NUMPY, {"-np.inf": "-5"}, "unknown"),
        (
            NUMPY,
            UNSCALED | UNSHIFTED | LATE_MASK | {"axis=-1": "axis=0"},
            "no_scaling softmax_axis mask_after_softmax overflow",
        ),
        (NUMPY, {"k.T": "k", "np.sqrt": "", "where(mask": "where(~mask"}, "k_not_transposed scaled_by_d mask_inverted"),
    ],
    ids=lambda value: {NUMPY: "numpy", TORCH: "torch"}.get(value, value) if isinstance(value, str) else "",
)
def test_each_slip_is_named_with_a_case_that_shows_it(source, edits, slips):
    report = ac.check_attention(edited(source, edits))
    assert not report.passed and report.slips == slips.split(), report
    assert all(each.attempt.changed or not each.attempt.is_right for each in report.findings)


def test_the_case_is_the_smallest():
    (finding,) = ac.check_attention(edited(NUMPY, LATE_MASK)).findings
    case = finding.attempt.case
    assert (case.q.shape, case.k.shape, case.mask.tolist()) == ((1, 1), (2, 1), [[True, False]])
    assert finding.attempt.output.item() == pytest.approx(math.exp(2) / (math.exp(2) + 1))


def test_k_not_transposed_is_shown_with_numbers_and_not_an_error():
    (finding,) = ac.check_attention(edited(NUMPY, {"k.T": "k"})).findings
    assert finding.attempt.case.q.shape == (1, 2) and finding.attempt.output.shape == (1, 1)


def test_an_error_is_shown_with_its_line_and_stays_text():
    def broken(q, k, v, mask=None):
        raise KeyError("<script>")

    report = ac.check_attention(broken)
    assert "KeyError: '<script>'" in repr(report) and 'raise KeyError("<script>")' in repr(report)
    assert "<script>" not in report._repr_html_() and "def broken" in report.to_markdown()


@pytest.mark.parametrize("given", [WithDropout, np.eye(2), None])
def test_what_is_not_a_function_is_refused(given):
    with pytest.raises(ac.InputError, match="Pass the function itself"):
        ac.check_attention(given)


def test_the_docs_list_every_slip():
    page = (Path(__file__).parents[1] / "docs" / "api.md").read_text(encoding="utf-8")
    assert ADVICE.keys() <= set(re.findall(r"`(\w+)`", page))


def test_a_language_that_we_lack_is_refused():
    with pytest.raises(ac.InputError, match="Use one of en"):
        ac.check_attention(ac.attend, lang="xx")


def test_an_inverted_mask_for_pytorchs_kernel_is_one_slip():
    def mine(q, k, v, mask=None):
        return functional.scaled_dot_product_attention(q, k, v, None if mask is None else ~mask)

    assert ac.check_attention(mine).slips == ["mask_inverted"]


def test_a_softmax_on_a_batchs_second_axis_is_found():
    mine = edited(TORCH, {"torch.bmm(q, k.transpose(1, 2))": "q @ k.transpose(-2, -1)", "dim=-1": "dim=1"})
    assert ac.check_attention(mine).slips == ["softmax_axis"]


def test_a_function_that_gives_its_mask_an_axis_for_the_heads_passes():
    edits = {"torch.bmm(q, k.transpose(1, 2))": "q @ k.transpose(-2, -1)", "mask == 0": "mask.unsqueeze(1) == 0"}
    assert ac.check_attention(edited(TORCH, edits)).passed


def test_a_function_that_raises_leaves_none_of_its_arrays_behind():
    alive, most = weakref.WeakValueDictionary(), []

    def mine(q, k, v, mask=None):
        alive[len(most)] = scratch = np.ones(10)
        most.append(len(alive))
        raise ValueError(len(scratch))

    assert ac.check_attention(mine).slips == ["exception"]
    assert len(most) > 50 and max(most) == 1


def test_an_empty_output_has_the_wrong_shape():
    assert ac.check_attention(lambda q, k, v, mask=None: np.zeros((0, 3))).slips == ["wrong_shape"]
