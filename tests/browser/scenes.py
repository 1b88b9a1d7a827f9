"""Pages for the impatient walk. Each knows what its fields should hold, and checks what each control hands over."""

import io
import json
from dataclasses import replace
from urllib.parse import parse_qs, urlsplit

import numpy as np
from playwright.sync_api import expect

from attention_core.io.lesson_files import pack, read_lesson, unpack
from attention_core.io.lessons import Cell, Lesson, Number, Stop
from tests.browser.actions import field


def named_in(url, name):
    return parse_qs(urlsplit(url).query).get(name, [None])[0]


def stored_lesson(page):
    return unpack(json.loads(page.evaluate("localStorage['attention-lab.record']"))["draft"])


def as_my_lesson(hurry, device, stops, seed=0):
    hands = hurry(device, "lessons", seed, lesson=pack(Lesson("Mine", tuple(stops))))
    hands.page.get_by_role("button", name="Edit as my lesson").click()
    field(hands.page, "Note").wait_for()
    hands.rest()
    return hands


class Scene:
    def link(self):
        self.hands.by_menu("positions")
        self.hands.rest()
        assert not urlsplit(self.page.url).query
        self.page.go_back()


class LessonEditor(Scene):
    FIELDS = ("line", "box", "number")
    CONTROLS = ("button", "link", "download", "copy", "reorder", "picture")

    def __init__(self, hurry, device, seed):
        question = Number("How much?", Cell("softmax", 0, 0))
        self.stops, self.at = [Stop(title, "hand_lab", note=title, question=question) for title in "ABC"], 0
        self.hands = as_my_lesson(hurry, device, self.stops, seed)
        self.page = self.hands.page

    @property
    def lesson(self):
        return Lesson("Mine", tuple(self.stops))

    def type(self, name, number):
        stop = self.stops[self.at]
        label, text, self.stops[self.at] = {
            "line": ("Title of the stop", f"T{number}", replace(stop, title=f"T{number}")),
            "box": ("Note", f"N{number}", replace(stop, note=f"N{number}")),
            "number": (
                "Tolerance (±)",
                str(number),
                replace(stop, question=replace(stop.question, tolerance=number)),
            ),
        }[name]
        self.hands.type(label, text)

    def button(self):
        self.hands.press("Open this stop")
        expect(self.page.locator(".al-stop")).to_contain_text(f"Stop {self.at + 1} of")
        assert unpack(named_in(self.page.url, "lesson")) == self.lesson
        self.hands.rest()
        self.page.go_back()

    def download(self):
        assert read_lesson(self.hands.download("Save as a file")) == self.lesson

    def copy(self):
        assert unpack(named_in(self.hands.copy(self.page.get_by_test_id("stCode")), "lesson")) == self.lesson

    def reorder(self):
        way, to = ("down", self.at + 1) if self.at + 1 < len(self.stops) else ("up", self.at - 1)
        self.hands.press(f"Move stop {self.at + 1} {way}")
        self.stops.insert(to, self.stops.pop(self.at))
        self.at = to

    def picture(self):
        self.at = (self.at + 1) % len(self.stops)
        self.hands.press(self.page.locator(".al-outline-main").nth(self.at))

    def check(self):
        expect(self.page.locator(".al-outline-main b")).to_have_text([stop.title for stop in self.stops])
        expect(field(self.page, "Note")).to_have_value(self.stops[self.at].note)
        stored = stored_lesson(self.page)
        assert stored == self.lesson, stored


class HandLab(Scene):
    FIELDS = ("cell",)
    CONTROLS = ("button", "toggle", "link", "download", "copy", "picture")

    def __init__(self, hurry, device, seed):
        self.x, self.is_causal = np.array([[1, 0], [0, 1], [1, 1]]), False
        self.hands = hurry(device, "hand_lab", seed)
        self.page = self.hands.page

    @property
    def as_text(self):
        return ";".join(",".join(map(str, row)) for row in self.x)

    def type(self, _, number):
        row, column = self.hands.chance.randrange(3), self.hands.chance.randrange(2)
        self.x[row, column] = 100 + number
        self.hands.type(f"X row {row + 1} column {column + 1}", str(100 + number))

    def button(self):
        self.hands.press("Share")
        assert (
            named_in(self.page.get_by_test_id("stPopoverBody").locator("code").first.inner_text(), "x") == self.as_text
        )
        self.page.keyboard.press("Escape")

    def toggle(self):
        self.hands.press(self.page.get_by_text("Causal mask", exact=True))
        self.is_causal ^= True
        self.page.wait_for_url(lambda url: named_in(url, "causal") == str(int(self.is_causal)))

    def download(self):
        self.hands.press("Export")
        arrays = np.load(io.BytesIO(self.hands.download("All the numbers as NPZ")))
        assert any(np.array_equal(arrays[name], self.x @ self.x.T) for name in arrays)
        self.page.keyboard.press("Escape")

    def copy(self):
        fold = self.page.get_by_text("Show the code")
        self.hands.press(fold)
        assert str(self.x.max()) in self.hands.copy(self.page.get_by_test_id("stCode").first)
        self.hands.press(fold)

    def picture(self):
        row = (int(named_in(self.page.url, "row") or 0) + 1) % 3
        self.hands.press(self.page.locator("[data-lead] table[data-id=score] tbody tr").nth(row).locator("td").first)
        self.page.wait_for_url(lambda url: named_in(url, "row") == str(row))

    def check(self):
        assert named_in(self.page.url, "x") == self.as_text
        assert (named_in(self.page.url, "causal") == "1") == self.is_causal
        expect(self.page.locator("[data-view=editor] td input")).to_have_count(6)
        cells = self.page.locator("[data-view=editor] td input").evaluate_all("all => all.map(cell => +cell.value)")
        assert cells == self.x.ravel().tolist()
