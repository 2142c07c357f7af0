import pytest

from blender_ikgat import formats


@pytest.fixture
def read(tmp_path):
    """Reads text or bytes as a file of the given name."""

    def read(content, name="take.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return formats.read(tmp_path / name)

    return read
