"""Samples from the recordings that people have. Only the window that is asked for is decoded."""

import io
from fractions import Fraction
from typing import Any

import numpy as np
import soundfile

from attention_core.arrays import Floats
from attention_core.errors import InputError, TooLongAudioError
from attention_core.models.inputs.base import file_bytes
from attention_core.phrases import phrase

_MAX_RATE = 384_000
_MAX_CHANNELS = 8
_USUAL_PEAKS = (0.01, 2.0)  # of full scale. Whisper's spectrogram has a fixed floor, so it misses a fainter sound


def read_sound(source: Any, start: float | None, rate: int, window: int) -> tuple[Floats, tuple[str, ...]]:
    """Mono samples at `rate`, and notes on what was done to keep them audible."""
    data = file_bytes(source, phrase("The recording"))
    channels, own_rate = (_from_mp4 if data[4:8] == b"ftyp" else _from_sound_file)(data, start, window)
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
    ratio = Fraction(rate, own_rate).limit_denominator(1000)
    from scipy.signal import resample_poly  # late: it would add a second to every cold start

    return resample_poly(sound, ratio.numerator, ratio.denominator)[: window * rate], tuple(notes)


def _from_sound_file(data: bytes, start: float | None, window: int) -> tuple[Floats, int]:
    """Samples shaped (time, channels), and their rate."""
    try:
        with soundfile.SoundFile(io.BytesIO(data)) as file:
            rate = file.samplerate
            _check(rate, file.channels, file.frames / rate, start, window)
            file.seek(int((start or 0) * rate) if file.frames else 0)
            return file.read(window * rate, dtype="float32", always_2d=True), rate
    except soundfile.SoundFileError:
        raise _damaged() from None


def _from_mp4(data: bytes, start: float | None, window: int) -> tuple[Floats, int]:
    import av  # late: it loads FFmpeg

    try:
        with av.open(io.BytesIO(data), format="mp4") as file:  # left to guess, FFmpeg would also follow playlists
            stream = file.streams.audio[0]
            rate, begin = stream.rate, start or 0
            _check(rate, stream.channels, (file.duration or 0) / av.time_base, start, window)
            if begin > 1:
                file.seek(int((begin - 1) * av.time_base))  # a decoder needs a run-up
            as_floats = av.AudioResampler(format="fltp", layout=stream.layout, rate=rate)
            blocks, count = [np.empty((0, stream.channels), np.float32)], 0
            for frame in file.decode(stream):
                early = max(round((begin - (frame.time or 0)) * rate), 0) if not count else 0
                for converted in as_floats.resample(frame):
                    blocks.append(converted.to_ndarray().T[early:])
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
