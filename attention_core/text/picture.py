"""An input that is not text: the positions of an axis lie on a photograph or a spectrogram."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Picture:
    """What a model saw, and which of its keys lie where on it."""

    pixels: np.ndarray  # uint8: (height, width, 3) for an image, (bands, frames) for a spectrogram
    grid: tuple[int, int]  # rows and columns of keys over the picture
    first_key: int = 0  # class and register tokens come before the patches
