"""The gated delta rule, a chunk of tokens at a time (Yang et al. 2024).

This is `plain.delta_rule`. There, token i writes outer(k_i, u_i), where u_i = beta_i (v_i - k_i S) depends on every
earlier write. Within a chunk that is a triangular system. Leaving out the decay, and with S as the chunk found it:

    (I + tril(beta K K^T, -1)) U = beta (V - K S)        output = Q S + tril(Q K^T) U        S += K^T U

The matrix on the left does not depend on S, so many chunks' are inverted at once. Only S goes from chunk to chunk.
"""

import numpy as np
from numpy.typing import ArrayLike

from attention_core.arrays import Floats, as_floats, as_qkv
from attention_core.errors import InputError
from attention_core.phrases import phrase

_CHUNK = 32  # a power of two
_SPAN = 16 * _CHUNK  # tokens prepared at once, whose arrays stay in the processor's cache
_FADED = -50.0  # the log of a decay that leaves nothing. Lower would make subnormal numbers, which are slow


def delta_rule(q: ArrayLike, k: ArrayLike, v: ArrayLike, beta: ArrayLike, decay: ArrayLike | None = None) -> Floats:
    """Each token writes its value under its key into a d_k x d_v state, and its query then reads the state.

    Give keys of length 1. `beta` is how fully a write replaces what its key held, and `decay` how much of the state
    is kept before it. Each is in (0, 1]: one number for each token, shaped (..., n), or one for all.
    """
    q, k, v = as_qkv(q, k, v)
    if q.shape[-2] != k.shape[-2]:
        raise InputError(
            phrase("Q is {q} and K is {k}. Each new token brings one query and one key.", q=q.shape, k=k.shape)
        )
    dtype, tokens = np.result_type(q, k, v), np.broadcast_shapes(q.shape[:-1], k.shape[:-1], v.shape[:-1])
    beta, decay = _for_each_token("beta", beta, tokens), _for_each_token("decay", 1 if decay is None else decay, tokens)

    working = np.promote_types(dtype, np.float32)
    q, k, v = (np.broadcast_to(a.astype(working, copy=False), (*tokens, a.shape[-1])) for a in (q, k, v))
    output = np.empty(v.shape, dtype)
    with np.errstate(over="ignore", invalid="ignore"):  # reported just below
        for head in np.ndindex(tokens[:-1]):
            state = np.zeros((k.shape[-1], v.shape[-1]), working)
            for start in range(0, tokens[-1], _SPAN):
                span = (*head, slice(start, start + _SPAN))
                output[span] = _advance(state, q[span], k[span], v[span], beta[span], decay[span])
    if not np.isfinite(output).all():
        raise InputError(phrase("The state grew too large for {dtype}. Divide each key by its length.", dtype=dtype))
    return output


def _advance(state: Floats, q: Floats, k: Floats, v: Floats, beta: Floats, decay: Floats) -> Floats:
    """These tokens' outputs. `state` is changed in place."""
    (n, d_k), dtype = q.shape, q.dtype
    q, k, v, beta = (_in_chunks(a) for a in (q, k, v, beta[:, None].astype(dtype)))  # (chunks, chunk, width)
    log_kept = _in_chunks(np.log(decay, dtype=np.float64)[:, None]).cumsum(axis=1)
    kept = _fading(log_kept, dtype)  # of the state that the chunk found  (chunks, chunk, 1)
    kept_between = _fading(log_kept - log_kept.mT, dtype) * np.tri(_CHUNK, dtype=dtype)  # of j's write at i; the mask

    k_transposed = np.ascontiguousarray(k.mT)
    # Decay multiplies cell (i, j) of the system by kept_i / kept_j, and so it does the same to the inverse.
    solver = _inverse_of_unit_lower(beta * (k @ k_transposed)) * kept_between * beta.mT
    writes, erasers = solver @ v, (solver * kept.mT) @ k  # U = writes - erasers @ S
    last_keys = k_transposed * kept_between[:, -1:]  # as they stand at the chunk's end

    from_state = np.empty_like(v)
    for chunk in range(len(q)):
        np.matmul(q[chunk], state, out=from_state[chunk])
        writes[chunk] -= erasers[chunk] @ state
        state *= kept[chunk, -1, 0]
        state += last_keys[chunk] @ writes[chunk]
    output = kept * from_state + (q @ k_transposed * kept_between) @ writes
    return output.reshape(-1, v.shape[-1])[:n] * d_k**-0.5


def _inverse_of_unit_lower(matrices: Floats) -> Floats:
    """(I + tril(matrices, -1))^-1, by blocks that double in size. NumPy has no triangular solver.

    The inverse of [[A, 0], [C, B]] is [[A^-1, 0], [-B^-1 C A^-1, B^-1]].
    """
    corners = _CORNERS.astype(matrices.dtype, copy=False)
    inverse = np.eye(_CHUNK, dtype=matrices.dtype) - matrices * corners[0]
    for corner in corners[1:]:
        inverse -= inverse @ (matrices * corner) @ inverse
    return inverse


def _corners(size: int) -> Floats:
    """1 where C stands, in each block of twice this size along the diagonal."""
    return np.kron(np.eye(_CHUNK // (2 * size)), np.kron([[0, 0], [1, 0]], np.ones((size, size))))


_CORNERS = np.array([_corners(2**power) for power in range(_CHUNK.bit_length() - 1)], np.float32)


def _fading(log_kept: Floats, dtype: np.dtype) -> Floats:
    return np.exp(np.clip(log_kept.astype(dtype), _FADED, 0))


def _in_chunks(rows: Floats) -> Floats:
    """The last chunk is filled with zeros, which write nothing."""
    if missing := -len(rows) % _CHUNK:
        rows = np.pad(rows, ((0, missing), (0, 0)))
    return rows.reshape(-1, _CHUNK, rows.shape[-1])


def _for_each_token(name: str, given: ArrayLike, tokens: tuple[int, ...]) -> Floats:
    values = as_floats(name, given)
    if len(outside := values[~((values > 0) & (values <= 1))]):
        raise InputError(phrase("{name} holds {value}. Use numbers above 0, up to 1.", name=name, value=outside[0]))
    try:
        return np.broadcast_to(values, tokens)
    except ValueError:
        raise InputError(
            phrase(
                "{name} has shape {shape}. Give one number for each token: {tokens}.",
                name=name,
                shape=values.shape,
                tokens=tokens,
            )
        ) from None
