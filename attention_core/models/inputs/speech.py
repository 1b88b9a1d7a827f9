"""Speech, for Whisper: 30 seconds of sound, and the transcript that the model writes or is given."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor

from attention_core.arrays import Floats
from attention_core.errors import InputError
from attention_core.models.card import Card
from attention_core.models.hooks.passes import write_greedily
from attention_core.models.inputs.base import Encoded, Reader, Request, cut_short_note
from attention_core.models.inputs.sound_files import read_sound
from attention_core.phrases import phrase
from attention_core.text.labels import label_ids
from attention_core.text.picture import Picture
from attention_core.text.tokens import Tokens


class SpeechReader(Reader):
    options = frozenset({"target", "start"})

    def __init__(self, name: str, network: Any, preprocessor: Any) -> None:
        super().__init__(name, network, preprocessor)
        self._extractor, self._tokenizer = preprocessor.feature_extractor, preprocessor.tokenizer
        self.max_tokens = network.config.max_target_positions

    def trial_inputs(self) -> Mapping[str, Tensor]:
        ids = torch.tensor([[self.network.config.decoder_start_token_id, 11, 12]])
        return {"input_features": self._features(np.sin(np.arange(8000) / 5)), "decoder_input_ids": ids}

    def read(self, request: Request, card: Card) -> Encoded:
        rate, window = self._extractor.sampling_rate, self._extractor.chunk_length
        sound, notes = read_sound(request.prompt.source, request.start, rate, window)
        features = self._features(sound)
        typed = (request.target or "").strip()
        limit = self.max_tokens // 2  # what Whisper allows one window; the other half is meant for earlier text
        *ids, last = write_greedily(self.network, {"input_features": features}, 1 if typed else limit)
        is_finished = last == self._tokenizer.eos_token_id
        if typed:
            ids += self._tokenizer(f" {typed}", add_special_tokens=False)["input_ids"]
        if len(ids) > self.max_tokens:
            raise InputError(
                phrase(
                    "The transcript has {count} tokens and the limit is {limit}.", count=len(ids), limit=self.max_tokens
                )
            )

        frames = self.network.config.max_source_positions
        times = (request.start or 0) + np.arange(frames) * window / frames
        heard = int(np.ceil(len(sound) / rate / window * frames))  # Whisper pads the rest with silence
        tokens = Tokens.plain([f"{time:.2f} s" for time in times], [i >= heard for i in range(frames)])
        bands = features[0, :, : heard * features.shape[-1] // frames].numpy()[::-1]
        pixels = np.rint(255 * (bands - bands.min()) / max(np.ptp(bands), 1e-6)).astype(np.uint8)
        return Encoded(
            {"input_features": features, "decoder_input_ids": torch.tensor([ids])},
            tokens,
            label_ids(self._tokenizer, ids),
            "" if typed else self._tokenizer.decode([*ids, last], True, clean_up_tokenization_spaces=False).strip(),
            Picture(pixels, (1, heard)),
            notes if typed or is_finished else (*notes, cut_short_note(limit)),
        )

    def _features(self, sound: Floats) -> Tensor:
        return self._extractor(sound, sampling_rate=self._extractor.sampling_rate, return_tensors="pt")[
            "input_features"
        ]
