"""Frames of the video, with what the tracker saw drawn on them."""

from __future__ import annotations

from base64 import b64encode
from pathlib import Path
from typing import Final

import numpy as np

from ..core.motion import Points
from ..core.roles import FINGERS, SIDES
from ..core.rotation import Array
from ..landmarks import match, subjects
from . import plots

GAP, CAPTION = 6, 22
_CHAINS: Final = (
    ("shoulder", "elbow", "wrist"),
    ("shoulder", "hip", "knee", "ankle", "heel", "big_toe", "ankle"),
    *(("wrist", *(f"{finger}{joint}" for joint in (1, 2, 3, 4))) for finger in FINGERS),
)
_ACROSS: Final = (("left_shoulder", "right_shoulder"), ("left_hip", "right_hip"), ("left_ear", "nose", "right_ear"))


def frames(points: Points, subject: str, start: float, end: float) -> str:
    """Two rows of frames between those seconds, spread over the time in which `subject` is seen."""
    from ..video import stills

    assert points.camera and points.image is not None
    (width, height), roles = points.camera.size, {each: match(points.names, each) for each in subjects(points.names)}
    seen = np.isfinite(points.image[:, points.names.index(match(points.names, subject)["nose"]), 0])
    rows = np.flatnonzero(seen & (points.times >= start - 1e-3) & (points.times <= end + 1e-3))
    if not len(rows):
        return ""
    columns = 3 if width >= height else 5
    rows = np.unique(rows[np.linspace(0, len(rows) - 1, 2 * columns).round().astype(int)])
    size = np.array([1, height / width]) * (plots.WIDTH - GAP * (columns - 1)) / columns
    pictures = stills.at(Path(points.camera.footage), points.times[rows].tolist(), round(2 * size.max()))
    parts = []
    for number, (row, jpeg) in enumerate(zip(rows, pictures, strict=False)):
        x, y = (size + np.array([GAP, CAPTION])) * (number % columns, number // columns)
        places = dict(zip(points.names, points.image[row, :, :2] * size, strict=True))
        box = f'width="{size[0]:.1f}" height="{size[1]:.1f}"'
        parts.append(f'<svg x="{x:.1f}" y="{y:.1f}" {box} class="frame">')
        parts.append(f'<image {box} href="data:image/jpeg;base64,{b64encode(jpeg).decode()}"/>')
        for name, own in roles.items():
            parts += _figure({role: places[point] for role, point in own.items()}, name * (len(roles) > 1))
        parts += ["</svg>", plots.text(x + size[0] / 2, y + size[1] + 15, f"{points.times[row]:.2f} s")]
    return plots.svg((size[1] + CAPTION) * -(-len(rows) // columns), parts)


def _figure(places: dict[str, Array], label: str) -> list[str]:
    shown = {role: place for role, place in places.items() if np.isfinite(place).all()}
    chains = {side: [[f"{side}_{part}" for part in chain] for chain in _CHAINS] for side in SIDES}
    parts = [
        plots.path(
            [np.array([shown[role] for role in chain]) for chain in some if shown.keys() >= set(chain)], style, 1.5
        )
        for style, some in (*chains.items(), ("middle", _ACROSS))
    ]
    return parts + ([plots.text(shown["nose"][0], shown["nose"][1] - 12, label)] if label and "nose" in shown else [])
