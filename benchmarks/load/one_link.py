"""A room opens one link on a server that has just woken."""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from benchmarks.load.watched import BUDGET_MB, Watched, watched
from benchmarks.report import Report
from benchmarks.visitor import Answer

ARRIVING_S = 10


def one_link(report: Report, pages: Sequence[str], visitors: int) -> None:
    report.table(
        f"{visitors} visitors open one link within {ARRIVING_S} s, on a cold server",
        "Page",
        "One visitor",
        "95th percentile",
        "Ratio, ≤ 1.5×",
        "Refused or failed, 0",
        "Computations beyond one visitor's, 0",
        f"Peak memory, ≤ {BUDGET_MB:,} MB",
    )
    for page in pages:
        with watched() as server:
            alone, needed = _arrive(server, page, 0), server.logged("Computed")
        assert alone.is_sound and needed, (page, alone.errors, alone.exceptions)
        with watched() as server, ThreadPoolExecutor(visitors) as room:
            delays = np.linspace(0, ARRIVING_S, visitors)
            answers = list(room.map(_arrive, [server] * visitors, [page] * visitors, delays))
            made = server.logged("Computed")
        slow = float(np.percentile([answer.seconds for answer in answers], 95))
        report.row(
            page,
            f"{alone.seconds:.1f} s",
            f"{slow:.1f} s",
            report.at_most(slow / alone.seconds, 1.5),
            report.at_most(sum(not (answer.is_sound and answer.views) for answer in answers), 0, "{}"),
            report.at_most(made - needed, 0, "{}"),
            report.at_most(max(server.memory_mb), BUDGET_MB, "{:,.0f} MB"),
        )


def _arrive(server: Watched, page: str, delay_s: float) -> Answer:
    time.sleep(delay_s)
    visitor = server.visitor()
    answer = visitor.open(page)
    visitor.leave()
    return answer
