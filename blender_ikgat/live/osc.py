"""OSC over UDP: an open port, and the messages in a datagram."""

from __future__ import annotations

import errno
import re
import socket
import struct
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

from ..core.errors import IKGATError

BUNDLE, IMMEDIATELY = b"#bundle\0", 1
BUFFER_BYTES = 1 << 23
"""Size of the receive buffer to ask for, which holds the packets that come while the window is busy."""
_ENDS_IN_FLOATS = re.compile(rb"[^\0]+\0+,s?(f+)\0")


def is_osc(datagram: bytes) -> bool:
    return datagram.startswith((b"/", BUNDLE))


def messages(datagram: bytes) -> Iterator[tuple[int, bytes]]:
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


def parse(message: bytes) -> tuple[str, list[Any]]:
    """The address and the arguments. Raises ValueError if the message is malformed.

    From frame to frame only a message's floats change, so what comes before them is decoded once.
    """
    floats = len(found[1]) if (found := _ENDS_IN_FLOATS.match(message)) else 0
    start = len(message) - 4 * floats
    address, before = _decoded(message[: max(start, 0)], floats)
    return address, [*before, *struct.unpack_from(f">{floats}f", message, start)]


@lru_cache(maxsize=4096)
def _decoded(start: bytes, floats: int) -> tuple[str, list[Any]]:
    from pythonosc.osc_message import OscMessage, ParseError
    from pythonosc.osc_message_builder import build_msg

    try:
        parsed = OscMessage(start + bytes(4 * floats))
    except ParseError as error:
        raise ValueError("a malformed message") from error
    if floats and build_msg(parsed.address, parsed.params).size != parsed.size:
        raise ValueError("a message of the wrong length")
    return parsed.address, parsed.params[: len(parsed.params) - floats]


def bound(host: str, port: int) -> socket.socket:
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
    size = BUFFER_BYTES
    while size > udp.getsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF):
        with suppress(OSError):  # Linux clamps a size that is over its limit, and macOS refuses it.
            udp.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, size)
            break
        size = size * 3 // 4
    return udp
