"""A restless visitor. After each step the controls, the picture and the address must agree with what they did.

WALK_STEPS and WALK_SEED in the environment make the walk longer, or another one.
"""

import os
import random
from urllib.parse import parse_qsl, urlsplit

from playwright.sync_api import expect

from attention_core.ui.visit.sitemap import PAGES
from benchmarks.harness import settle
from tests.browser.actions import back, by_menu, field, forward, painted, reload, type_into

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


def step(page, visitor, chance):
    name, values = visitor.now
    possible = ["edit", "edit", "menu", "menu", "reload"]
    possible += ["back"] * 2 * (visitor.at > 0) + ["forward"] * 2 * (visitor.at + 1 < len(visitor.history))
    act = chance.choice(possible)
    if act == "edit":
        key, (label, default, options) = chance.choice(list(CONTROLS[name].items()))
        text = chance.choice([each for each in options if each != values.get(key, default)])
        type_into(page, label, text)
        visitor.push(name, values | {key: text})
    elif act == "menu":
        other = chance.choice([each for each in CONTROLS if each != name])
        by_menu(page, other)
        visitor.choose_from_menu(other)
    else:
        {"back": back, "forward": forward, "reload": reload}[act](page)
        visitor.move({"back": -1, "forward": 1, "reload": 0}[act])
    return act


def test_a_random_walk_loses_nothing(visit):
    chance = random.Random(int(os.environ.get("WALK_SEED", 0)))
    start = {"model": MINILM, "text": "Cats purr."}
    page, visitor = visit("inspect_heads", **start, format=1), Visitor("inspect_heads", start)
    pictures, trail = {}, []
    for _ in range(int(os.environ.get("WALK_STEPS", 25))):
        trail.append(step(page, visitor, chance))
        name, values = visitor.now
        why = f"after {trail[-8:]}, step {len(trail)}, at {visitor.now}"
        expect(page.locator("h1"), why).to_have_text(PAGES[name].title)
        for key, (label, default, _) in CONTROLS[name].items():
            expect(field(page, label), why).to_have_value(values.get(key, default))
        settle(page)

        address = urlsplit(page.url)
        query = {key: text for key, text in parse_qsl(address.query) if key != "format"}
        if "x" in query:
            query["x"] = query["x"].partition(",")[0]
        assert (address.path, query) == (f"/{name}", values), why

        # One state always has one picture, and no two states have the same.
        state, picture = (name, *sorted(values.items())), painted(page)
        assert picture and pictures.setdefault(state, picture) == picture, why
        assert list(pictures.values()).count(picture) == 1, why
