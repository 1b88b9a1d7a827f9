"""How attention lights up a photograph or a spectrogram."""

from dataclasses import dataclass

import numpy as np

from attention_core.arrays import Floats
from attention_core.figures.palette import PALETTE


@dataclass(frozen=True)
class Overlay:
    """A dark veil that lifts where a query looks."""

    darkest: float  # the veil's opacity over a key that gets nothing
    veil: tuple[int, int, int] = (16, 12, 24)
    mark: str = PALETTE["dark"]["query"]  # the query's patch, and the curve over a spectrogram

    def over(self, pixels: np.ndarray, light: Floats) -> np.ndarray:
        """`pixels` is (height, width, 3). `light` has one number from 0 to 1 for each key, and is stretched to fit."""
        rows, columns = (np.arange(size) * keys // size for size, keys in zip(pixels.shape, light.shape, strict=False))
        opacity = self.darkest * (1 - light[np.ix_(rows, columns)])[..., None]
        return np.rint(pixels * (1 - opacity) + np.array(self.veil) * opacity).astype(np.uint8)


ON_PHOTOGRAPH = Overlay(darkest=0.92)
ON_SPECTROGRAM = Overlay(darkest=0.6)  # it stays readable where it is not lit
