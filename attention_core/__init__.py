"""Attention from scratch, and the same attention inside real models.

Importing this package loads NumPy only. PyTorch and transformers load with the first model.
"""

from attention_core.attention import AttentionTrace, attend, softmax
from attention_core.errors import InputError
from attention_core.metrics import entropy

__all__ = ["AttentionTrace", "InputError", "attend", "entropy", "softmax"]
__version__ = "1.0.0"
