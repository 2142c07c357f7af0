"""Generated takes as files, to be imported as a user's are."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from blender_ikgat.core.motion import Points


def write_csv(points: Points, path: Path) -> Path:
    columns = [points.times[:, None], points.positions.reshape(len(points.times), -1)]
    header = ["time", *(f"{name}_{axis}" for name in points.names for axis in "xyz")]
    np.savetxt(path, np.hstack(columns), "%.6f", ",", header=",".join(header), comments="")
    return path
