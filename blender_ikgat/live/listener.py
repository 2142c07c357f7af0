"""Receives points over UDP without a thread: whoever wants them polls, and a poll takes a bounded time."""

from __future__ import annotations

import errno
import socket
import struct
import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..errors import IKGATError
from ..motion import Points
from ..rotation import Array
from . import protocols
from .solver import frame

BUDGET_SECONDS = 0.004
"""Of one poll. What it has no time for is older than what it has read, and is dropped, so that no lag builds up."""
MOST_DATAGRAMS, MOST_POINTS = 1024, 640
LARGEST_DATAGRAM, LARGEST_MESSAGE = 65535, 512
STALE_SECONDS, FORGET_SECONDS = 0.25, 10.0
"""A point is lost when others have gone on for so long without it, and is no longer listed after the second."""
BUNDLE, IMMEDIATELY = b"#bundle\0", 1


@dataclass
class _Point:
    position: Array | None = None
    turn: Array | None = None
    heard: float = -np.inf
    tag: int = IMMEDIATELY
    raw: bool = False


class Listener:
    """An open port. Use it in a `with` block, or close it."""

    def __init__(self, port: int = protocols.PORT, host: str = protocols.HOST) -> None:
        from pythonosc import osc_message

        self.dropped = 0
        """How many packets and messages were malformed, late, or more than there was time for."""
        self._osc = osc_message
        self._points: dict[str, _Point] = {}
        self._socket = _bound(host, port)
        self.host, self.port = self._socket.getsockname()

    def __enter__(self) -> Listener:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._socket.close()

    def poll(self, now: float | None = None) -> Points | None:
        """The newest of every point as one frame at the time `now`, or None if nothing has come since the last poll."""
        now = time.perf_counter() if now is None else now
        self._points = {name: point for name, point in self._points.items() if now - point.heard < FORGET_SECONDS}
        datagrams, fresh = self._drained(), set[tuple[str, str]]()
        deadline = time.perf_counter() + BUDGET_SECONDS
        while datagrams and time.perf_counter() < deadline:
            try:
                for tag, message in _messages(datagrams.pop()):
                    self._take(message, tag, now, fresh)
                    if time.perf_counter() > deadline:
                        break
            except ValueError:
                self.dropped += 1
        self.dropped += len(datagrams)
        if not fresh:
            return None
        positions = {
            name: point.position if now - point.heard < STALE_SECONDS else np.full(3, np.nan)
            for name, point in self._points.items()
            if point.position is not None
        }
        turns = {name: turn for name in positions if (turn := self._points[name].turn) is not None}
        return frame(now, positions, turns) if positions else None

    def _drained(self) -> list[bytes]:
        datagrams = []
        for _ in range(MOST_DATAGRAMS):
            try:
                datagrams.append(self._socket.recv(LARGEST_DATAGRAM))
            except OSError:  # There is no more.
                break
        return datagrams

    def _take(self, message: bytes, tag: int, now: float, fresh: set[tuple[str, str]]) -> None:
        """Messages come newest first, so one that this poll has had already is passed over unless its tag is later."""
        if len(message) > LARGEST_MESSAGE or not protocols.ADDRESS.match(message):
            return
        try:
            parsed = self._osc.OscMessage(message)
            update = protocols.read(parsed.address, parsed.params)
        except (self._osc.ParseError, ValueError):
            self.dropped += 1
            return
        if update.name not in self._points and len(self._points) >= MOST_POINTS:
            self.dropped += 1
            return
        point, key = self._points.setdefault(update.name, _Point()), (update.name, parsed.address)
        if now - point.heard < STALE_SECONDS:  # After a silence, the sender may have started again on another clock.
            if (point.raw and not update.raw) or (key in fresh and tag <= point.tag):
                return
            if IMMEDIATELY < tag < point.tag:
                self.dropped += 1
                return
        fresh.add(key)
        point.heard, point.tag, point.raw = now, tag, update.raw
        point.position = point.position if update.position is None else update.position
        point.turn = point.turn if update.turn is None else update.turn


def _messages(datagram: bytes) -> Iterator[tuple[int, bytes]]:
    """Each message with its bundle's time tag. python-osc's own walk never ends if an element's size is negative."""
    if datagram.startswith(b"/"):
        yield IMMEDIATELY, datagram
        return
    if not datagram.startswith(BUNDLE) or len(datagram) < 16:
        raise ValueError("no OSC")
    at, (tag,) = 16, struct.unpack_from(">Q", datagram, 8)
    while at < len(datagram):
        size, at = int.from_bytes(datagram[at : at + 4]), at + 4
        if not 0 < size <= len(datagram) - at:
            raise ValueError("a bundle that is cut short")
        nested = datagram.startswith(BUNDLE, at)  # Its elements follow its header, just as if they were ours.
        yield tag, b"" if nested else datagram[at : at + size]
        at += 16 if nested else size


def _bound(host: str, port: int) -> socket.socket:
    udp = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    try:
        socket.inet_pton(socket.AF_INET, host)  # A name would have to be looked up, which can take seconds.
        udp.bind((host, port))
    except (OSError, OverflowError, ValueError) as error:
        udp.close()
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise IKGATError(f"Port {port} is in use. Close the program that has it, or choose another.") from error
        raise IKGATError(
            f"{host}:{port} cannot be listened on. Give a port from 1024 to 65535 and an IPv4 address of this computer."
        ) from error
    udp.setblocking(False)
    return udp
