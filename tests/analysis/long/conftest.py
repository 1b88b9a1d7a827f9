import pytest

from attention_core.models.hooks.caching import context, readings


@pytest.fixture(autouse=True)
def short_stretches(request, monkeypatch):
    """So that a short text crosses every kind of edge."""
    if "load" not in request.fixturenames:
        for name, size in {"STRETCH": 16, "_SCORED_AT_ONCE": 5, "_SHORT": 4}.items():
            monkeypatch.setattr(context, name, size)
        monkeypatch.setattr(readings, "STRETCH", 16)
