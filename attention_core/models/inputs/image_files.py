"""Pixels from the pictures that people have."""

import io
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from attention_core.errors import InputError
from attention_core.jobs import has_memory_for
from attention_core.models.inputs.base import file_bytes
from attention_core.settings import MB, settings

_FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF", "AVIF")
_WORKING_SIDE = 2048  # larger pictures are shrunk first: the processor copies them several times
# While a picture is decoded and shrunk. Pillow holds four whole copies of a WebP.
_BYTES_PER_PIXEL = {"WEBP": 16, "AVIF": 16}
_USUAL_BYTES_PER_PIXEL = 10
_MAX_ASPECT = 40  # a processor that scales the short side would blow a thin strip up


def open_image(source: Any) -> Image.Image:
    """Upright RGB from a file, bytes, an array or a Pillow image. Transparency shows white."""
    try:
        if isinstance(source, np.ndarray):
            source = Image.fromarray(source)
        is_ours = not isinstance(source, Image.Image)
        image = Image.open(io.BytesIO(file_bytes(source, "The image")), formats=_FORMATS) if is_ours else source
        _check_size(*image.size)
        if is_ours and max(image.size) > _WORKING_SIDE:
            image.draft(None, (_WORKING_SIDE // 2, _WORKING_SIDE // 2))  # JPEG can decode at a smaller size
        if max(image.size) > _WORKING_SIDE:
            _check_memory(image)
            step = max(image.size) / _WORKING_SIDE
            image = image.resize((round(image.width / step), round(image.height / step)))
        image = ImageOps.exif_transpose(image)
    except Image.DecompressionBombError:
        raise InputError(f"The image is far over {settings().max_megapixels} megapixels. Shrink it.") from None
    except InputError:
        raise
    except (OSError, ValueError, TypeError, SyntaxError):
        raise InputError("This is not an image, or it is damaged. Use a PNG, JPEG or WebP file.") from None
    if image.mode.startswith("I"):  # 16-bit grey, which convert() would clip to white
        image = Image.fromarray((np.asarray(image) // 257).clip(0, 255).astype(np.uint8))
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA")).convert("RGB")


def _check_size(width: int, height: int) -> None:
    limit = settings().max_megapixels
    if width * height > limit * 1e6:
        raise InputError(f"The image has {width * height / 1e6:.0f} megapixels; the limit is {limit}. Shrink it.")
    if max(width, height) > _MAX_ASPECT * min(width, height):
        raise InputError(f"The image is {width} x {height}, over {_MAX_ASPECT} times as long as wide. Crop it.")


def _check_memory(image: Image.Image) -> None:
    needed = image.width * image.height * _BYTES_PER_PIXEL.get(image.format or "", _USUAL_BYTES_PER_PIXEL)
    if not has_memory_for(needed):
        raise InputError(
            f"Opening this picture takes {needed / MB:.0f} MB of memory, and the server, whose limit is "
            f"{settings().memory_mb:,} MB, has no room for that now. Shrink it, or save it as a JPEG."
        )
