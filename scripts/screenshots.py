"""Takes the pictures in the docs again: python -m scripts.screenshots"""

import io

from PIL import Image

from attention_core.ui.visit.sitemap import PAGES
from benchmarks.harness import PROJECTOR, ROOT, chromium, new_page, serve, settle

FOLDER = ROOT / "docs" / "pictures"
SHOTS: dict[str, tuple[str, dict[str, object]]] = {name: (name, {}) for name in PAGES} | {
    "positions": ("positions", {"topic": "rope"}),
    "efficient_attention": ("efficient_attention", {"topic": "flash"}),
    "image_heads": ("inspect_heads", {"model": "facebook/dinov2-small"}),
}


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    with serve() as server, chromium() as browser:
        page = new_page(browser, viewport=PROJECTOR, device_scale_factor=1.5)
        for name, (path, values) in SHOTS.items():
            page.goto(server.address(path, **values))
            settle(page)
            Image.open(io.BytesIO(page.screenshot())).save(FOLDER / f"{name}.webp", quality=88)


if __name__ == "__main__":
    main()
