"""The parser against Python's own arithmetic, its refusals, and the export against FlexAttention."""

import math
import os
import pickle

import numpy as np
import pytest
import torch
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from attention_core import InputError, attend, formulas, masks, positions
from attention_core.formulas import FormulaError, parsing, tree

VALUES = {"score": 0.75, "query": 5.0, "key": 2.0, "head": 1.0, "layer": 3.0, "length": 8.0, "heads": 4.0}
IN_PYTHON = vars(math) | VALUES | {"where": lambda test, yes, no: yes if test else no, "pow": pow}
Q, K, V = np.random.default_rng(0).standard_normal((3, 4, 8, 16))  # (heads, n, d_k)


def built(inner):
    def filled(template, *choices):
        return st.tuples(*choices).map(lambda parts: template.format(*parts))

    signs = st.sampled_from([*tree.ARITHMETIC, "<", "<=", ">", ">=", "==", "!="])
    return st.one_of(
        filled("{} {} {}", inner, st.sampled_from(list(tree.ARITHMETIC)), inner),
        filled("({} {} {})", inner, signs, inner),
        filled("-{}", inner),
        filled("(not {})", inner),
        filled("({} if {} {} {} else {})", inner, inner, st.sampled_from(["and", "or", "< 3 <"]), inner, inner),
        filled("{}({})", st.sampled_from([name for name, (_, count) in tree.FUNCTIONS.items() if count == 1]), inner),
        filled("{}({}, {})", st.sampled_from(["min", "max"]), inner, inner),
        filled("where({}, {}, {})", inner, inner, inner),
    )


valid = st.recursive(st.sampled_from([*tree.NAMES, "0", "2", "0.5", "1e1"]), built, max_leaves=8)
pieces = st.sampled_from([*parsing._WORDS, *parsing._SPELLINGS, *"()(),.+-*/%<>=! 01e", "**", "1e999", "\n", "\0"])


def exported(formula):
    exec(formulas.score_mod_source(formula), module := {})
    return module


@given(valid)
def test_a_formula_means_what_python_means_in_numpy_pytorch_and_the_export(formula):
    try:
        expected = float(eval(formula, IN_PYTHON.copy()))
    except (ArithmeticError, ValueError, TypeError):
        assume(False)
    score, *indices = (torch.tensor(VALUES[name], dtype=torch.float64) for name in ("score", "head", "query", "key"))
    with np.errstate(all="ignore"):
        in_numpy = tree.evaluate(formulas.parse(formula), VALUES | {"score": score.numpy()}, np)
    in_torch = tree.evaluate(formulas.parse(formula), VALUES | {"score": score}, torch)
    in_export = exported(formula)["make_score_mod"](8, 4, 3)(score, 0, *indices)
    assert [float(each) for each in (in_numpy, in_torch, in_export)] == pytest.approx([expected] * 3, rel=1e-5)


@settings(max_examples=int(os.environ.get("FORMULA_EXAMPLES", 300)))
@given(st.text() | st.lists(pieces, max_size=30).map("".join) | st.tuples(valid, pieces, valid).map("".join))
@example("(" * 149 + "1" + ")" * 149)
@example("-" * 299 + "1")
@example("2^" * 149 + "2")
@example("9" * 300)
@pytest.mark.filterwarnings("error")
def test_any_text_is_refused_in_place_or_keeps_the_future_masked(text):
    try:
        trace = formulas.rescored_attention(text, Q[0], K[0], V[0], masks.causal())
    except FormulaError as error:
        assert 0 <= error.start <= error.end <= len(text)
    except InputError as error:
        assert "The formula gives" in str(error)
    else:
        assert not np.triu(trace.weights, 1).any() and np.isfinite(trace.output).all()
        compile(formulas.score_mod_source(text), "export", "exec")


@pytest.mark.parametrize(
    ("marked", "advice"),
    [
        ("[scroe] / 2", "Did you mean score?"),
        ("  ｓｃｏｒｅ × 2 ≤ [distance]", "The names are score, query"),
        ("score - 0.1[(]query - key)", "To multiply"),
        ("2[score]", "To multiply"),
        ("tanh[(]score / (2)", "never closed"),
        ("score[)]", "never opened"),
        ("score +[]", "ends too early"),
        ("score + [*] 2", "does not fit"),
        ("1 + ([key << 3])", "does not fit"),
        ("[]", "Type a formula"),
        ("score [if] key < 4", "needs an else"),
        ("score if key [=] 0 else 1", "write =="),
        ("key < 4 [&] key > 1", "and, or, not"),
        ("1 + [min(score)]", r"min takes 2 numbers in brackets, as in min\(score, 0\)"),
        ("[score * 0,5]", "Write decimals"),
        ("[__import__]('os')", "There is no"),
        ("score[.]real", "cannot hold"),
        ("0 < ([1 < key < 2]) < 3", "separate comparisons"),
        ("-" * 21 + "[key]", "More than 20 operations"),
        (" " * 300 + "[1]", "limit of 300"),
    ],
)
def test_a_mistake_is_pointed_at(marked, advice):
    with pytest.raises(FormulaError, match=advice) as raised:
        formulas.parse(marked.replace("[", "").replace("]", ""))
    error = pickle.loads(pickle.dumps(raised.value))
    text, start, end = error.formula, error.start, error.end
    assert f"{text[:start]}[{text[start:end]}]{text[end:]}" == marked


def test_a_textbooks_signs_and_a_japanese_keyboard_read_the_same():
    assert formulas.parse("Ｓcore ー ０.５ × (query − key)²\n") == formulas.parse("score - 0.5 * (query - key) ** 2")
    assert formulas.parse("2 * key ^ 2") == formulas.parse("2 * (key ** 2)")


def test_only_an_allowed_cell_can_be_undefined_and_it_is_named():
    assert formulas.rescored_attention("sqrt(query - key)", Q, K, V, masks.causal()).weights.shape == (4, 8, 8)
    with pytest.raises(InputError, match="gives nan for query 0 and key 1"):
        formulas.rescored_attention("sqrt(query - key)", Q, K, V)
    assert not formulas.rescored_attention("-inf", Q, K, V).output.any()


@pytest.mark.filterwarnings("ignore:flex_attention called without")
@pytest.mark.parametrize(
    ("formula", "twist"),
    [
        ("score - 2 ^ (-8 * (head + 1) / heads) * abs(query - key)", {"bias": positions.alibi(8, 4)}),
        ("2 * tanh(score / 2)", {"softcap": 2}),
        (
            "score if query - key < 3 or key < 1 else -inf",
            {"mask": masks.window(3) | masks.padding(1) & masks.causal()},
        ),
        ("max(score, -inf) * (layer + 1) / length", {"scale": 0.25 * 4 / 8}),
    ],
)
def test_the_export_runs_in_flex_attention_and_all_three_agree(formula, twist):
    expected = attend(Q, K, V, **{"mask": masks.causal()} | twist).output
    flex = exported(formula)["attention"](*(torch.tensor(each[None], dtype=torch.float32) for each in (Q, K, V)), 3)
    assert_allclose(flex[0], expected, atol=1e-5)
    ours = formulas.rescored_attention(formula, Q[2], K[2], V[2], masks.causal(), head=2, heads=4, layer=3)
    assert_allclose(ours.output, expected[2], atol=1e-12)
