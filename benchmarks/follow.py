"""Following a sentence: how soon a new one is painted, and the server's memory at the longest text.

python -m benchmarks.follow [--rounds 9] [--longest 1024]
"""

import argparse
import random
import time
from functools import partial

import torch
import transformers
from playwright.sync_api import Page

from attention_core.analysis.stream.sentence import WINDOW
from attention_core.models.catalogue import GPT2
from attention_core.settings import Settings
from benchmarks import harness, stopwatch
from benchmarks.report import Report, medians, ms, peak_mb, seconds


def empty_rerun(page: Page) -> float:
    return stopwatch.to_enter(page, "Text", f"text {time.monotonic()}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--longest", type=int, default=1024, help="tokens")
    options, report, chance = parser.parse_args(), Report(), random.Random(0)
    network = transformers.AutoModelForCausalLM.from_pretrained(GPT2)

    def new_text(tokens: int) -> str:
        return " " + stopwatch.new_text(tokens + 2, chance)  # GPT-2 adds no special tokens

    @torch.inference_mode()
    def bare_pass(tokens: int) -> float:
        return seconds(lambda: network(torch.randint(1000, (1, tokens)), use_cache=False))

    with harness.serve() as server, harness.serve(stopwatch.EMPTY_APP) as empty, harness.chromium() as browser:
        page, floor = harness.new_page(browser), harness.new_page(browser)
        for each, address in ((page, server.address("follow_sentence")), (floor, empty.url)):
            each.goto(address)
            harness.settle(each)

        def painted(tokens: int) -> float:
            stopwatch.to_enter(page, "Text", new_text(tokens))
            return stopwatch.to_paint(page, "journey")

        columns = ("Tokens", "Painted", "Bare pass", "Empty rerun", "Against 1.5 passes + 3 reruns, ≤ 1×")
        report.table("GPT-2, a new sentence", *columns)
        for tokens in (14, WINDOW):
            measures = partial(painted, tokens), partial(bare_pass, tokens), partial(empty_rerun, floor)
            ours, bare, rerun = medians(*measures, rounds=options.rounds)
            report.row(tokens, ms(ours), ms(bare), ms(rerun), report.at_most(ours / (1.5 * bare + 3 * rerun), 1))

        def longest() -> None:
            stopwatch.to_enter(page, "Text", new_text(options.longest))
            page.locator("[data-stage=weights]").click()
            page.locator(".al-journey-card[aria-busy=false]").wait_for()
            harness.settle(page)

        budget = Settings.memory_mb  # a public server's, not this machine's
        report.table("GPT-2, with the lens and a stage open", "Tokens", f"Peak memory, ≤ {budget:,} MB")
        report.row(f"{options.longest:,}", report.at_most(peak_mb(longest, server.process), budget, "{:,.0f} MB"))
    report.finish()


if __name__ == "__main__":
    main()
