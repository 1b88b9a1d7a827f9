"""The entry for Streamlit Community Cloud, which installs the requirements.txt beside it: CPU-only PyTorch."""

import sys
from pathlib import Path

ROOT = str(Path(__file__).resolve().parents[1])
if ROOT not in sys.path:
    sys.path.insert(0, ROOT)

from attention_core.ui.app import main  # noqa: E402
from attention_core.ui.visit.serving import warm_up  # noqa: E402

main()
warm_up()
