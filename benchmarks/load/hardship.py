"""A server that cannot reach the Hub, and one with the least memory that Community Cloud promises."""

import re
import socket

from attention_core.ui.visit.sitemap import LABS
from benchmarks.load.watched import watched
from benchmarks.report import Report
from benchmarks.visitor import Answer

SMALL_MB = 690


def without_the_hub(report: Report) -> None:
    report.table("A Hub that accepts connections and never answers", "Request", "Outcome", "≤ 10 s")
    missing = "facebook/esm2_t6_8M_UR50D@never-downloaded"
    with socket.create_server(("127.0.0.1", 0)) as silent:
        env = {"HF_ENDPOINT": f"http://127.0.0.1:{silent.getsockname()[1]}", "ATTENTION_LAB_PRIVATE_MODELS": missing}
        with watched(env) as server:
            visitor = server.visitor()
            for name, page, values, works in [
                ("A lab", "hand_lab", {}, True),
                ("A cached model, with the import of PyTorch", "inspect_heads", {}, True),
                ("Any other model", "inspect_heads", {"model": missing}, False),
            ]:
                answer = visitor.open(page, values)
                assert bool(answer.views) == works and not answer.exceptions, name
                report.row(name, _outcome(answer), report.at_most(answer.seconds, 10, "{:.1f} s"))
            visitor.leave()


def small_machine(report: Report) -> None:
    with watched({"ATTENTION_LAB_MEMORY_MB": str(SMALL_MB)}) as server:
        visitor = server.visitor()
        labs = [visitor.open(name) for name in LABS]
        model = visitor.open("inspect_heads")
        visitor.leave()
        report.table(f"A budget of {SMALL_MB} MB", "Measure", "Result")
        report.row("Labs that fail, 0", report.at_most(sum(not answer.is_sound for answer in labs), 0, "{}"))
        report.row("BERT", _outcome(model))
        report.row("Copies of PyTorch loaded, 0", report.at_most(server.server.has_torch, 0, "{:d}"))
        report.row(f"Peak memory, ≤ {SMALL_MB} MB", report.at_most(max(server.memory_mb), SMALL_MB, "{:,.0f} MB"))


def _outcome(answer: Answer) -> str:
    return re.sub(r"[\\\u2060]", "", answer.errors[0]) if answer.errors else "works"
