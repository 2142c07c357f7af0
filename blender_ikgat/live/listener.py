"""Receives points over UDP without a thread: whoever wants them polls, and a poll takes a bounded time."""

from __future__ import annotations

import time
from itertools import islice

from ..core.motion import Points
from . import osc, protocols
from .stream import Key, Stream
from .tape import Tape

BUDGET_SECONDS = 0.004
"""Time limit of one poll. It reads the newest packets first and drops the rest, so that no lag builds up."""
MOST_DATAGRAMS, MOST_TAPED_DATAGRAMS = 4096, 65536
"""Datagrams read in one poll. A recording takes all that the buffer has gathered while the window stalled."""
LARGEST_DATAGRAM = 65535
MOST_MESSAGES = 2048
"""Read from one bundle."""


class Listener:
    """An open port. Use it in a `with` block, or close it."""

    def __init__(self, port: int = protocols.PORT, host: str = protocols.HOST) -> None:
        self.tape: Tape | None = None
        """If there is one, it gets all that arrives, including what a poll has no time for."""
        self.stream = Stream()
        self._socket = osc.bound(host, port)
        self.host, self.port = self._socket.getsockname()

    @property
    def dropped(self) -> int:
        """How many packets and messages were malformed, late, or more than there was time for."""
        return self.stream.dropped

    def __enter__(self) -> Listener:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._socket.close()

    def poll(self, now: float | None = None) -> Points | None:
        """The newest of every point as one frame at the time `now`, or None if nothing has come since the last poll."""
        now = time.perf_counter() if now is None else now
        stream, datagrams, fresh = self.stream, self._drained(), set[Key]()
        stream.forget(now)
        if self.tape:
            self.tape.add(now, datagrams)
        deadline = time.perf_counter() + BUDGET_SECONDS
        while datagrams and time.perf_counter() < deadline:
            if not osc.is_osc(datagram := datagrams.pop()):
                stream.foreign = now
            try:
                messages = list(islice(osc.messages(datagram), MOST_MESSAGES))
            except ValueError:
                stream.dropped += 1
                continue
            while messages and time.perf_counter() < deadline:
                tag, message = messages.pop()
                if found := stream.read(message):
                    stream.take(*found, tag, now, fresh)
        stream.dropped += len(datagrams)
        return stream.frame(now) if fresh else None

    def _drained(self) -> list[bytes]:
        datagrams = []
        for _ in range(MOST_TAPED_DATAGRAMS if self.tape else MOST_DATAGRAMS):
            try:
                datagrams.append(self._socket.recv(LARGEST_DATAGRAM))
            except OSError:  # There is no more.
                break
        return datagrams
