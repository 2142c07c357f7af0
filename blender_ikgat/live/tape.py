"""Every datagram of a recording, kept as it came and decoded only at the end."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import Final

import numpy as np

from ..core.motion import Points
from ..core.rotation import Array
from . import avatar, osc, protocols
from .source import joined
from .stream import STALE_SECONDS, Key, Stream

CLOCK_TOLERANCE_SECONDS: Final = (0.05, 0.5)
"""The sender's clock is used if it agrees so well with the times of arrival: for nine frames in ten, and for all."""
USUAL_PERIOD: Final = 1 / 60
"""Seconds between frames, for a recording too short to measure them."""


class Tape:
    def __init__(self, prefers_devices: bool = False) -> None:
        self._prefers_devices = prefers_devices
        self._times: list[float] = []
        self._polls: list[list[bytes]] = []

    def add(self, now: float, datagrams: list[bytes]) -> None:
        """What one poll found, even if that was nothing."""
        self._times.append(now)
        self._polls.append(list(datagrams))

    def points(self) -> Points | None:
        """Every frame, timed by the sender's clock if it has a usable one, and otherwise by its arrival."""
        stream, frames, poses = Stream(self._prefers_devices), [], []
        bone_stamps, point_stamps = [], []
        for poll, sent in self._frame_ends(stream):
            if stream.follows_bones:
                if not stream.hidden:
                    poses.append(dict(stream.bones))
                    bone_stamps.append((poll, sent))
            elif (found := stream.points(self._times[poll])) is not None:
                frames.append(found)
                point_stamps.append((poll, sent))
        stamps = max(bone_stamps, point_stamps, key=len)
        if not stamps:
            return None
        polls, clock = map(np.array, zip(*stamps, strict=True))
        times = _times(np.array(self._times), polls, clock)
        times = np.maximum.accumulate(times) + 1e-7 * np.arange(len(times))
        if stamps is point_stamps:
            return joined(frames, times)
        return avatar.Avatar(poses[-1] | poses[0]).points(times, poses)

    def _frame_ends(self, stream: Stream) -> Iterator[tuple[int, float]]:
        """Feeds `stream`. A frame is whole when a point comes again; then this gives its poll and the sender's time."""
        fresh, clock, stamp = set[Key](), np.nan, (0, np.nan)
        for poll, (now, datagrams) in enumerate(zip(self._times, self._polls, strict=True)):
            for datagram in datagrams:
                with suppress(ValueError):
                    for tag, message in osc.messages(datagram):
                        clock = protocols.sender_time(tag, message, clock)
                        if not (found := stream.read(message)):
                            continue
                        if found[0] in fresh:
                            yield stamp
                            fresh.clear()
                        stream.take(*found, tag, now, fresh)
                        stamp = poll, clock
        if fresh:
            yield stamp


def _times(poll_times: Array, polls: Array, clock: Array) -> Array:
    """(T,) the time of each frame, from the number of the poll that found it and the sender's `clock`, if any."""
    if len(clock) > 2 and np.isnan(clock[0]):  # VirtualMotionCapture sends its time after the frame.
        clock[0] = 2 * clock[1] - clock[2]
    times = clock + np.min(poll_times[polls] - clock)
    too_early = np.maximum(np.append(-np.inf, poll_times)[polls] - times, 0)
    advances = (np.diff(times) > 0).sum() > 0.9 * len(times) - 1
    if advances and (np.percentile(too_early, (90, 100)) < CLOCK_TOLERANCE_SECONDS).all():
        return times
    return _arrival_times(poll_times, polls)


def _arrival_times(poll_times: Array, polls: Array) -> Array:
    """The frames of one poll are spread evenly over the wait since the poll before.

    Too few frames for a long wait keep the stream's usual period. They come at the start of the wait if the sender was
    running, since a full buffer drops the newest packets, and otherwise at its end.
    """
    heard, firsts, counts = np.unique(polls, return_index=True, return_counts=True)
    ends, starts = poll_times[heard], np.append(-np.inf, poll_times)[heard]
    period = np.median(np.diff(ends) / counts[1:]) if len(heard) > 1 else USUAL_PERIOD
    sparse = ends - starts > 1.1 * counts * period + STALE_SECONDS
    steps = np.where(sparse, period, (ends - starts) / counts)
    running = np.append(False, starts[1:] - ends[:-1] < STALE_SECONDS)
    lasts = np.where(sparse & running, starts + counts * period, ends)
    still_to_come = np.repeat(firsts + counts - 1, counts) - np.arange(len(polls))
    return np.repeat(lasts, counts) - np.repeat(steps, counts) * still_to_come
