"""The README's animation: a few gestures on the real app, recorded a frame at a time."""

import io
from pathlib import Path

from PIL import Image
from playwright.sync_api import Locator, Page

from benchmarks.harness import Server, settle

SIZE = (1024, 576)
MOST_BYTES = 1_500_000
# A screenshot has no pointer, so the page gets one. The caption covers the presenter's bar.
_DRESS = """caption => {
  const add = (css) => Object.assign(document.body.appendChild(document.createElement("div")), {style: css});
  const fixed = "position:fixed;z-index:1000;pointer-events:none;";
  add(`${fixed}inset:auto 0 0;background:#5f3bc4;color:#fff;font:600 22px/42px 'Source Sans',sans-serif;
    text-align:center`).textContent = caption;
  const pointer = add(`${fixed}left:-50px;width:22px;height:22px;margin:-11px;border-radius:50%;
    background:#1f1d2b55;border:2px solid #fff;box-shadow:0 0 0 1px #1f1d2b`);
  addEventListener("pointermove", ({x, y}) => Object.assign(pointer.style, {left: `${x}px`, top: `${y}px`}), true);
}"""

Point = tuple[float, float]


class Film:
    def __init__(self, page: Page, server: Server) -> None:
        self.page, self.server = page, server
        self.frames: list[Image.Image] = []
        self.milliseconds: list[int] = []
        self.pointer: Point = (0, 0)

    def scene(self, path: str, caption: str, **values: object) -> None:
        self.page.goto(self.server.address(path, present=1, **values))
        settle(self.page)
        self.page.evaluate(_DRESS, caption)
        self.page.wait_for_timeout(500)  # for the slide to find its size
        self.shoot(800)

    def shoot(self, milliseconds: int) -> None:
        frame = Image.open(io.BytesIO(self.page.screenshot(animations="disabled"))).convert("RGB")
        self.frames.append(frame.resize(SIZE, Image.Resampling.LANCZOS))
        self.milliseconds.append(milliseconds)

    def point(self, to: Point, milliseconds: int) -> None:
        self.pointer = to
        self.page.mouse.move(*to)
        self.page.wait_for_timeout(60)
        self.shoot(milliseconds)

    def glide(self, right: float, down: float, frames: int) -> None:
        x, y = self.pointer
        for frame in range(1, frames + 1):
            self.point((x + right * frame / frames, y + down * frame / frames), 80)

    def save(self, path: Path) -> None:
        first, *rest = self.frames
        first.save(
            path, save_all=True, append_images=rest, duration=self.milliseconds, loop=0, quality=70, minimize_size=True
        )
        if (size := path.stat().st_size) > MOST_BYTES:
            raise SystemExit(f"{path} has {size:,} bytes. Drop some frames to keep it under {MOST_BYTES:,}.")


def middle(locator: Locator) -> Point:
    box = locator.bounding_box()
    assert box, f"{locator} is not on screen"
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def record(page: Page, server: Server, path: Path) -> None:
    film = Film(page, server)

    film.scene("hand_lab", "Drag a vector, and every number follows", step="softmax")
    film.point(middle(page.locator("[data-handle=x-2]")), 300)
    page.mouse.down()
    film.glide(55, 95, 9)
    film.glide(-150, -125, 12)
    page.mouse.up()
    film.shoot(700)

    film.scene("follow_sentence", "Follow a sentence through GPT-2")
    for position in (1, 3, 9, 11):
        film.point(middle(page.locator(".al-journey-tokens button").nth(position)), 700)

    film.scene("inspect_heads", "Look inside any head of BERT")
    for word in ("cat", "sat", "mat", "it"):
        film.point(middle(page.locator(".al-sentence").get_by_text(word, exact=True).first), 700)

    film.scene("circuits", "Find the heads that do a task, and who feeds them", step="graph")
    heads = page.locator("[data-lead] button")
    for index in range(min(heads.count(), 3)):
        film.point(middle(heads.nth(index)), 800)
    film.save(path)
