"""How much a take is repaired before it is solved."""

from __future__ import annotations

from dataclasses import dataclass

from ....core.options import option


@dataclass(frozen=True)
class Cleaning:
    repair: bool = option(True, "Remove spikes, undo left-right swaps and steady the bone lengths")
    smoothing: float = option(1.0, "Smoothing, relative to what the take's own noise calls for; 0 is none")
    ground: bool = option(True, "Stand the take on its floor, and recover travel where the source's hips never move")
