import io

import av
import numpy as np
import pillow_heif
import pytest
import soundfile
from numpy.testing import assert_allclose
from PIL import Image

from attention_core import InputError
from attention_core.errors import TooLongAudioError
from attention_core.models.inputs.image_files import notes_on, open_image
from attention_core.models.inputs.sound_files import read_sound

RAMP = np.tile(np.linspace(0, 1, 64), (32, 1))
RATE = 16_000
CHIRP = (0.5 * np.sin(2 * np.pi * 100 * np.linspace(1, 4, 3 * RATE) ** 2)).astype(np.float32)


def saved(image, file_format):
    file = io.BytesIO()
    image.save(file, file_format)
    return file.getvalue()


def wav(samples):
    file = io.BytesIO()
    soundfile.write(file, samples, RATE, "FLOAT", format="WAV")
    return file.getvalue()


@pytest.mark.parametrize(
    ("low", "high", "dtype", "is_stretched"),
    [
        (0, 4095, "<u2", True),
        (0, 4095, ">u2", True),
        (40_000, 41_000, "<u2", True),
        (0, 65_535, "<u2", False),
        (-1000, 3000, "<i4", True),
        (0, 1, "<f4", False),
        (-0.002, 0.002, "<f4", True),
        (0, 1e6, "<f4", True),
    ],
)
def test_a_deep_picture_keeps_its_contrast(low, high, dtype, is_stretched):
    levels = (low + RAMP * (high - low)).astype(dtype)
    for source in (saved(Image.fromarray(levels), "TIFF"), np.dstack([levels] * 3)):
        image = open_image(source)
        assert_allclose(np.asarray(image)[..., 1], 255 * RAMP, atol=1)
        assert bool(notes_on(image)) == is_stretched


def test_a_white_drawing_on_nothing_stays_visible():
    drawing = Image.new("RGBA", (64, 32), "white")
    drawing.putalpha(Image.fromarray(np.uint8(255 * RAMP)))
    image = open_image(saved(drawing, "PNG"))
    assert_allclose(np.asarray(image)[..., 0], 255 * RAMP, atol=1)
    assert "black" in notes_on(image)[0]


def test_a_phones_photo_opens():
    file = io.BytesIO()
    pillow_heif.from_pillow(Image.fromarray(np.uint8(255 * RAMP)).convert("RGB")).save(file, quality=95)
    assert_allclose(np.asarray(open_image(file.getvalue()))[..., 0], 255 * RAMP, atol=6)
    with pytest.raises(InputError, match="damaged"):
        open_image(file.getvalue()[:-40])


def test_a_phones_recording_opens_at_any_second():
    file = io.BytesIO()
    with av.open(file, "w", format="ipod") as container:
        stream = container.add_stream("aac", RATE, layout="mono")
        frame = av.AudioFrame.from_ndarray(CHIRP[None], "fltp", "mono")
        frame.rate, frame.pts = RATE, 0
        container.mux([*stream.encode(frame), *stream.encode()])
    for start in (0, 0.5, 1.5):
        sound, notes = read_sound(file.getvalue(), start, RATE, 1)
        assert np.corrcoef(sound, CHIRP[int(start * RATE) :][:RATE])[0, 1] > 0.98 and not notes
    with pytest.raises(TooLongAudioError):
        read_sound(file.getvalue(), None, RATE, 1)
    with pytest.raises(InputError, match="damaged"):
        read_sound(file.getvalue()[:500], None, RATE, 30)


@pytest.mark.parametrize(
    ("samples", "note"), [(np.stack([CHIRP, -CHIRP], 1), "cancel"), (CHIRP / 1e4, "faint"), (CHIRP * 32768, "loud")]
)
def test_a_sound_is_never_flattened(samples, note):
    sound, notes = read_sound(wav(samples), None, RATE, 30)
    assert_allclose(sound, CHIRP, atol=1e-3)
    assert note in notes[0]


def test_vowel_signs_stay_on_an_uncased_tokenizer(minilm):
    tokens = minilm.run("वह शहर में है cafe\u0301").stack().keys
    assert tokens.words[1:-1] == ("वह", "शहर", "में", "है", "cafe\u0301") and tokens.find_word("में") == 3
