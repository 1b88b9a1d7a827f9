"""From a value to a colour."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np

from attention_core.arrays import Floats

Scheme = Literal["weights", "signed", "amount"]


_LOG_DECADES = 4


@dataclass(frozen=True)
class Scale:
    scheme: Scheme
    low: float
    high: float
    log: bool = False

    @classmethod
    def fitting(cls, scheme: Scheme, *arrays: Floats, log: bool = False) -> Scale:
        """One scale for all these arrays: from 0 for weights, and centred on 0 for signed values."""
        finite = np.concatenate([array[np.isfinite(array)] for array in arrays])
        low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 1.0)
        if scheme == "amount":
            return cls(scheme, low, high)
        largest = max(-low, high) or 1.0
        if scheme == "signed":
            return cls(scheme, -largest, largest)
        return cls(scheme, largest / 10**_LOG_DECADES if log else 0.0, largest, log)


UNIT = Scale("weights", 0.0, 1.0)
