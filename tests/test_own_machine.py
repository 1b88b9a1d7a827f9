"""The command and the Python API take their limits from the machine. A public server keeps its own."""

import os
import subprocess
import sys
from dataclasses import replace

import pytest
import transformers

from attention_core import InputError, analysis, models
from attention_core.settings import MB, Settings, settings, variable_for
from tests.tiny_models import tiny, tiny_tokenizer


@pytest.fixture
def limits_on(configure, monkeypatch):
    def read(machine_mb, **given):
        monkeypatch.setattr("attention_core.settings.machine_bytes", lambda: machine_mb * MB)
        configure(**given)
        return settings()

    return read


@pytest.mark.parametrize(
    ("machine_mb", "expected"), [(2000, (2000, 1008, 1024)), (8000, (6000, 3888, 2048)), (24000, (18000, 12528, 4096))]
)
def test_limits_grow_with_the_machine_but_not_on_a_server(limits_on, machine_mb, expected):
    own = limits_on(machine_mb, limits="machine")
    assert (own.memory_mb, own.max_model_mb, own.max_tokens) == expected
    assert own.download_mb >= 4 * own.max_model_mb and own.max_model_mb * MB <= own.models_bytes
    assert replace(limits_on(machine_mb, limits="server"), warm_up="on") == Settings(limits="server")


def test_what_is_set_stays(limits_on):
    own = limits_on(24000, limits="machine", memory_mb=6000, max_tokens=100)
    assert (own.memory_mb, own.max_model_mb, own.max_tokens) == (6000, 3888, 100)


@pytest.mark.parametrize(
    ("start", "limits"),
    [
        ("settings()", "machine"),
        ("settings(); import attention_core.ui", "server"),
        (
            "import sys, unittest.mock as mock; sys.modules['streamlit.web'] = mock.Mock(); sys.exit = id; "
            "from attention_core import cli; cli.main([]); import attention_core.ui",
            "machine",
        ),
    ],
    ids=["python", "streamlit run", "command"],
)
def test_each_way_of_starting_has_its_limits(start, limits):
    script = f"from attention_core.settings import settings; {start}; print(settings().limits)"
    unset = {name: value for name, value in os.environ.items() if name != variable_for("limits")}
    assert subprocess.run([sys.executable, "-c", script], env=unset, capture_output=True).stdout.split() == [
        limits.encode()
    ]


def test_the_length_of_generation_is_a_setting(configure):
    network = tiny("llama", transformers.AutoModelForCausalLM, eos_token_id=None)
    model = models.load(network, tiny_tokenizer())
    for write in (lambda: model.run("a b", generate=70), lambda: analysis.continuation(model, "a b", count=70)):
        with pytest.raises(InputError, match=r"limit is 64.*MAX_GENERATED"):
            write()
    configure(max_generated=70)
    assert len(model.run("a b", generate=70).labels) == 72
