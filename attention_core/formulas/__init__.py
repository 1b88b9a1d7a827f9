"""A score of your own, typed as a formula such as `score - 0.1 * (query - key)`.

A formula is data. `parse` makes it a tree of the few operations in `tree.py`, and nothing ever runs it as Python.
"""

from attention_core.formulas.flex import score_mod_source
from attention_core.formulas.parsing import FormulaError, parse
from attention_core.formulas.rescoring import rescored, rescored_attention

__all__ = ["FormulaError", "parse", "rescored", "rescored_attention", "score_mod_source"]
