"""A formula as Python source for PyTorch's FlexAttention. It is written from the tree, never copied from the text."""

import ast
import math

from attention_core.formulas.parsing import parse
from attention_core.formulas.tree import ARITHMETIC, CONDITIONS, Operation, Tree

_MODULE = '''"""A formula from Attention Lab, for FlexAttention. It needs only PyTorch."""

import torch
from torch.nn.attention.flex_attention import create_block_mask, flex_attention


def make_score_mod(length, heads, layer=0):
    """`length` is the number of keys, and `heads` the number of heads in the layer."""
    sizes = length, heads, layer

    def score_mod(score, batch, head, query, key):
        head, query, key = (index.to(score.dtype) for index in (head, query, key))
        length, heads, layer = (torch.full_like(score, size) for size in sizes)
        return {expression}

    return score_mod


def attention(q, k, v, layer=0, causal=True):
    """q, k and v are (batch, heads, length, width). For speed, wrap flex_attention in torch.compile."""
    _, heads, length, _ = q.shape
    mask = None
    if causal:  # FlexAttention masks after score_mod, so the formula cannot unmask the future
        mask = create_block_mask(lambda batch, head, query, key: key <= query, None, None, length, length, q.device)
    return flex_attention(q, k, v, make_score_mod(length, heads, layer), mask)
'''


def score_mod_source(formula: str) -> str:
    """A module that defines `make_score_mod(length, heads, layer)` and `attention(q, k, v)`."""
    bracketed = _as_tensor(parse(formula))
    return _MODULE.format(expression=ast.unparse(ast.parse(bracketed)))  # which drops the needless brackets


def _source(tree: Tree) -> str:
    if isinstance(tree, str):
        return tree
    if not isinstance(tree, Operation):
        return f"({tree!r})" if math.isfinite(tree) else f"({tree!r})".replace("inf", "torch.inf")
    name, operands = tree.name, [_source(operand) for operand in tree.operands]
    if name in ("minimum", "maximum") or all(isinstance(operand, float) for operand in tree.operands):
        operands = [_as_tensor(operand) for operand in tree.operands]
    if name in ("negative", "~"):
        return f"({'-' if name == 'negative' else name}{operands[0]})"
    if name in ARITHMETIC or name in CONDITIONS:
        return f"({operands[0]} {name} {operands[1]})"
    return f"torch.{name}({', '.join(operands)})"


def _as_tensor(tree: Tree) -> str:
    """PyTorch's functions take no bare number, and between two of them Python's rules would hold, as for 1 / 0."""
    return f"torch.full_like(score, {_source(tree)})" if isinstance(tree, float) else _source(tree)
