"""Open a video with PyAV, refuse what is damaged or too large, and give its frames with their own time stamps."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Final

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from ..core.errors import SourceError
from ..core.rotation import Array
from .frames import Frame

MOST_MINUTES: Final = 20
MOST_PIXELS: Final = 8192
"""On either side."""
LEAST_PIXELS: Final = 64
WORKING_SIDE: Final = 1920
"""Larger pictures are scaled down to this long side, since the networks see only 256 pixels of a person."""
THUMBNAIL_SIDE: Final = 480
HIGHEST_RATE: Final = 72.0
"""Of a faster video, only every second or third frame is tracked."""
FOCAL_TAG: Final = "camera.focal_length.35mm_equivalent"
_DEMUXERS: Final = "mov,matroska,avi,asf,mpeg,mpegts,gif,flv,ogg,mxf"
"""FFmpeg goes by a file's content, and its playlist formats would open other files and addresses."""
_LUMA_WEIGHTS: Final = {1: (0.2126, 0.0722), 9: (0.2627, 0.0593)}
"""Of red and blue, by FFmpeg's number for BT.709 and BT.2020. Any other colour space is taken as BT.601."""
_FULL_RANGE, _PQ = 2, 16
_DAMAGED: Final = "The video is cut short or damaged. Copy or export it again."


@dataclass(frozen=True)
class Footage:
    """A video that is whole and within the limits."""

    path: Path
    count: int
    """About how many frames `frames` gives."""
    stride: int
    rate: float
    """Of those frames, on average."""
    focal: float
    """The focal length over the picture's diagonal, or 0 if the file does not state it."""

    @classmethod
    def open(cls, path: Path) -> Footage:
        with _opened(path) as (container, stream):
            stated = _stated_seconds(container, stream)
            _check_limits(stream, stated)
            count, first, last = 0, np.inf, -np.inf
            for packet in (each for each in container.demux(stream) if each.size):
                count += 1
                if (stamp := packet.dts if packet.pts is None else packet.pts) is not None:
                    time = float(stamp * stream.time_base)
                    first, last = min(first, time), max(last, time + float((packet.duration or 0) * stream.time_base))
                    _check_limits(stream, last - first)
            seconds = max(last - first, 0.0)
            if not count or (seconds < 0.95 * stated - 0.25 and count != stream.frames):
                raise SourceError(_DAMAGED)
            stride = max(int(np.ceil(count / seconds / HIGHEST_RATE)), 1) if seconds else 1
            count, focal = -(-count // stride), _focal(container.metadata | stream.metadata)
            return cls(path, count, stride, count / seconds if seconds else 0.0, focal)

    def frames(self) -> Generator[Frame, None, None]:
        """Times start at 0."""
        with _opened(self.path) as (container, stream):
            stream.thread_type = "AUTO"
            converter = _Converter(float(stream.sample_aspect_ratio or 1))
            usual = self.stride / float(stream.guessed_rate or 30)
            index, start, time = 0, None, -usual
            for number, decoded in enumerate(container.decode(stream)):
                if number % self.stride == 0:
                    start = (decoded.time or 0.0) if start is None else start
                    stamp = (decoded.time or 0.0) - start
                    time = stamp if stamp > time else time + usual
                    yield converter.frame(decoded, index, time)
                    index += 1

    def check_decoded(self, frames: int) -> None:
        if not frames:
            raise SourceError(_DAMAGED)


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Any, Any]]:
    options = {"format_whitelist": _DEMUXERS, "protocol_whitelist": "file"}
    try:
        with av.open(f"file:{path}", container_options=options, metadata_errors="replace") as container:
            if (stream := container.streams.best("video")) is None:
                raise SourceError("The file has no picture. Choose a video.")
            if stream.codec_context is None:
                raise SourceError("The video's codec cannot be decoded. Export it as H.264.")
            yield container, stream
    except av.FFmpegError as error:
        raise SourceError(_DAMAGED) from error


