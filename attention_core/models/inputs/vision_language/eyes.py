"""From a picture to its tokens. The result is kept, so a second question never runs the vision tower again."""

import hashlib
import threading
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from cachetools import LRUCache
from PIL import Image
from torch import Tensor

from attention_core.arrays import Ints
from attention_core.errors import InputError
from attention_core.jobs import give_way
from attention_core.models.hooks.capture import Call, probing
from attention_core.models.inputs.base import file_bytes
from attention_core.models.inputs.image_files import notes_on, open_image
from attention_core.models.inputs.vision_language import layout
from attention_core.models.inputs.vision_language.layout import NotAGridError, TokenGrids
from attention_core.models.inputs.vision_language.tower import Tower
from attention_core.phrases import phrase
from attention_core.settings import MB

_KEPT_BYTES = 32 * MB  # about 50 pictures for SmolVLM
_SHOWN_SIDE = 512
_SMALLEST_SIDE = 16
_AS_IT_IS: dict[str, Any] = {"do_rescale": False, "do_normalize": False, "resample": Image.Resampling.NEAREST}


@dataclass(frozen=True, eq=False)
class Sight:
    """One picture, ready for any question."""

    text: str  # what stands for it in a prompt: a placeholder for each token, and the separators
    vectors: Tensor  # (tokens, width)
    grids: tuple[Ints, ...]  # which of those lies at each row and column
    pixels: np.ndarray  # the part of the picture that they cover
    sizes: Mapping[str, Tensor]  # what the processor says of its shape, which rotary positions may need
    notes: tuple[str, ...]

    @property
    def nbytes(self) -> int:
        return self.vectors.nbytes + self.pixels.nbytes


class Eyes:
    def __init__(self, name: str, network: Any, processor: Any, lock: AbstractContextManager[Any], room: int) -> None:
        """`lock` guards the processor's tokenizer. `room` is the most tokens that a prompt may have."""
        self._name, self._processor, self._lock, self._room = name, processor, lock, room
        self.tower, self.token_id = Tower(network), network.config.image_token_id
        # An older transformers gives Gemma 3's own tokens the name that every other processor gives its placeholder.
        self.placeholder: str = processor.boi_token if network.config.model_type == "gemma3" else processor.image_token
        self._sights: LRUCache[tuple[bytes, int], Sight] = LRUCache(_KEPT_BYTES, lambda sight: sight.nbytes)
        self._owners: LRUCache[str, Ints] = LRUCache(2)
        self._keeping = threading.Lock()

    @property
    def can_tile(self) -> bool:
        return bool(self._tiling(2))

    def look(self, source: Any, tiles: int = 1) -> Sight:
        source = _contents(source)
        key = _digest(source), tiles
        with self._keeping:
            sight = self._sights.get(key)
        if sight is None:
            sight = self.look_anew(open_image(source), tiles)
            with self._keeping:
                if sight.nbytes <= _KEPT_BYTES:
                    self._sights[key] = sight
        return sight

    def look_anew(self, image: Image.Image, tiles: int) -> Sight:
        image, inputs, notes = self.fitted(image, tiles)
        found = self.survey(image, tiles, inputs, self.tower.unmixed_tokens)
        parts = []
        for tile in _tile_by_tile(inputs, tiles):  # so ten need little more memory than one
            give_way()
            with probing(Call.fused_output):
                parts.append(self.tower.tokens(tile).cpu())
        vectors = torch.cat(parts)
        sizes = {name: inputs[name] for name in ("image_grid_thw",) if name in inputs}
        return Sight(
            self._text_of(inputs), vectors, found.grids, covered(image, found), sizes, notes + crop_notes(found)
        )

    def fitted(self, image: Image.Image, tiles: int) -> tuple[Image.Image, Mapping[str, Any], tuple[str, ...]]:
        """The picture at a size that leaves room for words, what the processor makes of it, and what to say of that."""
        if min(image.size) < _SMALLEST_SIDE:
            raise InputError(
                phrase("The picture is under {least} pixels wide or high. Use a larger one.", least=_SMALLEST_SIDE)
            )
        if tiles > 1 and not self.can_tile:
            raise InputError(phrase("{name} has no setting for tiles. Leave `tiles` at 1.", name=self._name))
        notes, inputs = notes_on(image), self.processed(image, tiles)
        most = self._room * 3 // 4
        if (count := self._count(inputs)) > most and tiles == 1:  # Qwen2-VL makes more tokens of a larger picture
            smaller = image.resize([max(1, int(side * 0.9 * (most / count) ** 0.5)) for side in image.size])
            if self._count(fewer := self.processed(smaller, tiles)) < count:
                image, inputs = smaller, fewer
                notes += (
                    phrase(
                        "The picture was shrunk to {width} x {height} pixels, to leave room for words.",
                        width=image.width,
                        height=image.height,
                    ),
                )
        if (count := self._count(inputs)) >= self._room:
            raise InputError(
                phrase(
                    "The picture makes {count:,} tokens, and the limit is {limit:,}. Shrink it, or use fewer tiles.",
                    count=count,
                    limit=self._room,
                )
            )
        return image, inputs, notes

    def processed(self, image: Image.Image, tiles: int, text: str = "", **options: Any) -> Mapping[str, Any]:
        with self._lock:
            made = self._processor(
                images=[image],
                text=[text or self.placeholder],
                images_kwargs=self._tiling(tiles) | options,
                text_kwargs={"add_special_tokens": False, "return_text_replacement_offsets": True},
            )
        return {
            name: each if name == "text_replacement_offsets" else torch.as_tensor(np.asarray(each))
            for name, each in made.items()
        }

    def survey(
        self, image: Image.Image, tiles: int, inputs: Mapping[str, Any], tokens_of: Callable[..., Tensor]
    ) -> TokenGrids:
        """Which numbers feed which token is the same for all pictures of one shape, so that half is kept."""
        first, *others = _tile_by_tile(inputs, tiles)
        pixel_values = first["pixel_values"]
        sizes = [inputs[name].tolist() for name in ("image_grid_thw", "image_sizes") if name in inputs]
        shape = str((tokens_of.__name__, pixel_values.shape, sizes))
        try:
            with self._keeping:
                if shape not in self._owners:
                    self._owners[shape] = layout.owners(partial(tokens_of, first), pixel_values)
                owners = self._owners[shape]
            return layout.survey(
                owners,
                1 + len(others),
                lambda ramp: self.processed(ramp, tiles, **_AS_IT_IS)["pixel_values"],
                image.size,
            )
        except NotAGridError:
            raise InputError(
                phrase(
                    "The tokens that {name} makes of a picture of {width} x {height} pixels do not lie in rows and "
                    "columns, so they cannot be drawn on it.",
                    name=self._name,
                    width=image.width,
                    height=image.height,
                )
            ) from None

    def _text_of(self, inputs: Mapping[str, Any]) -> str:
        """What the processor wrote in place of the placeholder. An older transformers gives only its tokens."""
        if "text_replacement_offsets" in inputs:
            return inputs["text_replacement_offsets"][0][0]["replacement"]
        with self._lock:
            return self._processor.tokenizer.decode(inputs["input_ids"][0], clean_up_tokenization_spaces=False)

    def _count(self, inputs: Mapping[str, Any]) -> int:
        return inputs["input_ids"].shape[1]

    def _tiling(self, tiles: int) -> dict[str, Any]:
        """The processor's own words for "at most so many tiles along the longer side"."""
        own = self._processor.image_processor
        if hasattr(own, "do_image_splitting") and hasattr(own, "max_image_size"):  # SmolVLM and Idefics3
            size = {"size": {"longest_edge": tiles * own.max_image_size["longest_edge"]}} if tiles > 1 else {}
            return {"do_image_splitting": tiles > 1} | size
        if hasattr(own, "do_pan_and_scan"):  # Gemma 3
            return {"do_pan_and_scan": tiles > 1, "pan_and_scan_max_num_crops": tiles}
        return {}


