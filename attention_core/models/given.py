"""A `Run` from attention that came from elsewhere: an array, a file or somebody's own module. NumPy only."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from attention_core.arrays import Floats, as_count
from attention_core.attention import AttentionTrace
from attention_core.errors import InputError
from attention_core.io import array_files, text_files
from attention_core.jobs import give_way
from attention_core.metrics import entropy
from attention_core.models.card import Card
from attention_core.models.layers import Layer, Stack, WeightsOnlyLayer
from attention_core.models.patterns import layout_patterns, thumbnail_step
from attention_core.models.run import Run
from attention_core.phrases import phrase, phrase_count
from attention_core.settings import settings
from attention_core.text.labels import visible
from attention_core.text.tokens import Tokens

_YOURS = phrase("your weights")
_MOST_HEADS = 16_384
_SPECIAL = {"[CLS]", "[SEP]", "[PAD]", "<s>", "</s>", "<pad>", "<bos>", "<eos>", "<cls>", "<|endoftext|>"}
_ROUNDING = 0.01  # a row of bfloat16 weights can miss 1 by half of this
AnyLayer = Layer | WeightsOnlyLayer


def run_of_weights(
    weights: Any,
    tokens: Iterable[object] | None = None,
    keys: Iterable[object] | None = None,
    *,
    example: int = 0,
    name: str = _YOURS,
) -> Run:
    """`tokens` label the queries, and the keys too unless `keys` is given."""
    batch = _as_batch(weights)  # (layers, batch, heads, n, m)
    notes = batch_notes(batch.shape[1], example)
    values = batch[:, example].astype(np.float32)
    n, m = values.shape[-2:]
    if np.isinf(values).any():
        raise InputError(phrase("The array holds infinities, as masked scores do. Take their softmax first."))
    if (is_blank := np.isnan(values)).any():
        values[is_blank] = 0
        notes.append(phrase("Cells that hold NaN are shown as 0."))
    if _is_from_generate(weights) and isinstance(tokens, Sequence) and len(tokens) == n + 1:
        tokens = tokens[:n]  # the last token was written, and never read
    queries = tokens_of(tokens, n)
    key_tokens = queries if keys is None and n == m else tokens_of(keys, m)
    layers = [weights_only(layer) for layer in values]
    kind = "self" if key_tokens is queries else "cross"
    return run_of(name, {kind: stack_of(queries, key_tokens, layers)}, notes)


def run_of_file(name: str | Path, data: bytes | None, array: str | None, example: int) -> Run:
    file = array_files.read_arrays(text_files.read_bytes(name) if data is None else data)
    array = next(iter(file.matrices)) if array is None else array
    if array not in file.matrices:
        raise InputError(
            phrase("The file has no matrix {array}. It has: {names}.", array=array, names=", ".join(file.matrices))
        )
    if (longest := max(file.matrices[array].shape[-2:])) > (limit := settings().max_tokens):
        raise InputError(
            phrase(
                "The weights span {count:,} tokens, and the limit is {limit:,}. Save fewer.", count=longest, limit=limit
            )
        )
    rows, columns = file.labels(array)
    run = run_of_weights(file.matrices[array], rows, columns, example=example, name=Path(name).name)
    notes = list(run.notes)
    if file.unread:
        notes.append(phrase("Pickled or damaged arrays were not opened: {names}.", names=", ".join(file.unread[:5])))
    if rows is None:
        notes.append(phrase("The file has no string for each position, so they are numbered."))
    return replace(run, notes=tuple(notes))


def tokens_of(labels: Iterable[object] | None, count: int) -> Tokens:
    """With no labels, the positions are numbered. A string is split at its spaces."""
    if labels is None:
        return Tokens.plain([str(position) for position in range(count)])
    if hasattr(labels, "tolist"):
        labels = labels.tolist()
    if not isinstance(labels, Iterable):
        raise InputError(phrase("The tokens must be a list, with a label for each position."))
    texts = labels.split() if isinstance(labels, str) else [str(label) for label in labels]
    if len(texts) != count:
        raise InputError(
            phrase(
                "There are {labels:,} labels for {count:,} positions. Give one for each, special tokens included.",
                labels=len(texts),
                count=count,
            )
        )
    return Tokens.plain([visible(text) or "␣" for text in texts], [text in _SPECIAL for text in texts])


def batch_notes(size: int, example: int) -> list[str]:
    if as_count("example", example, least=0) >= size:
        raise InputError(phrase("There is no example {example} in a batch of {size}.", example=example, size=size))
    return [phrase("This is example {example} of a batch of {size}.", example=example, size=size)] if size > 1 else []


def weights_only(weights: Floats) -> WeightsOnlyLayer:
    """Nothing but zeros above the diagonal is taken for a causal mask."""
    n, m = weights.shape[-2:]
    return WeightsOnlyLayer(weights, np.tri(n, dtype=bool) if n == m > 1 and not np.triu(weights, 1).any() else None)


def stack_of(queries: Tokens, keys: Tokens, layers: Sequence[AnyLayer]) -> Stack:
    patterns = layout_patterns(queries, keys, queries is keys and _is_causal(layers))
    thumbnails, statistics = [], []
    for layer in layers:
        for head in range(head_count(layer)):
            give_way()
            weights = pooled = layer.weights(head)
            for axis, length in enumerate(weights.shape):
                pooled = np.maximum.reduceat(pooled, np.arange(0, length, thumbnail_step(length)), axis=axis)
            thumbnails.append(pooled)
            scores = [np.vdot(weights, pattern) for pattern in patterns.values()]
            statistics.append([*scores, entropy(np.maximum(weights, 0)).mean()])
    by_name = np.transpose(statistics).reshape(len(patterns) + 1, len(layers), -1)
    named = dict(zip([*patterns, "entropy"], by_name, strict=True))
    return Stack(queries, keys, tuple(layers), np.reshape(thumbnails, (len(layers), -1, *pooled.shape)), named)


def run_of(name: str, stacks: Mapping[str, Stack], notes: Sequence[str]) -> Run:
    first = next(iter(stacks.values()))
    bare = [layer for stack in stacks.values() for layer in stack.layers if isinstance(layer, WeightsOnlyLayer)]
    card = Card(
        name,
        modality="text",
        shapes={kind: (len(stack.layers), stack.thumbnails.shape[1]) for kind, stack in stacks.items()},
        max_tokens=len(first.keys),
        causal=len(stacks) == 1 and first.queries is first.keys and _is_causal(first.layers),
        task=None,
        limitation=phrase("{model} gives only the weights", model=name) if bare else "",
    )
    return Run(card, stacks, notes=(*notes, *doubts([layer.all_weights for layer in bare])))


def doubts(layers: Sequence[Floats]) -> list[str]:
    """What makes these numbers unlike the result of a softmax along the keys."""
    sums = np.concatenate([np.empty(0), *(layer.sum(axis=-1).ravel() for layer in layers)])
    notes = []
    if len(wrong := sums[np.abs(sums - 1) > _ROUNDING]):
        notes.append(
            phrase_count(
                "{count:,} row of {total:,} does not sum to 1, but to {low:.3g}. It is shown as it is.",
                "{count:,} rows of {total:,} do not sum to 1, but to between {low:.3g} and {high:.3g}. "
                "They are shown as they are.",
                len(wrong),
                total=len(sums),
                low=wrong.min(),
                high=wrong.max(),
            )
        )
        if all(np.allclose(layer.sum(axis=-2), 1, atol=_ROUNDING) for layer in layers):
            notes.append(phrase("The columns do sum to 1: the softmax ran along the queries, or the axes are swapped."))
    if any(layer.min() < 0 for layer in layers):
        notes.append(phrase("Some numbers are negative, and have the colour of 0. Scores need a softmax first."))
    return notes


def _as_batch(weights: Any) -> np.ndarray:
    if isinstance(weights, AttentionTrace):
        weights = weights.weights
    weights = getattr(weights, "attentions", weights)
    is_listed = isinstance(weights, tuple | list)
    if weights is None or (is_listed and all(layer is None for layer in weights)):
        raise InputError(
            phrase(
                'There are no weights. In transformers, load the model with attn_implementation="eager" and call it '
                "with output_attentions=True."
            )
        )
    try:
        if _is_from_generate(weights):
            weights = [_with_steps_joined(steps) for steps in zip(*weights, strict=True)]
        array = np.asarray([_on_processor(layer) for layer in weights] if is_listed else _on_processor(weights))
    except (TypeError, ValueError):
        raise InputError(phrase("The layers or rows differ in shape. Give those of one shape at a time.")) from None
    if array.dtype.kind not in "fiub" or not 2 <= array.ndim <= 5 or not array.size:
        raise InputError(
            phrase(
                "The weights are {dtype} of shape {shape}. Give numbers shaped (layer, head, query, key); the first "
                "two axes may be missing.",
                dtype=array.dtype,
                shape=array.shape,
            )
        )
    batch = array if array.ndim == 5 else array.reshape((1,) * (4 - array.ndim) + array.shape)[:, None]
    if (heads := batch.shape[0] * batch.shape[2]) > _MOST_HEADS:
        raise InputError(
            phrase(
                "The shape {shape} makes {heads:,} heads, and the limit is {limit:,}. Put the queries and keys last.",
                shape=array.shape,
                heads=heads,
                limit=_MOST_HEADS,
            )
        )
    return batch


def _is_from_generate(weights: Any) -> bool:
    """`generate` gives a tuple of steps, each a tuple of layers, each (batch, heads, new tokens, keys)."""
    steps = getattr(weights, "attentions", weights)
    is_nested = isinstance(steps, tuple) and all(isinstance(each, tuple) and each for each in steps)
    return is_nested and bool(steps) and getattr(steps[0][0], "ndim", 0) == 4


def _with_steps_joined(steps: Sequence[Any]) -> np.ndarray:
    """One layer's rows, each at its own place. A cache with a window has only the latest keys."""
    first, *later = (np.asarray(_on_processor(step)) for step in steps)
    if first.shape[-2] != first.shape[-1]:  # cross-attention, whose keys stay the same
        return np.concatenate([first, *later], axis=-2)
    whole = np.pad(first, [(0, 0), (0, 0), (0, len(later)), (0, len(later))])
    for query, step in enumerate(later, first.shape[-1]):
        row = step[..., -1, : query + 1]
        whole[..., query, query + 1 - row.shape[-1] : query + 1] = row
    return whole


def _on_processor(values: Any) -> Any:
    """NumPy cannot read a tensor that has a gradient, is on a GPU or is in bfloat16."""
    return values.detach().float().cpu().numpy() if hasattr(values, "detach") else values


def head_count(layer: AnyLayer) -> int:
    return len(layer.q if isinstance(layer, Layer) else layer.all_weights)


def _is_causal(layers: Sequence[AnyLayer]) -> bool:
    return all(layer.allowed is not None and not np.triu(layer.allowed, 1).any() for layer in layers)
