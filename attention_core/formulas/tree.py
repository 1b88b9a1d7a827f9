"""All that a formula can be: numbers, a few names and a few operations, each acting on one cell at a time."""

import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import ModuleType
from typing import Any

NAMES = ("score", "query", "key", "head", "layer", "length", "heads")
ARITHMETIC: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "**": operator.pow,
}
CONDITIONS: dict[str, Callable[..., Any]] = {  # these give true or false
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "&": operator.and_,
    "|": operator.or_,
    "~": operator.invert,
}
# What a user calls each function: its name in both NumPy and PyTorch, and how many arguments it takes.
FUNCTIONS = {name: (name, 1) for name in ("abs", "sqrt", "exp", "log", "tanh", "sin", "cos", "floor")} | {
    "min": ("minimum", 2),
    "max": ("maximum", 2),
    "where": ("where", 3),
}


@dataclass(frozen=True)
class Operation:
    name: str  # a key of ARITHMETIC or CONDITIONS, or a function of NumPy and PyTorch
    operands: tuple["Tree", ...]


Tree = Operation | str | float  # a string is one of NAMES


def evaluate(tree: Tree, values: Mapping[str, Any], library: ModuleType) -> Any:
    """`library` is numpy or torch. `values` gives each name as an array or number, and they broadcast together."""
    if not isinstance(tree, Operation):
        like = values["score"]
        value = values[tree] if isinstance(tree, str) else tree
        return like if value is like else library.asarray(value, dtype=like.dtype, device=like.device)
    function = ARITHMETIC.get(tree.name) or CONDITIONS.get(tree.name) or getattr(library, tree.name)
    return function(*(evaluate(operand, values, library) for operand in tree.operands))
