"""An impatient visitor on a slow machine and a shaky network: they press no Enter, and wait for nothing."""

import random
from pathlib import Path

from attention_core.ui.visit.sitemap import PAGES
from benchmarks.harness import PHONE, PROJECTOR, settle
from tests.browser.actions import field

DEVICES = {"mouse": {"viewport": PROJECTOR}, "touch": {"viewport": PHONE, "has_touch": True}}
_NOTE_COPIES = """() => {
  window.copied = null;
  const write = Clipboard.prototype.writeText.bind(navigator.clipboard);
  navigator.clipboard.writeText = (text) => write(text).then(() => { window.copied = text; });
}"""


class Hurried:
    def __init__(self, page, device, seed=0):
        self.page, self.is_touch, self.chance = page, device == "touch", random.Random(seed)
        if page.context.browser.browser_type.name == "chromium":
            page.context.grant_permissions(["clipboard-write"])
            page.context.new_cdp_session(page).send("Emulation.setCPUThrottlingRate", {"rate": 4})

    def type(self, label, text):
        field(self.page, label).focus()
        self.retype(text)

    def retype(self, text):
        self.page.keyboard.press("ControlOrMeta+a")
        self.page.keyboard.type(text)

    def press(self, target):
        """A locator, or the name of a button. `force` skips Playwright's own wait for the page to stand still."""
        target = self.page.get_by_role("button", name=target).first if isinstance(target, str) else target
        target.evaluate("node => node.scrollIntoView({block: 'center'})")
        if self.is_touch:
            target.tap(force=True)
        else:
            target.click(force=True, delay=self.chance.choice([0, 60, 150]))

    def by_menu(self, name):
        entry, page = PAGES[name], self.page
        if self.is_touch:
            page.get_by_test_id("stExpandSidebarButton").tap()
            page.get_by_test_id("stSidebarNav").get_by_role("link", name=entry.title).tap()
        elif entry.section:
            self.press(entry.section)
            page.get_by_role("menuitem", name=entry.title).click()
        else:
            self.press(page.get_by_role("link", name=entry.title).last)
        page.get_by_role("heading", name=entry.title, level=1).wait_for()

    def download(self, name):
        with self.page.expect_download(timeout=15_000) as started:
            self.press(name)
        return Path(started.value.path()).read_bytes()

    def copy(self, code):
        self.page.evaluate(_NOTE_COPIES)
        if not self.is_touch:
            code.hover(position={"x": 20, "y": 12})  # which shows its button
        button = code.get_by_role("button", include_hidden=True)
        button.wait_for()
        self.press(button)
        return self.page.wait_for_function("window.copied", timeout=15_000).json_value()

    def rest(self):
        settle(self.page, 120)
