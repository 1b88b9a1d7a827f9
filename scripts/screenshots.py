"""Takes the pictures in the docs again: python -m scripts.screenshots [name ...]"""

import argparse
import io
from collections.abc import Mapping
from dataclasses import dataclass, field

from PIL import Image
from playwright.sync_api import Browser

from attention_core.ui.visit.sitemap import PAGES
from benchmarks.harness import PHONE, PROJECTOR, ROOT, Server, chromium, new_page, serve, settle
from scripts import animation

FOLDER = ROOT / "docs" / "pictures"
ANIMATION = "in_use"


@dataclass(frozen=True)
class Shot:
    page: str
    values: Mapping[str, object] = field(default_factory=dict)
    is_phone: bool = False


SHOTS = {name: Shot(name) for name in PAGES} | {
    "positions": Shot("positions", {"topic": "rope"}),
    "efficient_attention": Shot("efficient_attention", {"topic": "flash"}),
    "image_heads": Shot("inspect_heads", {"model": "facebook/dinov2-small"}),
    "pictures_with_words": Shot("inspect_heads", {"model": "HuggingFaceTB/SmolVLM-256M-Instruct"}),
    "presenting": Shot("hand_lab", {"tour": "third_token", "present": 1}),
    "japanese_phone": Shot("hand_lab", {"tour": "softmax", "lang": "ja"}, is_phone=True),
}


def take(browser: Browser, server: Server, name: str) -> None:
    shot = SHOTS[name]
    screen, sharpness = (PHONE, 1) if shot.is_phone else (PROJECTOR, 1.5)  # a narrow picture is shown unshrunk
    page = new_page(browser, viewport=screen, device_scale_factor=sharpness)
    page.goto(server.address(shot.page, **shot.values))
    settle(page)
    page.wait_for_timeout(500)  # for transitions to end
    Image.open(io.BytesIO(page.screenshot())).save(FOLDER / f"{name}.webp", quality=88)
    page.context.close()


def main() -> None:
    names = [*SHOTS, ANIMATION]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="name", help=f"some of {', '.join(names)}; by default all")
    wanted = parser.parse_args().names or names
    if unknown := set(wanted) - set(names):
        parser.error(f"there is no picture called {', '.join(sorted(unknown))}")
    with serve() as server, chromium() as browser:
        for name in wanted:
            if name == ANIMATION:
                animation.record(new_page(browser, viewport=PROJECTOR), server, FOLDER / f"{name}.webp")
            else:
                take(browser, server, name)


if __name__ == "__main__":
    main()
