import pytest


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """Training keeps its caches and checkpoints under the working folder."""
    monkeypatch.chdir(tmp_path)
