"""Single frames of a video as JPEG files, for the report."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from .decoding import Footage
from .frames import Frame, Region


def at(path: Path, times: Sequence[float], side: int) -> list[bytes]:
    """The frames that have these rising `times`, upright, with a long side of `side` pixels."""
    found: list[bytes] = []
    with closing(Footage.open(path).frames()) as frames:
        for time in times:
            found += [_jpeg(frame, side)] if (frame := next((f for f in frames if f.time >= time - 1e-4), None)) else []
    return found


def _jpeg(frame: Frame, side: int) -> bytes:
    longest = max(frame.size)
    rgb = frame.crop(Region(longest * (0.5 + 0.5j), longest), longest)[:, : frame.size[1], : frame.size[0]]
    pixels = np.ascontiguousarray((255 * rgb).round().astype(np.uint8).transpose(1, 2, 0))
    encoder = av.CodecContext.create("mjpeg", "w")
    encoder.width, encoder.height = (round(each * side / longest) for each in frame.size)
    encoder.pix_fmt, encoder.time_base, encoder.qmin, encoder.qmax = "yuvj420p", Fraction(1), 4, 4
    picture = av.VideoFrame.from_ndarray(pixels, "rgb24")
    picture = picture.reformat(encoder.width, encoder.height, encoder.pix_fmt, interpolation="AREA")
    return b"".join(bytes(packet) for each in (picture, None) for packet in encoder.encode(each))
