"""The picture of a prompt, for a model that sees: our sample or the visitor's own, whole or in tiles."""

from collections.abc import Sequence
from dataclasses import replace

import streamlit as st

from attention_core.io.saved_state import Upload
from attention_core.models.card import Card, Vision
from attention_core.models.catalogue import CATALOGUE, SMOLVLM
from attention_core.models.prompt import MAX_TILES, Prompt
from attention_core.phrases import say
from attention_core.server import sizes
from attention_core.settings import SAMPLES
from attention_core.ui import prose
from attention_core.ui.visit import state, waiting
from attention_core.ui.visit.calls import Written
from attention_core.ui.widgets import controls

NAMES = ("picture", "tiles", "upload.image")  # in a page's state
ABOUT_THE_ANSWER = ("answer_word",)
QUESTION = CATALOGUE[SMOLVLM].text  # about the sample
SUFFIXES = ("png", "jpg", "jpeg", "webp", "gif", "bmp", "tif", "tiff", "avif", "heic", "heif")
_ABOUT_THE_PICTURE = ("patch", "region")
_SAMPLE = "scene.png"
_ROOM_FOR_WORDS = 160  # tokens
_WITH_THE_REST = 1.5  # a tile's attention, and the language model on its tokens, against the tower's linear layers


def is_wanted(card: Card, is_opening_a_chat: bool, suffix: str = "") -> bool:
    """A model that sees opens with a picture. A link that gives a text and says nothing of a picture means none."""
    if card.vision is None:
        return False
    is_unstated = not any(map(state.is_chosen, ("text", "target", "patch_from", "generate")))
    if is_unstated and not card.has_chat_template:
        state.current().chosen.setdefault(f"picture{suffix}", "1")  # so that it stays once a text is typed
    return state.flag(f"picture{suffix}", is_opening_a_chat or state.upload_name(f"image{suffix}") is not None)


def ask(card: Card, prompt: Prompt, is_used: bool, stale: Sequence[str], suffix: str = "") -> Prompt:
    """Draws the Picture button, and gives the prompt with whatever is chosen under it."""
    if card.vision is None:
        return prompt
    slot, stale, tiles = f"image{suffix}", (*stale, *_ABOUT_THE_PICTURE, f"first{suffix}"), 1
    is_lost = is_used and state.upload_name(slot) is not None and state.upload(slot) is None
    with controls.folded(say("Picture"), "image", suffix=suffix) as is_open:
        controls.toggle(f"picture{suffix}", say("Give the model a picture"), is_used, resets=stale)
        if is_used and is_open and not is_lost:
            _uploader(slot, stale)
        if is_used and card.vision.can_tile:
            tiles = _tiles(card, card.vision, stale, suffix)
        if is_open and card.vision.is_narrow:
            prose.small(
                say(
                    "All arithmetic is in float32. To save memory, the vision tower and the table of embeddings stay "
                    "in bfloat16, as their file has them, which changes no number."
                )
            )
    if not is_used:
        return prompt
    if upload := _uploader(slot, stale) if is_lost else state.upload(slot):
        return replace(prompt, image=Written(upload.data, repr(upload.name)), tiles=tiles)
    return replace(prompt, image=sample(_SAMPLE), tiles=tiles)


def settled(card: Card, prompt: Prompt, suffix: str = "") -> dict[str, str]:
    """What to keep in sight while the Picture button is shut, by the name that unsets it."""
    found, name = {}, state.upload_name(f"image{suffix}")
    if name is not None and card.modality == "text":
        found["upload.image"] = say("Picture: {name}", name=prose.quoted(name))
        if prompt.image is None:
            found["upload.image"] = say("The model is not given your picture {name}", name=prose.quoted(name))
    if prompt.tiles > 1:
        found["tiles"] = say("Up to {count} x {count} tiles", count=prompt.tiles)
    return found


def confirm_tiles(card: Card, prompt: Prompt, suffix: str = "") -> None:
    """The menu of tiles says what they cost. Where a link chose them, and they take long, the page ends on a button."""
    if card.vision is None or prompt.tiles == 1:
        return
    agreed, key = st.session_state.setdefault("agreed_tiles", {}), (card.name, prompt.tiles)
    seconds = _WITH_THE_REST * sizes.seconds_of(card.vision.operations) * (prompt.tiles**2 + 1)
    if seconds > sizes.SECONDS_UNASKED and not agreed.setdefault(
        key, f"tiles{suffix}" not in state.current().from_link
    ):
        action = say("Read the picture in {count} x {count} tiles", count=prompt.tiles)
        waiting.start_button(action, seconds, f"tiles{suffix}.start", lambda: agreed.update({key: True}))
        raise prose.Halt


def in_a_link(prompt: Prompt, suffix: str = "") -> dict[str, object]:
    if prompt.image is None:
        return {}
    tiles = prompt.tiles if prompt.tiles > 1 else None
    return {"picture": 1, "tiles": tiles, "upload.image": state.latest(f"upload.image{suffix}") or None}


def sample(name: str) -> Written:
    return Written((SAMPLES / name).read_bytes(), f'files("attention_core") / "samples" / "{name}"')


def _uploader(slot: str, stale: Sequence[str]) -> Upload | None:
    label = say("{label} (a sample is shown until you choose one)", label=say("Picture"))
    return controls.upload(slot, label, SUFFIXES, stale)


def _tiles(card: Card, vision: Vision, stale: Sequence[str], suffix: str) -> int:
    """The vision tower reads each tile, and then the whole picture once more."""
    choices = {"1": say("No tiles: {tokens} tokens", tokens=vision.tokens)}
    for side in range(2, MAX_TILES + 1):
        if (tokens := (side**2 + 1) * vision.tokens) + _ROOM_FOR_WORDS <= card.max_tokens:
            choices[str(side)] = say(
                "{count} x {count}: up to {tokens:,} tokens, {times} times as slow",
                count=side,
                tokens=tokens,
                times=side**2 + 1,
            )
    hint = say("The model also reads the picture piece by piece, and so sees finer detail.")
    return int(controls.menu(f"tiles{suffix}", say("Tiles"), choices, "1", resets=stale, help=hint, width=380))
