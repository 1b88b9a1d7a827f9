"""Finding the attention in a module that knows nothing of us, by watching the PyTorch functions that it calls.

Every call goes through unchanged. Beside it we note what each tensor was made from, which tells self-attention from
cross-attention, heads that run side by side from layers that follow each other, and attention's softmax from any other.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from types import FunctionType
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.attention.bias import CausalBias, CausalVariant
from torch.nn.utils.rnn import pad_sequence
from torch.overrides import TorchFunctionMode
from torch.utils.weak import WeakIdKeyDictionary

Sides = tuple[frozenset[int], frozenset[int]]  # the inputs behind the queries, and behind the keys
_PRODUCTS = {"matmul", "__matmul__", "linalg_matmul", "bmm", "mm", "baddbmm", "einsum"}
_MULTIPLICATIONS = {"mul", "__mul__", "__rmul__", "multiply"}


@dataclass(eq=False)
class Seen:
    """One attention: with Q, K and V if PyTorch did it, or with the weights if the module took its own softmax."""

    sides: Sides
    depth: int  # how many attentions its inputs have been through
    weights: Tensor | None = None  # (..., n, m)
    qkv: tuple[Tensor, ...] = ()
    mask: Tensor | None = None  # True where allowed, or added to the scores
    scale: float | None = None
    owner: int = 0  # the id of the innermost module that was running
    is_summed: bool = False  # its weights were multiplied in and summed, which a mixture of experts does too


@dataclass(frozen=True)
class _Lineage:
    inputs: frozenset[int] = frozenset()
    depth: int = 0
    sides: Sides | None = None  # of the last matrix product, if it may have made scores
    softmax: Seen | None = None  # whose result this still is, apart from dropout, a cast or a new shape
    weighted: Seen | None = None  # whose weights this has just been multiplied by


def tensors_in(value: Any) -> Iterator[Tensor]:
    if isinstance(value, Tensor):
        yield value
    elif isinstance(value, list | tuple | Mapping):
        for each in value.values() if isinstance(value, Mapping) else value:
            yield from tensors_in(each)


class Watcher(TorchFunctionMode):
    def __init__(self, inputs: Sequence[Tensor]) -> None:
        super().__init__()
        self.attentions: list[Seen] = []
        self.square_softmaxes: list[Seen] = []  # attention too, perhaps, in a module that only returns its weights
        self.running: list[int] = [0]  # the ids of the modules whose `forward` has begun and not ended
        self._lineages = WeakIdKeyDictionary()
        for index, tensor in enumerate(inputs):
            self._lineages[tensor] = _Lineage(frozenset([index]))

    def __torch_function__(self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        result = func(*args, **kwargs)
        name, given = getattr(func, "__name__", ""), list(tensors_in([args, kwargs]))
        lineage = self._merged(given)
        if func is functional.multi_head_attention_forward:
            lineage = self._look_inside(args, kwargs)
        elif name == "scaled_dot_product_attention":
            lineage = self._after(self._fused(*args, **kwargs), lineage)
        elif name in ("softmax", "special_softmax") and result.ndim > 1:
            lineage = replace(lineage, softmax=self._softmax(result, lineage, *args[1:2], **kwargs))
        elif name in _PRODUCTS and len(given) > 1:
            lineage = self._product(name, given[-2], given[-1], lineage)
        elif name in _MULTIPLICATIONS and lineage.softmax and len(given) == 2:
            lineage = replace(lineage, weighted=lineage.softmax)
        elif name == "sum" and (seen := self._of(given[0]).weighted):
            seen.is_summed = seen not in self.attentions
            lineage = self._after(seen, lineage)
        for tensor in given[:1] if name == "__setitem__" else tensors_in(result):
            weights = lineage.softmax.weights if lineage.softmax else None
            is_still_weights = weights is not None and (tensor.numel() == weights.numel() or name == "__getitem__")
            self._lineages[tensor] = lineage if is_still_weights else replace(lineage, softmax=None)
        return result

    def _of(self, tensor: Tensor) -> _Lineage:
        return self._lineages.get(tensor, _Lineage())

    def _merged(self, tensors: Sequence[Tensor]) -> _Lineage:
        parents = [self._of(tensor) for tensor in tensors]
        return _Lineage(
            frozenset().union(*(parent.inputs for parent in parents)),
            max((parent.depth for parent in parents), default=0),
            next((parent.sides for parent in parents if parent.sides), None),
            next((parent.softmax for parent in parents if parent.softmax), None),
        )

    def _after(self, seen: Seen, lineage: _Lineage) -> _Lineage:
        if seen not in self.attentions:
            seen.owner = self.running[-1]
            self.attentions.append(seen)
        return _Lineage(lineage.inputs, seen.depth + 1)

    def _look_inside(self, args: Any, kwargs: dict[str, Any]) -> _Lineage:
        """Asked for no weights, `nn.MultiheadAttention` hands its Q, K, V and masks to the fused function."""
        is_causal = kwargs["is_causal"] and not kwargs["need_weights"]  # with weights, it goes by the mask alone
        again = kwargs | {"need_weights": False, "is_causal": is_causal, "training": False}
        with self:
            output, _ = _opened(functional.multi_head_attention_forward)(*args, **again)
        return self._of(output)

    def _fused(
        self,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        attn_mask: Tensor | None = None,
        dropout_p: float = 0.0,
        is_causal: bool = False,
        scale: float | None = None,
        enable_gqa: bool = False,
    ) -> Seen:
        sides, depth = (self._of(query).inputs, self._of(key).inputs), self._merged([query, key]).depth
        offset = 0  # of the keys before the first query
        if isinstance(attn_mask, CausalBias):
            offset = (attn_mask.seq_len_kv - attn_mask.seq_len_q) * (attn_mask.variant == CausalVariant.LOWER_RIGHT)
            attn_mask, is_causal = None, True
        mask = None if attn_mask is None else attn_mask.clone()
        if query.is_nested:
            (query, is_query), (key, is_key), (value, _) = map(_padded, (query, key, value))
            mask = is_query[:, None, :, None] & is_key[:, None, None, :]
        if is_causal:
            past = torch.ones(query.shape[-2], key.shape[-2], dtype=torch.bool, device=query.device).tril(offset)
            mask = past if mask is None else mask.masked_fill(~past, False if mask.dtype == torch.bool else -torch.inf)
        return Seen(sides, depth, qkv=(query.clone(), key.clone(), value.clone()), mask=mask, scale=scale)

    def _softmax(self, result: Tensor, lineage: _Lineage, dim: int | None = -1, **others: object) -> Seen:
        keys = (-1 if dim is None else dim) % result.ndim
        is_next = keys == 0 or (keys == result.ndim - 2 and result.shape[-1] == result.shape[-2])
        weights = result.movedim((keys + 1 if is_next else keys - 1, keys), (-2, -1))  # the queries are a neighbour
        seen = Seen(lineage.sides or (lineage.inputs, lineage.inputs), lineage.depth, weights)
        if weights.shape[-1] == weights.shape[-2]:
            self.square_softmaxes.append(seen)
        return seen

    def _product(self, name: str, left: Tensor, right: Tensor, lineage: _Lineage) -> _Lineage:
        """A softmax is attention once it mixes values."""
        for operand, other in ((left, right), (right, left)):
            seen = self._of(operand).softmax
            if seen and seen.weights is not None and not isinstance(other, torch.nn.Parameter):
                if name != "einsum" and operand.ndim > 1:  # what multiplies the values is the truth
                    used = operand if operand is left else operand.mT
                    if (used.numel(), used.shape[-2:]) == (seen.weights.numel(), seen.weights.shape[-2:]):
                        seen.weights = used.reshape(seen.weights.shape).clone()
                return self._after(seen, lineage)
        sides = (self._of(left).inputs, self._of(right).inputs)
        return replace(lineage, sides=sides if all(sides) else lineage.sides, softmax=None)


def _opened(function: Any) -> Callable[..., Any]:
    """A copy that does not hand itself to a watcher, which then sees its steps. PyTorch 2.8 has no other way in."""
    names = function.__globals__ | {"has_torch_function": lambda tensors: False}
    return FunctionType(function.__code__, names, argdefs=function.__defaults__)


def _padded(nested: Tensor) -> tuple[Tensor, Tensor]:
    """(batch, heads, longest, width), and which of its positions are real."""
    examples = [each.transpose(0, 1) for each in nested.unbind()]
    is_real = [each.new_ones(len(each), dtype=torch.bool) for each in examples]
    return pad_sequence(examples, batch_first=True).transpose(1, 2), pad_sequence(is_real, batch_first=True)
