"""Images, for vision transformers. Patches are drawn on the very pixels that the model saw."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from attention_core.errors import InputError
from attention_core.models.card import Card
from attention_core.models.inputs.base import Encoded, Reader, Request
from attention_core.models.inputs.image_files import notes_on, open_image
from attention_core.models.inputs.patches import extra_tokens
from attention_core.phrases import phrase
from attention_core.text.picture import Picture
from attention_core.text.tokens import Tokens


class ImageReader(Reader):
    def __init__(self, name: str, network: Any, preprocessor: Any) -> None:
        super().__init__(name, network, preprocessor)
        self._extras = extra_tokens(name, network, self.trial_inputs()["pixel_values"])

    def trial_inputs(self) -> Mapping[str, Tensor]:
        return {"pixel_values": self._pixel_values(Image.radial_gradient("L").convert("RGB"))}

    def read(self, request: Request, card: Card) -> Encoded:
        try:
            image = open_image(request.prompt.source)
        except InputError as problem:
            if card.tower and isinstance(request.prompt.source, str):
                raise InputError(
                    phrase('{problem} For a text, load the model with tower="text".', problem=problem)
                ) from None
            raise
        pixel_values = self._pixel_values(image)
        config, extras = self.network.config, self._extras
        rows, columns = np.array(pixel_values.shape[-2:]) // config.patch_size
        labels = extras + [
            phrase("patch {row},{column}", row=row, column=column) for row in range(rows) for column in range(columns)
        ]
        tokens = Tokens.plain(labels, [i < len(extras) for i in range(len(labels))])
        height, width = np.array([rows, columns]) * config.patch_size
        picture = Picture(self._as_seen(pixel_values)[:height, :width], (int(rows), int(columns)), len(extras))
        notes = notes_on(image) + self._crop_notes(image, picture)
        return Encoded({"pixel_values": pixel_values}, tokens, picture=picture, notes=notes)

    def _crop_notes(self, image: Image.Image, seen: Picture) -> tuple[str, ...]:
        if not getattr(self.preprocessor, "do_center_crop", False):
            return ()
        uncropped = self.preprocessor(image, do_center_crop=False, do_rescale=False, do_normalize=False)
        height, width = np.minimum(np.divide(seen.pixels.shape[:2], uncropped["pixel_values"][0].shape[-2:]), 1)
        if height == width == 1:
            return ()
        return (
            phrase(
                "The model sees only the picture's middle: {width:.0%} of its width and {height:.0%} of its height.",
                width=width,
                height=height,
            ),
        )

    def _pixel_values(self, image: Image.Image) -> Tensor:
        return torch.as_tensor(self.preprocessor(image, return_tensors="pt")["pixel_values"]).float()

    def _as_seen(self, pixel_values: Tensor) -> np.ndarray:
        pixels = pixel_values[0].permute(1, 2, 0).numpy()
        if self.preprocessor.do_normalize:
            pixels = pixels * np.array(self.preprocessor.image_std) + np.array(self.preprocessor.image_mean)
        return np.clip(np.rint(pixels * 255), 0, 255).astype(np.uint8)