def _tile_by_tile(inputs: Mapping[str, Any], tiles: int) -> list[Mapping[str, Any]]:
    if tiles == 1:
        return [inputs]
    axis = inputs["pixel_values"].ndim - 4  # before the colours, the height and the width
    split = {name: inputs[name].split(1, axis) for name in ("pixel_values", "pixel_attention_mask") if name in inputs}
    return [dict(zip(split, parts, strict=True)) for parts in zip(*split.values(), strict=True)]


def covered(image: Image.Image, found: TokenGrids) -> np.ndarray:
    """The part of the picture under the tokens, in its own proportions and small enough to send to a browser."""
    left, top, right, bottom = np.rint(np.multiply(found.extent, image.size * 2)).astype(int).tolist()
    shown = image.crop((left, top, right, bottom))
    shown.thumbnail((_SHOWN_SIDE, _SHOWN_SIDE))
    return np.asarray(shown)


def crop_notes(found: TokenGrids) -> tuple[str, ...]:
    left, top, right, bottom = np.clip(found.extent, 0, 1)
    if right - left == bottom - top == 1:
        return ()
    return (
        phrase(
            "The model sees only the picture's middle: {width:.0%} of its width and {height:.0%} of its height.",
            width=right - left,
            height=bottom - top,
        ),
    )


def _contents(source: Any) -> Any:
    """An analysis reads its prompt several times, so an open file is left where it was."""
    if isinstance(source, np.ndarray | Image.Image):
        return source
    start = source.tell() if hasattr(source, "seek") else None
    contents = file_bytes(source, phrase("The image"))
    if start is not None:
        source.seek(start)
    return contents


def _digest(source: bytes | np.ndarray | Image.Image) -> bytes:
    if isinstance(source, bytes):
        return hashlib.sha256(source).digest()
    pixels = source if isinstance(source, np.ndarray) else np.asarray(open_image(source))
    return hashlib.sha256(str((pixels.shape, pixels.dtype)).encode() + pixels.tobytes()).digest()
