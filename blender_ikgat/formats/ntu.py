"""NTU RGB+D's .skeleton files: in each frame, a line about each body and then a line for each of its Kinect joints."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from ..core.errors import SourceError
from ..core.motion import Points
from . import clock, size_limits, source, validation

JOINTS = 25
RATE = 30.0


def points(path: Path) -> Points:
    rows = (line.split() for line in source.lines(path) if line.strip())
    bodies: dict[str, dict[int, list[list[float]]]] = {}
    try:
        size_limits.check(frames := int(next(rows)[0]), JOINTS)
        for frame in range(frames):
            for _ in range(int(next(rows)[0])):
                who, joints = next(rows)[0], [next(rows) for _ in range(int(next(rows)[0]))]
                bodies.setdefault(who, {})[frame] = [[float(cell) for cell in (*row[:3], row[-1])] for row in joints]
        size_limits.check(frames, len(bodies) * JOINTS)
        values = np.full((frames, len(bodies), JOINTS, 4), np.nan, np.float32)
        for number, own in enumerate(bodies.values()):
            values[list(own), number] = list(own.values())
    except (StopIteration, ValueError) as error:
        raise SourceError("It is cut short, or is no skeleton file of NTU RGB+D. Download it again.") from error
    names = [f"{body + 1}:" * (len(bodies) > 1) + str(joint) for body in range(len(bodies)) for joint in range(JOINTS)]
    values, times = values.reshape(frames, len(names), 4), clock.timeline(frames, rate=RATE).times
    return validation.points(names, values[..., :3], times, values[..., 3], unit=1.0, up="+y", kind="points")
