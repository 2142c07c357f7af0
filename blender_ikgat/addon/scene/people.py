"""Several people as one stored source, which their takes share along with its camera."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ...core.motion import Landmarks, Points
from ...core.rotation import Array
from ...landmarks import interpret, points_of
from ...landmarks.settings import Reading


def among(stored: Points) -> list[str]:
    """The subjects of points that `together` gave. Any others have the one unnamed subject."""
    return list(dict.fromkeys(name.rpartition(":")[0] for name in stored.names))


def chosen(points: Points, reading: Reading) -> str:
    """The subject that `reading` means."""
    return interpret(points, reading).selection.subject


def together(everyone: Mapping[str, Landmarks]) -> Points:
    """With names such as "Anna:left_wrist"."""
    found = {f"{subject}:" if subject else "": points_of(landmarks) for subject, landmarks in everyone.items()}
    longest = max(found.values(), key=lambda each: len(each.times))

    def padded(track: Array, unseen: float = np.nan) -> Array:
        widths = [(0, len(longest.times) - len(track)), *[(0, 0)] * (track.ndim - 1)]
        return np.pad(track, widths, constant_values=unseen)

    def joined(name: str, unseen: float = np.nan) -> Array | None:
        tracks = [getattr(each, name) for each in found.values()]
        return None if any(track is None for track in tracks) else np.hstack([padded(t, unseen) for t in tracks])

    return replace(
        longest,
        names=tuple(prefix + name for prefix, each in found.items() for name in each.names),
        positions=np.hstack([padded(each.positions) for each in found.values()]),
        confidence=joined("confidence", 0.0),
        turns={prefix + name: padded(track) for prefix, each in found.items() for name, track in each.turns.items()},
        image=joined("image"),
        notes=tuple(note for note in next(iter(found.values())).notes if note.code != "subject"),
    )
