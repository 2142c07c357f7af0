import pytest

from blender_ikgat import cli

from .files import write_take


@pytest.fixture
def ikgat(capsys, tmp_path, monkeypatch):
    """Runs the command in a folder that holds walk.csv, and gives its status, its output and its errors."""
    monkeypatch.chdir(tmp_path)
    write_take(tmp_path / "walk.csv")

    def run(*words):
        try:
            status = cli.main([str(word) for word in words])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run
