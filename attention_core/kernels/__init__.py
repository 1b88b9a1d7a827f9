"""Attention without the n x m matrix, in NumPy. Each kernel returns the output in the input's dtype.

These are the tuned forms. To learn how one works, read its namesake in `plain.py`.
"""

from attention_core.kernels.delta import delta_rule
from attention_core.kernels.kv_cache import KVCache, decode
from attention_core.kernels.linearised import linear
from attention_core.kernels.patterned import sparse
from attention_core.kernels.tiled import flash

__all__ = ["KVCache", "decode", "delta_rule", "flash", "linear", "sparse"]
