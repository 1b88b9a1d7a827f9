"""Images, for vision transformers. Patches are drawn on the very pixels that the model saw."""

import io
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from PIL import Image, ImageOps
from torch import Tensor

from attention_core.errors import InputError
from attention_core.jobs import has_memory_for
from attention_core.models.card import Card
from attention_core.models.inputs.base import Encoded, Reader, Request, file_bytes
from attention_core.settings import MB, settings
from attention_core.text.picture import Picture
from attention_core.text.tokens import Tokens

_FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF", "AVIF")
_WORKING_SIDE = 2048  # larger pictures are shrunk first: the processor copies them several times
# While a picture is decoded and shrunk. Pillow holds four whole copies of a WebP.
_BYTES_PER_PIXEL = {"WEBP": 16, "AVIF": 16}
_USUAL_BYTES_PER_PIXEL = 10
_MAX_ASPECT = 40  # a processor that scales the short side would blow a thin strip up


class ImageReader(Reader):
    def trial_inputs(self) -> Mapping[str, Tensor]:
        return {"pixel_values": self._pixel_values(Image.radial_gradient("L").convert("RGB"))}

    def read(self, request: Request, card: Card) -> Encoded:
        image = open_image(request.source)
        pixel_values = self._pixel_values(image)
        config = self.network.config
        rows, columns = np.array(pixel_values.shape[-2:]) // config.patch_size
        extras = ["[CLS]", *(["[DIST]"] if config.model_type == "deit" else [])]
        extras += [f"[REG{i}]" for i in range(getattr(config, "num_register_tokens", 0))]
        labels = extras + [f"patch {row},{column}" for row in range(rows) for column in range(columns)]
        tokens = Tokens.plain(labels, [i < len(extras) for i in range(len(labels))])
        height, width = np.array([rows, columns]) * config.patch_size
        picture = Picture(self._as_seen(pixel_values)[:height, :width], (int(rows), int(columns)), len(extras))
        return Encoded({"pixel_values": pixel_values}, tokens, picture=picture, notes=self._crop_notes(image, picture))

    def _crop_notes(self, image: Image.Image, seen: Picture) -> tuple[str, ...]:
        if not getattr(self.preprocessor, "do_center_crop", False):
            return ()
        uncropped = self.preprocessor(image, do_center_crop=False, do_rescale=False, do_normalize=False)
        height, width = np.minimum(np.divide(seen.pixels.shape[:2], uncropped["pixel_values"][0].shape[-2:]), 1)
        if height == width == 1:
            return ()
        return (f"The model sees only the picture's middle: {width:.0%} of its width and {height:.0%} of its height.",)

    def _pixel_values(self, image: Image.Image) -> Tensor:
        return torch.as_tensor(self.preprocessor(image, return_tensors="pt")["pixel_values"]).float()

    def _as_seen(self, pixel_values: Tensor) -> np.ndarray:
        pixels = pixel_values[0].permute(1, 2, 0).numpy()
        if self.preprocessor.do_normalize:
            pixels = pixels * np.array(self.preprocessor.image_std) + np.array(self.preprocessor.image_mean)
        return np.clip(np.rint(pixels * 255), 0, 255).astype(np.uint8)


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
