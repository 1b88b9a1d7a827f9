import os

import pytest

from attention_core import analysis


@pytest.fixture(scope="session")
def sst2():
    path = os.environ.get("SST2_DEV")
    if not path:
        pytest.skip("set SST2_DEV to the SST-2 development set (text, a tab, 0 or 1) to check the figures on it")
    return analysis.read_labelled(path)
