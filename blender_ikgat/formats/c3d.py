"""C3D. The `c3d` library reads the header and the parameters; the frames are then decoded in bulk."""

from __future__ import annotations

import re
import warnings
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

import c3d
import numpy as np

from ..core.errors import SourceError
from ..core.motion import Points
from ..core.rotation import Array
from . import clock, size_limits, validation

BLOCK = 512
CHUNK_BYTES = 2**24
WORD = 2**16
"""The header counts frames in 16 bits."""
FEWEST_POINTS = 6
"""With fewer points, a file's segments are read if it has any."""
SEGMENT_VALUES = 17
"""A segment's matrix and its reliability."""

_NOT_POSITIONS = ("ANGLES", "FORCES", "MOMENTS", "POWERS", "SCALARS", "REACTIONS")
_NAMED_AS_NO_POSITION = re.compile(r"(angles?|forces?|moments?|powers?|grf)(_\w+)?$", re.IGNORECASE)


class _Reader(c3d.Reader):
    def __init__(self, file: BinaryIO) -> None:
        try:
            super().__init__(file)
        except Exception:
            # Some writers end the parameters with a repeat or with rubbish, after all that matters here.
            if not hasattr(self, "_groups") or self.get("POINT:LABELS") is None:
                raise

    def _check_metadata(self) -> None:
        """Old files disagree with themselves on the analog rate. The header alone fixes a frame's layout."""

    def strings(self, name: str) -> list[str]:
        """A list of text, which goes on in NAME2, NAME3 and so on past 255 entries."""
        found: list[str] = []
        parameter, part = self.get(name), 1
        while parameter is not None and parameter.bytes:
            width = parameter.dimensions[0] if parameter.dimensions else len(parameter.bytes)
            entries = (parameter.bytes[at : at + width] for at in range(0, len(parameter.bytes), width))
            found += [self._dtypes.decode_string(entry).strip(" \0") for entry in entries]
            part += 1
            parameter = self.get(f"{name}{part}")
        return found

    def count(self, name: str) -> int | None:
        """A count of frames, stored as one word, two words or a float."""
        parameter = self.get(name)
        if parameter is None or not parameter.bytes:
            return None
        if parameter.bytes_per_element == 4:
            return int(parameter.float_value)
        words = np.frombuffer(parameter.bytes[:4], self._dtypes.uint16).tolist()
        return sum(word * WORD**place for place, word in enumerate(words))


@dataclass(frozen=True)
class _Header:
    processor: str
    names: list[str]
    kept: list[int]
    """Which of the points are positions."""
    first: int
    frames: int
    rate: float
    scale: float
    """Negative where the values are floats, which are not scaled."""
    unit: float | None
    start: int
    words: int
    """The values in one frame: four a point, then the analog samples."""
    record: int = 4
    """The values of one point. The last is negative where it was not seen."""
    first_axis: int = 0
    """Where its position starts among them."""

    @property
    def frame_bytes(self) -> int:
        return self.words * (4 if self.scale < 0 else 2)


def points(path: Path) -> Points:
    with path.open("rb") as file:
        header = _header(file)
        if not header.kept:
            raise SourceError("It holds no marker or joint positions. Export the trajectories too.")
        if not np.isfinite([header.scale, header.rate]).all():
            raise SourceError("Its C3D header is damaged: the scale or the rate is no number. Export it again.")
        frames = _length(header, path.stat().st_size)
        size_limits.check(frames, len(header.kept))
        positions = np.empty((frames, len(header.kept), 3), np.float32)
        file.seek(header.start)
        chunk = CHUNK_BYTES // header.frame_bytes
        for first in range(0, frames, chunk):
            part = positions[first : first + chunk]
            part[:] = _decode(file.read(len(part) * header.frame_bytes), header)
    timeline = clock.timeline(frames, rate=header.rate)
    names = [header.names[point] for point in header.kept]
    times = timeline.times + max(header.first - 1, 0) * (timeline.times[1] if frames > 1 else 0)
    return validation.points(names, positions, times, unit=header.unit, notes=timeline.notes, kind="points")


