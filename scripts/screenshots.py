"""Takes the pictures in the docs again: python -m scripts.screenshots [name ...]"""

import argparse
import io
import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from PIL import Image
from playwright.sync_api import Browser, FilePayload

from attention_core.experiments.exercises import EXERCISES
from attention_core.io.lessons import Exercise
from attention_core.io.record import Answer, markdown_record
from attention_core.ui.shell.lessons.built_in import TOUR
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
    uploads: Callable[[], list[FilePayload]] | None = None


def made_up_records() -> list[FilePayload]:
    """Eight numbered students who mostly get the tour's exercises right."""
    chance, records = random.Random(0), []
    stops = enumerate(TOUR.stops.values(), 1)
    asked = [(number, EXERCISES[stop.question.name]) for number, stop in stops if isinstance(stop.question, Exercise)]
    rights = [exercise.solve()[0] for _, exercise in asked]
    for student in range(1, 9):
        answers = []
        for (number, exercise), right in zip(asked, rights, strict=True):
            chosen = chance.choice([right, right, *exercise.choices])
            answers.append(Answer(TOUR.title, number, exercise.question, exercise.choices[chosen]))
        text = markdown_record(answers, None, f"Student {student}", str(student))
        records.append(FilePayload(name=f"{student}.md", mimeType="text/markdown", buffer=text.encode()))
    return records


SHOTS = {name: Shot(name) for name in PAGES} | {
    "positions": Shot("positions", {"topic": "rope"}),
    "efficient_attention": Shot("efficient_attention", {"topic": "flash"}),
    "image_heads": Shot("inspect_heads", {"model": "facebook/dinov2-small"}),
    "pictures_with_words": Shot("inspect_heads", {"model": "HuggingFaceTB/SmolVLM-256M-Instruct"}),
    "presenting": Shot("hand_lab", {"tour": "third_token", "present": 1}),
    "japanese_phone": Shot("hand_lab", {"lesson": "newcomer", "tour": "score", "lang": "ja"}, is_phone=True),
    "marking": Shot("lessons", {"lesson": "tour", "marking": 1}, uploads=made_up_records),
}


def take(browser: Browser, server: Server, name: str) -> None:
    shot = SHOTS[name]
    screen, sharpness = (PHONE, 1) if shot.is_phone else (PROJECTOR, 1.5)  # a narrow picture is shown unshrunk
    page = new_page(browser, viewport=screen, device_scale_factor=sharpness)
    page.goto(server.address(shot.page, **shot.values))
    settle(page)
    if shot.uploads:
        page.locator("input[type=file]").set_input_files(shot.uploads())
        page.wait_for_selector("[data-lead]")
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
