"""Delimited text, TRC included: `sheet` finds the numbers, `header` or `headerless` what they are, `rows` the take."""

from __future__ import annotations

from pathlib import Path

from ...core.errors import SourceError
from ...core.motion import Points
from .. import source, validation
from . import header, headerless, rows, sheet


def points(path: Path) -> Points:
    blocks = sheet.blocks(source.lines(path))
    if not blocks:
        raise SourceError("It holds no rows of numbers. Export the take as C3D, TRC, CSV, JSON, NPY or BVH.")
    # Vicon Nexus puts devices, model outputs and joints in the same file.
    blocks = [block for block in blocks if header.is_trajectories(block)] or blocks
    block, layout = max(
        ((block, header.layout(block)) for block in blocks),
        key=lambda pair: (bool(pair[1].points), pair[0].values.size),
    )
    if not layout.points:
        layout = headerless.layout(block, layout)
    validation.check_length(len(block.values), layout.frames)
    return rows.points(block, layout)
