"""Thumbnails and pictures as the fields that the views read, in the app and in a saved run alike."""

import zlib

import numpy as np

from attention_core.arrays import Floats


def colour_levels(thumbnails: Floats, shared_scale: bool = False) -> np.ndarray:
    """0 to 255: from 0 to 1 on a shared scale, or else each thumbnail up to its own largest cell."""
    if shared_scale:
        return np.rint(255 * thumbnails).astype(np.uint8)
    largest = np.maximum(thumbnails.max(axis=(-2, -1), keepdims=True), 1e-30)
    return np.rint(255 * np.sqrt(thumbnails / largest)).astype(np.uint8)  # the root lifts faint cells


def picture_fields(name: str, pixels: np.ndarray) -> dict[str, object]:
    rgb = pixels if pixels.ndim == 3 else np.repeat(pixels[..., None], 3, axis=2)
    return {name: rgb, f"{name}_size": [rgb.shape[1], rgb.shape[0]]}


def digest(content: object) -> str:
    """A short name that changes when the content does."""
    raw = np.ascontiguousarray(content).data if isinstance(content, np.ndarray) else repr(content).encode()
    return f"{zlib.crc32(raw):08x}"
