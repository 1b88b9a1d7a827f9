"""Images, speech, proteins, translation and generation, as users hand them over."""

import io

import numpy as np
import pytest
import soundfile
import torch
import transformers
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy.signal import resample_poly

from attention_core import InputError, analysis, models
from attention_core.errors import TooLongAudioError
from attention_core.models.catalogue import UBIQUITIN
from attention_core.models.inputs.image_files import open_image
from attention_core.settings import SAMPLES
from tests.tiny_models import tiny, tiny_tokenizer

DINO, WHISPER, ESM = "facebook/dinov2-small", "openai/whisper-tiny", "facebook/esm2_t6_8M_UR50D"
SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def saved(image, kind="PNG", **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def recording(sound, rate, kind="WAV"):
    buffer = io.BytesIO()
    soundfile.write(buffer, sound, rate, format=kind)
    return buffer.getvalue()


def test_patches_land_where_the_model_saw_them_after_class_and_register_tokens():
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "image_size": 224, "patch_size": 56}
    network = transformers.AutoModel.from_config(transformers.AutoConfig.for_model("dinov2_with_registers", **sizes))
    model = models.load(network, transformers.AutoImageProcessor.from_pretrained(DINO))
    blank, marked = (Image.new("RGB", (400, 256), "white") for _ in range(2))
    marked.paste("red", (88 + 3 * 56 + 10, 16 + 56 + 10, 88 + 4 * 56 - 10, 16 + 2 * 56 - 10))  # inside the centre crop
    before, after = model.run(blank), model.run(marked)
    [moved] = np.flatnonzero(np.abs(after.head(0, 0).k - before.head(0, 0).k).max(axis=1) > 1e-5)
    assert after.labels[:6] == ["[CLS]", "[REG0]", "[REG1]", "[REG2]", "[REG3]", "patch 0,0"]
    assert after.labels[moved] == "patch 1,3"
    assert after.picture.pixels[56 + 28, 3 * 56 + 28].tolist() == [255, 0, 0]


def test_a_crop_is_stated(load):
    wide = Image.new("RGB", (896, 512))  # DINOv2 scales this to 448 x 256 and keeps 224 x 224; ViT squeezes it
    [note] = load(DINO).run(wide).notes
    assert "50% of its width and 88% of its height" in note
    assert load("google/vit-base-patch16-224").run(wide).notes == ()


def test_grey_transparent_and_rotated_images_come_out_upright_in_rgb():
    grey = Image.linear_gradient("L").resize((40, 20))
    exif = Image.Exif()
    exif[0x0112] = 6
    as_alpha = Image.merge("LA", [Image.new("L", grey.size), grey.point(lambda level: 255 - level)])
    files = [saved(grey), saved(grey.rotate(90, expand=True), exif=exif), saved(as_alpha)]
    for file in [*files, saved(Image.fromarray(np.asarray(grey, np.uint16) * 257))]:
        assert_array_equal(open_image(file), grey.convert("RGB"))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (bytes, "empty"),
        (lambda: b"<svg/>", "not an image"),
        (lambda: (SAMPLES / "billiards.jpg").read_bytes()[:4000], "damaged"),
        (lambda: saved(Image.new("1", (9000, 9000))), "81 megapixels"),
        (lambda: saved(Image.new("1", (9000, 2))), "Crop it"),
        (lambda: bytes(20_000_001), "limit of 20 MB"),
    ],
)
def test_a_bad_image_is_refused(make, message):
    with pytest.raises(InputError, match=message):
        open_image(make())


def test_speech_is_transcribed_from_any_rate_and_a_long_recording_by_window(load):
    model, (sound, rate) = load(WHISPER), soundfile.read(SAMPLES / "cat.flac")
    stereo = np.stack([resample_poly(sound, 441, 160)] * 2, axis=1)
    run = model.run(recording(stereo, 44_100, "MP3"))
    assert "because it was tired" in run.written and run.weights(3, 2, "cross").shape == (len(run.target_labels), 1500)
    assert run.nbytes < 60e6

    long = recording(np.concatenate([np.zeros(30 * rate), sound]), rate)
    with pytest.raises(TooLongAudioError, match="Choose the second"):
        model.run(long)
    late = model.run(long, start=30)
    assert "because it was tired" in late.written and late.labels[0] == "30.00 s"
    for file, message in ((b"RIFF....", "damaged"), (recording(np.zeros(0), rate), "no sound")):
        with pytest.raises(InputError, match=message):
            model.run(file)


