"""A restless, impatient visitor. After each step, all that is on screen or was handed over must agree with their acts.

WALK_STEPS and WALK_SEED in the environment make the walks longer, or other ones.
"""

import os
from itertools import cycle, islice
from urllib.parse import parse_qsl, urlsplit

import pytest
from playwright.sync_api import expect

from attention_core.ui.visit.sitemap import PAGES
from tests.browser.actions import back, field, forward, painted, reload
from tests.browser.hurry import DEVICES
from tests.browser.scenes import HandLab, LessonEditor

SEED, STEPS = int(os.environ.get("WALK_SEED", 0)), int(os.environ.get("WALK_STEPS", 0))
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
CAT = "The cat sat on the mat because it was tired."
TEXTS = ["Dogs bark.", "Birds sing at dawn.", "It rains & pours?"]
# For each page and name in its state: the control's label, its default, and what may be typed.
CONTROLS = {
    "hand_lab": {"x": ("X row 1 column 1", "1", ["2", "-3", "0.5"])},
    "multi_head": {"width": ("Width", "8", ["4", "12", "16"]), "heads": ("Heads", "2", ["1", "4"])},
    "inspect_heads": {"text": ("Text", CAT, TEXTS)},
    "compare_heads": {"text": ("Panel A", CAT, TEXTS)},
}
MODEL_PAGES = ("inspect_heads", "compare_heads")
UNCHOSEN = ("format", "layer", "head")  # the head on screen follows the visitor, who never changes it here


class Visitor:
    """What should be on screen, worked out from the rules alone."""

    def __init__(self, page, values):
        self.history, self.at = [(page, values)], 0
        self.left, self.followed, self.following = {}, {}, {}
        self.move(0)

    @property
    def now(self):
        return self.history[self.at]

    def move(self, steps):
        self.at += steps
        page, values = self.now
        self.left[page] = values
        if page in MODEL_PAGES:
            self.following = values

    def push(self, page, values):
        self.history[self.at + 1 :] = [(page, values)]
        self.move(1)

    def choose_from_menu(self, page):
        values = self.left.get(page, {})
        if page in MODEL_PAGES and values in ({}, self.followed.get(page)):
            values = self.followed[page] = self.following
        self.push(page, values)


def step(hands, visitor):
    """An edit is followed at once by Enter, the menu or a reload."""
    page, chance, (name, values) = hands.page, hands.chance, visitor.now
    possible = ["edit, enter", "edit, menu", "edit, menu", "edit, reload", "menu"]
    possible += ["back"] * 2 * (visitor.at > 0) + ["forward"] * 2 * (visitor.at + 1 < len(visitor.history))
    act = chance.choice(possible)
    if act.startswith("edit"):
        key, (label, default, options) = chance.choice(list(CONTROLS[name].items()))
        text = chance.choice([each for each in options if each != values.get(key, default)])
        hands.type(label, text)
        visitor.push(name, values | {key: text})
    if act.endswith("enter"):
        page.keyboard.press("Control+Enter")
    elif act.endswith("menu"):
        other = chance.choice([each for each in CONTROLS if each != name])
        hands.by_menu(other)
        visitor.choose_from_menu(other)
    elif act.endswith("reload"):
        reload(page)
    else:
        {"back": back, "forward": forward}[act](page)
        visitor.move({"back": -1, "forward": 1}[act])
    return act


def test_a_random_walk_loses_nothing(hurry):
    start = {"model": MINILM, "text": "Cats purr."}
    hands, visitor = hurry("mouse", "inspect_heads", SEED, **start, format=1), Visitor("inspect_heads", start)
    page, pictures, trail = hands.page, {}, []
    for _ in range(STEPS or 12):
        trail.append(step(hands, visitor))
        name, values = visitor.now
        why = f"after {trail[-8:]}, step {len(trail)}, at {visitor.now}"
        expect(page.locator("h1"), why).to_have_text(PAGES[name].title)
        for key, (label, default, _) in CONTROLS[name].items():
            expect(field(page, label), why).to_have_value(values.get(key, default))
        hands.rest()

        address = urlsplit(page.url)
        query = {key: text for key, text in parse_qsl(address.query) if key not in UNCHOSEN}
        if "x" in query:
            query["x"] = query["x"].partition(",")[0]
        assert (address.path, query) == (f"/{name}", values), why

        # One state always has one picture, and no two states have the same.
        state, picture = (name, *sorted(values.items())), painted(page)
        assert picture and pictures.setdefault(state, picture) == picture, why
        assert list(pictures.values()).count(picture) == 1, why


@pytest.mark.parametrize("scene", [LessonEditor, HandLab])
@pytest.mark.parametrize("device", DEVICES)
def test_every_control_acts_on_what_was_just_typed(hurry, device, scene):
    """The two devices share out the pairs of a field and a control. A longer walk gives them all to both."""
    pairs = [(name, control) for name in scene.FIELDS for control in scene.CONTROLS]
    share = [pair for i, pair in enumerate(pairs) if (i + i // len(scene.CONTROLS) + SEED) % 2 == (device == "touch")]
    steps = list(islice(cycle(pairs), STEPS)) or share
    walk = scene(hurry, device, SEED)
    walk.hands.chance.shuffle(steps)
    for number, (name, control) in enumerate(steps, 2):
        print(f"{name}, then {control}")  # shown if it fails
        walk.type(name, number)
        getattr(walk, control)()
        walk.hands.rest()
        walk.check()
