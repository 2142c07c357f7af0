"""How large a source may be. Sizes are checked before memory is set aside for them."""

from __future__ import annotations

from ..core.errors import SourceError

FILE_BYTES = 4 * 2**30
JSON_BYTES = 2**29
"""JSON is parsed whole, into about five times its size."""
LINE_CHARACTERS = 2**22
POINTS = 5_000
SAMPLES = 100_000_000
"""Frames times points: four hours of 57 markers at 120 Hz."""


def check(frames: int, points: int) -> None:
    """Refuse a take that is over the limits."""
    if points > POINTS:
        raise SourceError(f"It has {points:,} points, and the limit is {POINTS:,}. Export joints or markers only.")
    if frames * points > SAMPLES:
        raise SourceError(
            f"It has {frames:,} frames of {points:,} points, and the limit is {SAMPLES:,} positions. Split the take."
        )


def check_numbers(count: int) -> None:
    """The same for a table whose columns are not yet understood."""
    if count > 3 * SAMPLES:
        raise SourceError(f"It holds more than the limit of {3 * SAMPLES:,} numbers. Split the take.")
