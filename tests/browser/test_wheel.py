import subprocess
import sys
import zipfile

from playwright.sync_api import expect

from benchmarks.harness import ROOT, serve
from tests.browser.actions import painted


def test_the_wheel_runs_the_whole_app_from_another_folder(open_url, tmp_path):
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, ROOT], check=True)
    (wheel,) = tmp_path.glob("*.whl")
    top_level = {name.partition("/")[0] for name in zipfile.ZipFile(wheel).namelist()}
    assert {name for name in top_level if not name.endswith(".dist-info")} == {"attention_core"}

    installed, elsewhere = tmp_path / "installed", tmp_path / "elsewhere"
    elsewhere.mkdir()
    subprocess.run([sys.executable, "-m", "pip", "install", "--no-deps", "--target", installed, wheel], check=True)
    command = [str(installed / "bin" / "attention-lab"), "--no-browser", "--port"]
    with serve(command=command, cwd=elsewhere, env={"PYTHONPATH": str(installed)}) as server:
        page = open_url(server.address("hand_lab", tour="score"))
        expect(page.get_by_text("Multiply a query and a key")).to_be_visible()
        expect(page.locator("html")).to_have_css("font-size", "15px")
        assert painted(page) and painted(open_url(server.address("inspect_heads", model="facebook/dinov2-small")))
        listening = [each.laddr.ip for each in server.process.net_connections() if each.status == "LISTEN"]
        assert listening == ["127.0.0.1"]
