import gc
import os
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings as hypothesis_settings
from streamlit.components.v2 import manifest_scanner

from attention_core.settings import settings, variable_for

pytest_plugins = ["tests.memory"]  # which has the `load` fixture

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
hypothesis_settings.load_profile("seeded")

DEVICE = os.environ.get(variable_for("device"), "cpu")  # tests/models/test_devices.py compares it with the CPU
for name in [name for name in os.environ if name.startswith(variable_for(""))]:
    del os.environ[name]  # the tests expect the default limits, whatever this machine's owner has set
os.environ[variable_for("limits")] = "server"  # and however large the machine is
os.environ[variable_for("warm_up")] = "off"  # no test's server loads a model that it did not ask for

# Each AppTest would search every installed package for components again, which takes longer than most pages.
manifest_scanner.scan_component_manifests = cache(manifest_scanner.scan_component_manifests)
gc.set_threshold(50_000)  # the default spends much of a run in walking through PyTorch's and transformers' objects

NEEDS_NO_SHARED_MODEL = ("test_films", "test_wheel")  # free to fill the time of whichever worker ends first


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The browser tests share a server and the page tests a cache, so each set stays in one worker, as a file does."""
    for item in items:
        folder = item.path.parent.name
        is_shared = folder in ("browser", "ui") and item.path.stem not in NEEDS_NO_SHARED_MODEL
        item.add_marker(pytest.mark.xdist_group(folder if is_shared else item.path.stem))
        if "load" in item.fixturenames:
            item.add_marker(pytest.mark.downloads)


@pytest.fixture(scope="module")
def bert(load):
    return load("google-bert/bert-base-uncased")


@pytest.fixture(scope="module")
def gpt2(load):
    return load("openai-community/gpt2")


@pytest.fixture(scope="module")
def minilm(load):
    return load("sentence-transformers/all-MiniLM-L6-v2")


@pytest.fixture(scope="session")
def pud():
    path = os.environ.get("UD_ENGLISH_PUD")
    if not path:
        pytest.skip("set UD_ENGLISH_PUD to en_pud-ud-test.conllu to check the treebank figures")
    return Path(path)


@pytest.fixture
def configure(monkeypatch):
    def set_fields(**fields):
        for field, value in fields.items():
            monkeypatch.setenv(variable_for(field), str(value))
        settings.cache_clear()

    yield set_fields
    settings.cache_clear()
