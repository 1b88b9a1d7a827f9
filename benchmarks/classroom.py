"""A class on one server. Each part starts its own servers on loopback, with the default memory budget.

python -m benchmarks.classroom [PART ...] [--visitors N] [--seconds N] [--tokens N] [--pages ...] [--loads ...]
"""

import argparse
from collections.abc import Callable

from attention_core.models.catalogue import CATALOGUE
from attention_core.models.checkpoints import hub
from attention_core.ui.visit.sitemap import MODEL_PAGES
from benchmarks.load import crowds, hardship, heavy, lesson, one_link
from benchmarks.report import Report

MOST_VISITORS, MOST_SECONDS = 200, 900


def main() -> None:
    parts: dict[str, Callable[[], None]] = {
        "link": lambda: one_link.one_link(report, given.pages, given.visitors),
        "lesson": lambda: lesson.lesson(report, given.visitors, given.seconds),
        "sweeps": lambda: lesson.sweeps(report),
        "overtake": lambda: crowds.overtaking(report, given.tokens),
        "uploads": lambda: crowds.uploads(report, min(given.visitors, crowds.UPLOADING)),
        "menu": lambda: crowds.menu(report, min(given.visitors, crowds.ON_THE_MENU)),
        "heavy": lambda: heavy.heavy(report, given.loads),
        "small": lambda: hardship.small_machine(report),
        "offline": lambda: hardship.without_the_hub(report),
    }
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(parts)} (default: all)")
    parser.add_argument("--visitors", type=int, default=100, help="the most in any part (default: %(default)s)")
    parser.add_argument("--seconds", type=float, default=300, help="for lesson (default: %(default)s)")
    parser.add_argument("--tokens", type=int, default=crowds.LONG_TOKENS, help="for overtake (default: %(default)s)")
    parser.add_argument("--pages", nargs="+", choices=MODEL_PAGES, default=MODEL_PAGES, help="for link")
    parser.add_argument("--loads", nargs="+", choices=heavy.LOADS, default=list(heavy.LOADS), help="for heavy")
    given = parser.parse_args()
    if not (
        0 < given.visitors <= MOST_VISITORS and 0 < given.seconds <= MOST_SECONDS and parts.keys() >= {*given.parts}
    ):
        parser.error(f"Use at most {MOST_VISITORS} visitors and {MOST_SECONDS} seconds, and parts of {list(parts)}.")

    for name in CATALOGUE:
        hub.fetch_public(hub.parse_name(name))  # so that no download falls in a measurement
    report = Report()
    for part in given.parts or parts:
        parts[part]()
    report.finish()


if __name__ == "__main__":
    main()
