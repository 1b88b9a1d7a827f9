"""The vision tower's own heads, recorded as those of any vision transformer are."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from attention_core.errors import InputError
from attention_core.jobs import has_memory_for
from attention_core.models.card import Card
from attention_core.models.hooks.capture import Call, probing
from attention_core.models.hooks.reading.recording import StackRecorder
from attention_core.models.inputs.image_files import open_image
from attention_core.models.inputs.vision_language.eyes import Eyes, covered, crop_notes
from attention_core.models.patterns import layout_patterns
from attention_core.models.run import Run
from attention_core.phrases import phrase
from attention_core.settings import settings
from attention_core.text.picture import Picture
from attention_core.text.tokens import Tokens


def recorded_tower(eyes: Eyes, whole: Card, source: Any) -> Run:
    """On the picture without tiles. Its patches are put in reading order, whatever order the tower keeps them in."""
    whole.require_qkv()
    image, inputs, notes = eyes.fitted(open_image(source), 1)
    with torch.inference_mode():
        count, width = eyes.tower.patches(inputs, inputs["pixel_values"]).shape
    most = settings().max_tokens + 8  # and a few that are no patches
    if count > most or not has_memory_for(3 * 4 * eyes.tower.layers * count * width):
        raise InputError(
            phrase("The vision tower makes {count:,} patches of this picture: too many to keep here.", count=count)
        )
    found = eyes.survey(image, 1, inputs, eyes.tower.patches)
    grid = found.grids[0]
    extras = np.setdiff1d(np.arange(count), grid)
    order = torch.tensor([*extras, *grid.ravel()])
    labels = ["[CLS]" if number == 0 else f"[REG{number - 1}]" for number in range(len(extras))]
    labels += [phrase("patch {row},{column}", row=row, column=column) for row, column in np.ndindex(grid.shape)]
    tokens = Tokens.plain(labels, [position < len(extras) for position in range(count)])
    picture = Picture(covered(image, found), (grid.shape[0], grid.shape[1]), len(extras))
    recorder = StackRecorder(tokens, tokens, layout_patterns(tokens, tokens, False, picture))

    def record(call: Call) -> Tensor:
        if call.q.shape[2] != call.k.shape[2] or call.index >= eyes.tower.layers:  # a pooling head after the layers
            return call.output()
        if call.q.shape[::2] != (1, count) or (call.mask is not None and call.mask.any()):
            raise InputError(
                phrase("The vision tower of {name} attends in windows or tiles, which are not shown.", name=whole.name)
            )
        q, k, v = (each[:, :, order] for each in (call.q, call.k, call.v))
        return recorder.record(replace(call, q=q, k=k, v=v, mask=None), None)[:, :, order.argsort()]

    with probing(record):
        eyes.tower.tokens(inputs)
    stack = recorder.stack()
    shape = len(stack.layers), eyes.tower.heads
    card = Card(whole.name, "image", {"self": shape}, count, causal=False, task=None, dtype=whole.dtype)
    return Run(card, {"self": stack}, picture=picture, notes=notes + crop_notes(found) + card.notes)