def _stated_seconds(container: Any, stream: Any) -> float:
    """The picture's length by the file's header, or 0. The container's own may be that of a longer sound track."""
    if stream.duration:
        return float(stream.duration * stream.time_base)
    if len(clock := stream.metadata.get("DURATION", "").split(":")) == 3:  # Matroska's, which is the time of its end.
        return _number(clock[0]) * 3600 + _number(clock[1]) * 60 + _number(clock[2]) - _start(stream)
    return (container.duration or 0) / av.time_base - _start(stream) if len(container.streams) == 1 else 0.0


def _start(stream: Any) -> float:
    return float((stream.start_time or 0) * stream.time_base)


def _check_limits(stream: Any, seconds: float) -> None:
    size = stream.width, stream.height
    if seconds > 60 * MOST_MINUTES:
        raise SourceError(f"The video is over the limit of {MOST_MINUTES} minutes. Trim it, or split it.")
    if not min(size):
        raise SourceError(_DAMAGED)
    if max(size) > MOST_PIXELS or min(size) < LEAST_PIXELS:
        limits = f"the limits are {LEAST_PIXELS} and {MOST_PIXELS} a side"
        raise SourceError(f"The picture is {size[0]} by {size[1]} pixels, and {limits}. Export it at 1080p.")


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return 0.0


def _focal(metadata: dict[str, str]) -> float:
    """An equivalent focal length is in mm, for a frame of 36 by 24."""
    stated = (_number(value) for key, value in metadata.items() if key.endswith(FOCAL_TAG))
    return next((millimetres / float(np.hypot(36, 24)) for millimetres in stated if 8 <= millimetres <= 1000), 0.0)


class _Converter:
    """Gives every frame square pixels, eight bits, and the size and rotation of the first."""

    def __init__(self, pixel_aspect: float) -> None:
        self.pixel_aspect = pixel_aspect
        self.layout: tuple[int, int, int] | None = None
        self.full, self.small = VideoReformatter(), VideoReformatter()

    def frame(self, decoded: av.VideoFrame, index: int, time: float) -> Frame:
        if self.layout is None:
            square = decoded.width * self.pixel_aspect, decoded.height
            self.layout = *_fitted(square, WORKING_SIDE), round(decoded.rotation / 90) % 4
        width, height, turns = self.layout
        full = self.full.reformat(decoded, width, height, "yuv420p", interpolation="AREA", threads=1)
        small_size = _fitted((width, height), THUMBNAIL_SIDE)
        small = self.small.reformat(full, *small_size, "gray", interpolation="AREA", threads=1).to_ndarray()
        buffers: Any = full.planes
        planes = tuple(np.frombuffer(each, np.uint8).reshape(each.height, each.line_size) for each in buffers)
        size = (height, width) if turns % 2 else (width, height)
        to_rgb = _to_rgb(int(full.colorspace), full.color_range == _FULL_RANGE)
        curve = _pq_curve() if decoded.color_trc == _PQ else None
        return Frame(index, time, size, planes, turns, to_rgb, curve, np.rot90(small, turns))


def _fitted(size: tuple[float, float], longest: int) -> tuple[int, int]:
    scale = min(longest / max(size), 1)
    width, height = (2 * max(round(side * scale / 2), 16) for side in size)
    return width, height


@cache
def _to_rgb(colour_space: int, full_range: bool) -> Array:
    red, blue = _LUMA_WEIGHTS.get(colour_space, (0.299, 0.114))
    luma = np.array([red, 1 - red - blue, blue])
    to_yuv = np.stack([luma, ((0, 0, 1) - luma) / (2 - 2 * blue), ((1, 0, 0) - luma) / (2 - 2 * red)])
    matrix = np.linalg.inv(to_yuv) / (255 if full_range else (219, 224, 224))
    return np.column_stack([matrix, -matrix @ (0 if full_range else 16, 128, 128)]).astype(np.float32)


@cache
def _pq_curve() -> Array:
    """SMPTE ST 2084 to display gamma, with highlights rolled off. HLG was made to look right without such a curve."""
    signal = np.linspace(0, 1, 256) ** (1 / 78.84375)
    nits = 10_000 * ((signal - 0.8359375).clip(0) / (18.8515625 - 18.6875 * signal)) ** (1 / 0.1593017578125)
    return ((nits / (nits + 100)) ** (1 / 2.2)).astype(np.float32)
