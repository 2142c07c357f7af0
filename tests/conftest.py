import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from blender_ikgat import pipeline

SHARED = Path(__file__).resolve().parents[2] / "shared"

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared():
    """The folder of sample files beside the checkout."""
    if not (SHARED / "samples").is_dir():
        pytest.skip("the sample files are not beside the checkout")
    return SHARED


def pytest_sessionfinish(session, exitstatus):
    session.config.exit_status = int(exitstatus)


@pytest.hookimpl(trylast=True)
def pytest_unconfigure(config):
    """Blender can hang or crash on its way out once Rigify has run, so leave without it."""
    if "bpy" in sys.modules:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(getattr(config, "exit_status", 1))


@pytest.fixture(autouse=True)
def nothing_cached():
    pipeline.CACHE.clear()
