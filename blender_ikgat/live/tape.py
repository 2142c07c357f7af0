"""Every datagram of a recording, kept as it came and decoded only at the end."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from ..core.motion import Points
from . import avatar, osc
from .source import joined
from .stream import Key, Stream

LONGEST_WAIT_SECONDS = 2.0
"""Between two polls. Frames that came in a longer wait are taken to have come at its end."""


class Tape:
    def __init__(self) -> None:
        self._polls: list[tuple[float, list[bytes]]] = []

    def add(self, now: float, datagrams: list[bytes]) -> None:
        """What one poll found, even if that was nothing."""
        self._polls.append((now, list(datagrams)))

    def points(self) -> Points | None:
        """Every frame. Those of one poll are spread evenly over the time since the poll before."""
        stream, frames, poses, counts = Stream(), [], [], np.zeros(len(self._polls), int)
        bone_polls, point_polls = [], []
        for poll in self._frame_ends(stream):
            if stream.follows_bones:
                poses.append(dict(stream.bones))
                bone_polls.append(poll)
            elif (found := stream.frame(self._polls[poll][0])) is not None:
                frames.append(found)
                point_polls.append(poll)
        polls = max(bone_polls, point_polls, key=len)
        if not polls:
            return None
        np.add.at(counts, polls, 1)
        ends = np.array([now for now, _ in self._polls])
        waits = np.diff(ends, prepend=ends[0] - 1 / 60).clip(1e-4, LONGEST_WAIT_SECONDS)
        still_to_come = np.cumsum(counts)[polls] - 1 - np.arange(len(polls))
        times = np.maximum.accumulate(ends[polls] - waits[polls] * still_to_come / counts[polls])
        times += 1e-7 * np.arange(len(times))
        if polls is point_polls:
            return joined(frames, times)
        last = poses[-1]
        return avatar.skeleton(times, list(last), np.array([list((last | pose).values()) for pose in poses]))

    def _frame_ends(self, stream: Stream) -> Iterator[int]:
        """Feeds `stream`, and gives the poll's number whenever a frame is whole: when a point comes again."""
        fresh, latest = set[Key](), 0
        for poll, (now, datagrams) in enumerate(self._polls):
            for datagram in datagrams:
                with suppress(ValueError):
                    for tag, message in osc.messages(datagram):
                        if not (found := stream.read(message)):
                            continue
                        if found[0] in fresh:
                            yield latest
                            fresh.clear()
                        stream.take(*found, tag, now, fresh)
                        latest = poll
        if fresh:
            yield latest
