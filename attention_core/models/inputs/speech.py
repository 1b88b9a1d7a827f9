"""Speech, for Whisper: 30 seconds of sound, and the transcript that the model writes or is given."""

import io
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import numpy as np
import soundfile
import torch
from scipy.signal import resample_poly
from torch import Tensor

from attention_core.arrays import Floats
from attention_core.errors import InputError, TooLongAudioError
from attention_core.models.card import Card
from attention_core.models.hooks.passes import write_greedily
from attention_core.models.inputs.base import Encoded, Reader, Request, cut_short_note, file_bytes
from attention_core.text.labels import label_ids
from attention_core.text.picture import Picture
from attention_core.text.tokens import Tokens

_MAX_RATE = 384_000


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
        sound = read_sound(request.source, request.start, rate, window)
        features = self._features(sound)
        typed = (request.target or "").strip()
        limit = self.max_tokens // 2  # what Whisper allows one window; the other half is meant for earlier text
        *ids, last = write_greedily(self.network, {"input_features": features}, 1 if typed else limit)
        is_finished = last == self._tokenizer.eos_token_id
        if typed:
            ids += self._tokenizer(f" {typed}", add_special_tokens=False)["input_ids"]
        if len(ids) > self.max_tokens:
            raise InputError(f"The transcript has {len(ids)} tokens and the limit is {self.max_tokens}.")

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
            () if typed or is_finished else (cut_short_note(limit),),
        )

    def _features(self, sound: Floats) -> Tensor:
        return self._extractor(sound, sampling_rate=self._extractor.sampling_rate, return_tensors="pt")[
            "input_features"
        ]


def read_sound(source: Any, start: float | None, rate: int, window: int) -> Floats:
    """Mono samples at `rate`. Only the window that is asked for is decoded."""
    try:
        with soundfile.SoundFile(io.BytesIO(file_bytes(source, "The recording"))) as file:
            own_rate, seconds = file.samplerate, file.frames / file.samplerate
            if own_rate > _MAX_RATE or file.channels > 8:
                raise InputError("The recording has over 8 channels or 384 kHz. Save it as mono at 16 kHz.")
            if start is None and seconds > window:
                raise TooLongAudioError(seconds, window)
            if file.frames and not 0 <= (start or 0) < seconds:
                raise InputError(f"The recording lasts {seconds:.1f} s, so it cannot start at {start} s.")
            file.seek(int((start or 0) * own_rate))
            blocks = file.blocks(own_rate, frames=window * own_rate, dtype="float32", always_2d=True)
            sound = np.concatenate([np.empty(0, np.float32), *(block.mean(axis=1) for block in blocks)])
    except soundfile.SoundFileError:
        raise InputError("This is not a recording, or it is damaged. Use a WAV, FLAC, OGG or MP3 file.") from None
    if len(sound) < own_rate / 20 or not np.isfinite(sound).all():
        raise InputError("The recording holds no sound that can be used. Record at least a word.")
    ratio = Fraction(rate, own_rate).limit_denominator(1000)
    return resample_poly(sound, ratio.numerator, ratio.denominator)[: window * rate]
