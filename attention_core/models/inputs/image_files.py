"""Pixels from the pictures that people have."""

import io
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from attention_core.errors import InputError
from attention_core.jobs import has_memory_for
from attention_core.models.inputs.base import file_bytes
from attention_core.phrases import phrase
from attention_core.settings import MB, settings

_FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF", "AVIF")
_WORKING_SIDE = 2048  # larger pictures are shrunk first: the processor copies them several times
# While a picture is decoded and shrunk. Pillow holds four whole copies of a WebP.
_BYTES_PER_PIXEL = {"WEBP": 16, "AVIF": 16, "HEIF": 16}
_USUAL_BYTES_PER_PIXEL = 10
_FAINT = 32  # levels out of 255, from the darkest to the lightest
_NOTES = (0, 0)  # a key of `Image.info` that no file can set, since theirs are strings
_MAX_ASPECT = 40  # a processor that scales the short side would blow a thin strip up


def open_image(source: Any) -> Image.Image:
    """Upright RGB from a file, bytes, an array or a Pillow image. `notes_on` says what was done to keep it visible."""
    try:
        if isinstance(source, np.ndarray):
            source = Image.fromarray(source) if source.dtype in (np.uint8, bool) else _in_eight_bits(source)
        is_ours = not isinstance(source, Image.Image)
        image = _opened(file_bytes(source, phrase("The image"))) if is_ours else source
        is_deep_colour = ";16" in str(getattr(image, "tile", ""))  # Pillow keeps only the high byte of each colour
        _check_size(*image.size)
        if is_ours and max(image.size) > _WORKING_SIDE:
            image.draft(None, (_WORKING_SIDE // 2, _WORKING_SIDE // 2))  # JPEG can decode at a smaller size
        if max(image.size) > _WORKING_SIDE:
            _check_memory(image)
            step = max(image.size) / _WORKING_SIDE
            image = image.resize((round(image.width / step), round(image.height / step)))
        image = ImageOps.exif_transpose(image)
        if image.mode[0] in "IF" or (is_deep_colour and image.mode == "RGB"):  # convert() would clip or darken these
            image = _in_eight_bits(np.asarray(image))
        return _opaque(image)
    except Image.DecompressionBombError:
        raise InputError(
            phrase("The image is far over {limit} megapixels. Shrink it.", limit=settings().max_megapixels)
        ) from None
    except InputError:
        raise
    except (OSError, ValueError, TypeError, SyntaxError, EOFError, RuntimeError):
        raise InputError(
            phrase("This is not an image, or it is damaged. Use a PNG, JPEG, HEIC or WebP file.")
        ) from None


def notes_on(image: Image.Image) -> tuple[str, ...]:
    return image.info.get(_NOTES, ())


def _opened(data: bytes) -> Image.Image:
    if data[4:8] != b"ftyp" or data[8:11] == b"avi":
        return Image.open(io.BytesIO(data), formats=_FORMATS)
    import pillow_heif  # late: only a phone's photos need it

    pillow_heif.register_heif_opener()
    return Image.open(io.BytesIO(data), formats=("HEIF", "AVIF"))


def _in_eight_bits(levels: np.ndarray) -> Image.Image:
    """Levels that fill half of a usual range keep their brightness. Any others are stretched from black to white."""
    known = levels[np.isfinite(levels)].astype(float)
    low, high = np.percentile(known, [0.1, 99.9])  # a few hot pixels must not darken all the rest
    if low == high:
        low, high = known.min(), known.max()
    white = next((top for top in (1, 255, 65535) if low >= 0 and high <= top), None)
    notes: tuple[str, ...] = ()
    if white and (high - low >= white / 2 or low == high):
        low, high = 0, white
    else:
        notes = (
            phrase("The picture's levels are stretched: {low:g} is black and {high:g} white.", low=low, high=high),
        )
    shares = np.nan_to_num((levels.astype(float) - low) / (high - low or 1)).clip(0, 1)
    image = Image.fromarray(np.rint(255 * shares).astype(np.uint8))
    image.info[_NOTES] = notes
    return image


def _opaque(image: Image.Image) -> Image.Image:
    """Transparency shows white, unless that would hide what is drawn."""
    see_through = image.convert("RGBA") if image.has_transparency_data else image.convert("RGB").convert("RGBA")

    def on(colour: str) -> Image.Image:
        return Image.alpha_composite(Image.new("RGBA", image.size, colour), see_through).convert("RGB")

    shown, notes = on("white"), notes_on(image)
    if image.has_transparency_data and np.ptp(np.asarray(shown)) < _FAINT:
        if not see_through.getchannel("A").getbbox():
            shown, notes = see_through.convert("RGB"), (phrase("The picture is wholly transparent, which is ignored."),)
        elif np.ptp(np.asarray(on("black"))) >= _FAINT:
            shown, notes = on("black"), (phrase("Transparency is shown as black, since white would hide the picture."),)
    shown.info = {_NOTES: notes}
    return shown


def _check_size(width: int, height: int) -> None:
    limit = settings().max_megapixels
    if width * height > limit * 1e6:
        raise InputError(
            phrase(
                "The image has {megapixels:.0f} megapixels; the limit is {limit}. Shrink it.",
                megapixels=width * height / 1e6,
                limit=limit,
            )
        )
    if max(width, height) > _MAX_ASPECT * min(width, height):
        raise InputError(
            phrase(
                "The image is {width} x {height}, over {limit} times as long as wide. Crop it.",
                width=width,
                height=height,
                limit=_MAX_ASPECT,
            )
        )


def _check_memory(image: Image.Image) -> None:
    needed = image.width * image.height * _BYTES_PER_PIXEL.get(image.format or "", _USUAL_BYTES_PER_PIXEL)
    if not has_memory_for(needed):
        raise InputError(
            phrase(
                "Opening this picture takes {needed:.0f} MB of memory, and the server, whose limit is {limit:,} MB, "
                "has no room for that now. Shrink it, or save it as a JPEG.",
                needed=needed / MB,
                limit=settings().memory_mb,
            )
        )
