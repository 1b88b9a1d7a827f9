"""From a value to a colour."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np

from attention_core.arrays import Floats
from attention_core.phrases import say

# An effect on the answer takes "support" or "removal", by what its sign means, so that what helps is always blue.
Scheme = Literal["weights", "amount", "signed", "support", "removal"]
DIVERGING = ("signed", "support", "removal")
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
        finite = [array if np.isfinite(array).all() else array[np.isfinite(array)] for array in arrays]
        ends = [float(end) for array in finite if array.size for end in (array.min(), array.max())]
        low, high = min(ends, default=0.0), max(ends, default=1.0)
        if scheme == "amount":
            return cls(scheme, low, high)
        largest = max(-low, high) or 1.0
        if scheme in DIVERGING:
            return cls(scheme, -largest, largest)
        return cls(scheme, largest / 10**_LOG_DECADES if log else 0.0, largest, log)

    def legend(self, title: str) -> str:
        return say("{title} (log)", title=title) if self.log else title


UNIT = Scale("weights", 0.0, 1.0)