def test_fasta_gives_the_bare_sequence_and_a_symmetric_contact_map(load):
    model = load(ESM)
    run = model.run(f">sp|P0CG48| ubiquitin\r\n1 {UBIQUITIN[:40].lower()}\r\n41 {UBIQUITIN[40:]}*\r\n")
    assert run.labels == model.run(UBIQUITIN).labels and run.labels[1:3] == ["M1", "Q2"]
    contacts = analysis.contact_map(run, 5, 5)
    assert_allclose(contacts, contacts.T, atol=1e-7)
    assert contacts[1:-1].any() and not contacts[0].any()
    for text, message in ((">a\nMK\n>b\nMK", "2 sequences"), ("MK?A", "Residue 3"), (">only a header", "no sequence")):
        with pytest.raises(InputError, match=message):
            model.run(text)


def test_cross_attention_has_its_own_labels_on_each_axis(load):
    model, source = load("google-t5/t5-small"), "translate English to German: The house is small."
    written, typed = model.run(source), model.run(source, target="Ein Haus")
    assert written.written == "Das Haus ist klein."
    assert typed.target_labels == ["<pad>", "Ein", "Haus"]
    assert typed.head(2, 3, kind="cross").weights.shape == (3, len(typed.labels))
    with pytest.raises(InputError, match="It has: encoder, decoder, cross"):
        typed.head(0, 0, kind="self")


def test_five_sentences_are_translated_to_the_end(load):
    run = load("google-t5/t5-small").run(
        "translate English to German: Yesterday I went to the market with my grandmother. "
        "We bought apples, potatoes and a large piece of cheese. Then we walked home through the old park. "
        "In the evening we cooked a soup for the whole family. After dinner everybody played cards until midnight."
    )
    assert len(run.target_labels) > 64 and run.written.endswith("bis Mitternacht.")
    assert run.notes == ()


@pytest.mark.parametrize("family", ["t5", "bart"])
def test_a_model_that_never_ends_is_stopped_with_a_note(configure, family):
    configure(max_tokens=20)
    network = tiny(family)
    network.generation_config.min_new_tokens = 19
    model = models.load(network, tiny_tokenizer())
    run = model.run("a b c")
    assert len(run.target_labels) == 19 and "limit of 19 tokens" in run.notes[0]
    assert model.run("a b c", target="a " * 19).notes == ()


def test_a_transcript_that_is_cut_short_says_so(load, monkeypatch):
    model, file = load(WHISPER), SAMPLES / "cat.flac"
    assert model.run(file).notes == model.run(file, target="A cat").notes == ()
    monkeypatch.setattr(model.reader, "max_tokens", 7)
    run = model.run(file)
    assert len(run.written.split()) == 3 and "limit of 3 tokens" in run.notes[0]


def test_only_tokenizers_with_a_separator_take_pairs(load, bert, gpt2):
    assert bert.card.takes_pairs and load("google-t5/t5-small").card.takes_pairs
    assert not any(model.card.takes_pairs for model in (gpt2, load(SMOL), load(ESM), load(DINO)))


@pytest.mark.parametrize(("first", "second"), [("Go to the", "Go"), ("Go to the ", "Go"), ("Go to the", " Go")])
def test_without_a_separator_a_pair_is_joined_by_one_space(gpt2, first, second):
    tokens = gpt2.run(first, second).stack().keys
    assert list(tokens.ids) == gpt2.text.tokenizer("Go to the Go")["input_ids"] and tokens.boundary == 3
    assert gpt2.run(first, second, max_tokens=3).stack().keys.boundary is None


def test_in_a_chat_a_pair_stays_in_the_users_turn(load):
    model = load(SMOL)
    tokens = model.run("Who are you?", "assistant", chat=True).stack().keys
    assert tokens.ids == model.run("Who are you? assistant", chat=True).stack().keys.ids
    assert tokens.labels[tokens.boundary - 1 : tokens.boundary + 2] == ("?", "assistant", "<|im_end|>")


def test_a_prompt_and_its_generated_tokens_are_one_causal_matrix(gpt2, load):
    run = gpt2.run("One, two, three,", generate=3)
    assert (run.written, run.stack().keys.boundary) == (" four, five", 6)
    assert_allclose(run.weights(5, 1), gpt2.run("One, two, three, four, five").weights(5, 1), atol=1e-6)
    chat = load(SMOL).run("What is the capital of France?", generate=10, chat=True)
    assert "Paris" in chat.written and chat.labels[0] == "<|im_start|>"
