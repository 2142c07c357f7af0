import pytest

from blender_ikgat import live
from blender_ikgat.live import listener as listening


@pytest.fixture
def listener(monkeypatch):
    monkeypatch.setattr(listening, "BUDGET_SECONDS", 5.0)  # A busy machine must not make a poll drop what is sent.
    with live.Listener(0) as opened:
        yield opened
