"""The benchmarks' pictures."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

IMAGES = Path("build/bench/images")


@contextmanager
def panels(name: str, count: int) -> Iterator[Any]:
    """Axes side by side, saved as `name`.png in `IMAGES`."""
    figure = Figure(figsize=(10, 3.8), layout="constrained")
    axes = figure.subplots(1, count)
    for each in axes:
        each.spines[["top", "right"]].set_visible(False)
    yield axes
    IMAGES.mkdir(parents=True, exist_ok=True)
    figure.savefig(IMAGES / f"{name}.png", dpi=90)
