"""One short walk, and ways to write it."""

import numpy as np

from tools import synthetic

FPS = 25
WALK = synthetic.points_of(synthetic.walk(0.8, FPS), FPS)
NAMES = WALK.names
XYZ = (WALK.positions + np.array([0.31, 0.72, 0.0])).round(4)
FRAMES = len(XYZ)
TIMES = np.arange(FRAMES) / FPS
FLAT = XYZ.reshape(len(XYZ), -1)


def headings(pattern="{name}_{axis}", names=NAMES):
    return [
        pattern.format(name=name, axis=axis, AXIS=axis.upper(), n=n, N=n + 1)
        for n, name in enumerate(names)
        for axis in "xyz"
    ]


def spread(names=NAMES):
    """Each name over its three columns."""
    return [cell for name in names for cell in (name, "", "")]


def text(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def timed(values=FLAT):
    return [[time, *row] for time, row in zip(TIMES.tolist(), values.tolist(), strict=True)]


def numbered(values=FLAT, first=1):
    return [[frame, *row] for frame, row in enumerate(timed(values), first)]


def plain_rows():
    return [["time", *headings()], *timed()]


def trc_rows(rate=FPS, frames=FRAMES, start=0.0):
    return [
        ["PathFileType", 4, "(X/Y/Z)", "walk.trc"],
        ["DataRate", "CameraRate", "NumFrames", "NumMarkers", "Units", "OrigDataRate", "OrigDataStartFrame"],
        [rate, rate, frames, len(NAMES), "m", rate, 1],
        ["Frame#", "Time", *spread()],
        ["", "", *headings("{AXIS}{N}")],
        [],
        *([frame, round(time + start, 6), *row] for frame, time, *row in numbered()),
    ]


def assert_walk(points, names=NAMES, fps=FPS, positions=XYZ):
    """`names` is None for a file that only numbers its points."""
    assert points.names == (tuple(map(str, range(len(NAMES)))) if names is None else tuple(names))
    np.testing.assert_allclose(points.positions, positions, rtol=1e-6, atol=2e-6)
    np.testing.assert_allclose(points.times, np.arange(len(positions)) / fps, atol=1e-6)
