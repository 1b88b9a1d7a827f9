"""Numbers as people read them. views/web/shared/numbers.js writes them alike."""

import numpy as np

from attention_core.arrays import Bools, Floats


def number(value: float, digits: int | None = None) -> str:
    """Three decimals, without trailing zeros if they are exact, and with a real minus sign.

    `digits` asks for plain rounding instead, where a table has little room.
    """
    if digits is not None and abs(value) < 1e6:
        return f"{value:z.{digits}f}".replace("-", "−")
    if value and not 5e-4 <= abs(value) < 1e6:
        return f"{value:.2e}".replace("e-0", "e-").replace("e+0", "e").replace("e+", "e").replace("-", "−")
    text = f"{value + 0:.3f}"
    return (text.rstrip("0").rstrip(".") if is_exact(value) else text).replace("-", "−")


def operand(value: float) -> str:
    """After a sign, a negative number needs brackets."""
    return f"({number(value)})" if value < 0 else number(value)


def cancelled(a: Floats, b: Floats) -> Bools:
    """Where a @ b is only what rounding left of terms that cancel, as in 0.1 + 0.2 - 0.3. It reads 0."""
    with np.errstate(over="ignore", invalid="ignore"):
        product = a @ b
        return np.abs(product) < np.abs(a) @ (np.abs(b) * 4 * np.finfo(product.dtype).eps)


def is_exact(value: float) -> bool:
    return abs(float(value) - round(float(value), 3)) <= 1e-13 * abs(float(value))
