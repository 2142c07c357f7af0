"""How far a long job has got, in the words that the panel and the command both show."""

from __future__ import annotations

import math
from typing import Final

ESTIMATE_SECONDS: Final = 2.0
"""The time left is shown once the work has run this long."""


def in_words(share: float, seconds: float) -> str:
    """As "40%, 12 s left", from the share that is done and the seconds that it took."""
    if seconds < ESTIMATE_SECONDS or share < 0.005:
        return f"{share:.0%}"
    left = seconds * (1 - share) / share
    return f"{share:.0%}, {f'{math.ceil(left)} s' if left < 90 else f'{round(left / 60)} min'} left"