def _header(file: BinaryIO) -> _Header:
    start = file.read(2)
    if len(start) < 2 or start[1] != 0x50 or not start[0]:
        raise SourceError("This is not a C3D file. Give it the suffix of its real format, or export it again.")
    try:
        with warnings.catch_warnings(action="ignore"):
            reader = _Reader(file)
        header, names = reader.header, _names(reader)
        excluded = {name for kind in _NOT_POSITIONS for name in reader.strings(f"POINT:{kind}")}
        labels = reader.strings("POINT:LABELS") + [""] * len(names)
        first = reader.count("TRIAL:ACTUAL_START_FIELD") or header.first_frame
        longer = [(reader.count("TRIAL:ACTUAL_END_FIELD") or 0) - first + 1]
        longer += [reader.count(name) or 0 for name in ("POINT:LONG_FRAMES", "POINT:FRAMES")]
        frames = header.last_frame - header.first_frame + 1
        # Editors that trim a take leave TRIAL as it was, so it counts only where the header has overflowed.
        overflowed = [count for count in longer if header.last_frame == WORD - 1 or (count - frames) % WORD == 0]
        found = _Header(
            processor=reader.proc_type,
            names=names,
            kept=[
                n
                for n, name in enumerate(names)
                if labels[n] not in excluded and not _NAMED_AS_NO_POSITION.search(name)
            ],
            first=first,
            frames=max([frames, *overflowed]),
            rate=round(float(header.frame_rate or reader.point_rate), 4),
            scale=float(header.scale_factor or reader.point_scale),
            unit=validation.METRES.get("".join(reader.strings("POINT:UNITS")[:1]).lower()),
            start=max(header.data_block - 1, 1) * BLOCK,
            words=4 * header.point_count + header.analog_count,
        )
        return (
            _of_segments(reader, found) if len(found.kept) < FEWEST_POINTS and reader.count("ROTATION:USED") else found
        )
    except Exception as error:  # The library has no error of its own, and fails in many ways on a damaged file.
        raise SourceError("Its C3D header is damaged or cut short. Export it again.") from error


def _of_segments(reader: _Reader, header: _Header) -> _Header:
    """Theia3D stores a 4 by 4 pose for each segment, by columns. Their origins are the joints."""
    labels = reader.strings("ROTATION:LABELS")[: reader.count("ROTATION:USED")]
    names = [re.sub(r"(?i)_4X4$", "", label) for label in labels]
    names = [name if "neck" in names else re.sub("torso$", "neck", name) for name in names]  # It starts at its top.
    words = SEGMENT_VALUES * len(names) * (reader.count("ROTATION:RATIO") or 1)
    start = ((reader.count("ROTATION:DATA_START") or 1) - 1) * BLOCK
    layout = {"scale": -1.0, "start": start, "words": words, "record": SEGMENT_VALUES, "first_axis": 12}
    return replace(header, names=names, kept=list(range(len(names))), **layout)  # type: ignore[arg-type]


def _names(reader: _Reader) -> list[str]:
    """A name for every point, with its subject before a colon whichever way the file marks subjects."""
    labels = reader.strings("POINT:LABELS")
    prefixes = sorted(filter(None, reader.strings("SUBJECTS:LABEL_PREFIXES")), key=len, reverse=True)

    def name(point: int) -> str:
        label = labels[point] if point < len(labels) else ""
        prefix = next((prefix for prefix in prefixes if label.startswith(prefix)), "")
        return f"{prefix.rstrip(':_')}:{label[len(prefix) :]}" if prefix and ":" not in label else label or str(point)

    return [name(point) for point in range(reader.header.point_count)]


def _length(header: _Header, size: int) -> int:
    """The number of frames, which for a long take some writers leave to the file's size."""
    held = max(size - header.start, 0) // header.frame_bytes
    if header.first + header.frames == WORD and held > header.frames + BLOCK // header.frame_bytes:
        return held
    frames = header.frames + max(held - header.frames, 0) // WORD * WORD
    validation.check_length(min(held, max(frames, 0)), frames)
    return min(held, frames)


def _decode(data: bytes, header: _Header) -> Array:
    """(T, N, 3) from whole frames."""
    order = ">" if header.processor == "MIPS" else "<"
    if header.scale >= 0:
        words = np.frombuffer(data, f"{order}i2")
    else:
        words = c3d.c3d.DEC_to_IEEE_BYTES(data) if header.processor == "DEC" else np.frombuffer(data, f"{order}f4")
    records = words.reshape(-1, header.words)[:, : header.record * len(header.names)]
    records = records.reshape(len(records), -1, header.record)[:, header.kept].astype(np.float32)
    positions = records[..., header.first_axis :][..., :3] * (header.scale if header.scale > 0 else 1)
    return np.where(records[..., -1:] < 0, np.nan, positions)
