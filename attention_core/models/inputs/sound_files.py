"""Samples from the recordings that people have. Only the window that is asked for is decoded."""

import io
from typing import Any

import numpy as np

from attention_core.arrays import Floats
from attention_core.errors import InputError, TooLongAudioError
from attention_core.models.inputs.base import file_bytes
from attention_core.phrases import phrase

_MAX_RATE = 384_000
_MAX_CHANNELS = 8
_FORMATS = "wav,w64,aiff,au,caf,flac,ogg,mp3,mp4"  # left to guess, FFmpeg would also follow playlists
_USUAL_PEAKS = (0.01, 2.0)  # of full scale. Whisper's spectrogram has a fixed floor, so it misses a fainter sound


def read_sound(source: Any, start: float | None, rate: int, window: int) -> tuple[Floats, tuple[str, ...]]:
    """Mono samples at `rate`, and notes on what was done to keep them audible."""
    data = file_bytes(source, phrase("The recording"))
    channels, own_rate = _decoded(data, start, window)
    if len(channels) < own_rate / 20 or not np.isfinite(channels).all():
        raise InputError(phrase("The recording holds no sound that can be used. Record at least a word."))
    sound, notes = channels.mean(axis=1), []
    loudest = max(channels.T, key=np.std)
    if sound.std() < loudest.std() / (2 * channels.shape[1]):
        sound = loudest
        notes.append(phrase("The channels cancel each other, so only the loudest is used."))
    if (peak := np.abs(sound).max()) and not _USUAL_PEAKS[0] <= peak <= _USUAL_PEAKS[1]:
        sound = sound / peak / 2
        notes.append(phrase("The recording was very faint or very loud, and has been brought to a usual level."))
    return _resampled(sound, own_rate, rate)[: window * rate], tuple(notes)


def _resampled(sound: Floats, own_rate: int, rate: int) -> Floats:
    import av

    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(sound[None], np.float32), format="flt", layout="mono")
    frame.sample_rate = own_rate
    resampler = av.AudioResampler(format="flt", layout="mono", rate=rate)
    return np.concatenate([each.to_ndarray()[0] for each in [*resampler.resample(frame), *resampler.resample(None)]])


def _decoded(data: bytes, start: float | None, window: int) -> tuple[Floats, int]:
    """Samples shaped (time, channels), and their rate."""
    import av  # late: it loads FFmpeg

    try:
        with av.open(io.BytesIO(data), options={"format_whitelist": _FORMATS}) as file:
            stream = file.streams.audio[0]
            rate, begin = stream.rate, start or 0
            _check(rate, stream.channels, (file.duration or 0) / av.time_base, start, window)
            if begin > 1:
                file.seek(int((begin - 1) * av.time_base))  # a decoder needs a run-up
            as_floats = av.AudioResampler(format="flt", rate=rate)
            begin += (file.start_time or 0) / av.time_base  # an MP3 starts after its encoder's delay
            blocks, count = [np.empty((0, stream.channels), np.float32)], 0
            for frame in file.decode(stream):
                early = max(round((begin - (frame.time or 0)) * rate), 0) if not count else 0
                for converted in as_floats.resample(frame):
                    blocks.append(converted.to_ndarray().reshape(-1, stream.channels)[early:])
                    count += len(blocks[-1])
                if count >= window * rate:
                    break
    except InputError:
        raise
    except (av.FFmpegError, IndexError, ValueError, AttributeError):
        raise _damaged() from None
    return np.concatenate(blocks)[: window * rate], rate


def _check(rate: int, channels: int, seconds: float, start: float | None, window: int) -> None:
    if not 0 < rate <= _MAX_RATE or channels > _MAX_CHANNELS:
        raise InputError(phrase("The recording has over 8 channels or 384 kHz. Save it as mono at 16 kHz."))
    if start is None and seconds > window:
        raise TooLongAudioError(seconds, window)
    if seconds and not 0 <= (start or 0) < seconds:
        raise InputError(
            phrase(
                "The recording lasts {seconds:.1f} s, so it cannot start at {start} s.", seconds=seconds, start=start
            )
        )


def _damaged() -> InputError:
    return InputError(phrase("This is not a recording, or it is damaged. Use a WAV, FLAC, OGG, MP3 or M4A file."))
