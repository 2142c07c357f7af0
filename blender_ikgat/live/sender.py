"""Sends a take's frames over UDP, as a tracker would."""

from __future__ import annotations

import socket
import time
from typing import Any

import numpy as np

from ..core.errors import IKGATError, SourceError
from ..core.motion import Landmarks
from ..estimators.settings import Solving
from ..estimators.vr.tracking import ESSENTIAL
from . import followers, protocols

MESSAGES_A_BUNDLE = 16
"""Messages that fit in one Ethernet packet."""
VRCHAT_TRACKERS = 8


class Sender:
    """Use it in a `with` block, or close it. Points go out under the names of their roles."""

    def __init__(
        self, landmarks: Landmarks, protocol: str = "points", port: int = protocols.PORT, host: str = protocols.HOST
    ) -> None:
        if protocol not in protocols.PROTOCOLS:
            raise IKGATError(f"{protocol!r} is no valid protocol: choose from {', '.join(protocols.PROTOCOLS)}")
        in_vr = followers.choose(landmarks, Solving()) is followers.Trackers
        if protocol != "points" and not in_vr:
            raise SourceError(
                f"The {protocol} protocol carries VR trackers, and this take has none. Send it as points."
            )
        self._tracked = tuple(landmarks.turns) if in_vr else ()
        self._numbered = [role for role in self._tracked if role not in ESSENTIAL]
        if protocol == "vrchat" and len(self._numbered) > VRCHAT_TRACKERS:
            raise SourceError(f"VRChat has addresses for {VRCHAT_TRACKERS} trackers besides head and hands. Use vmc.")
        if not 0 < port < 1 << 16:
            raise IKGATError(f"There is no port {port}. Give one from 1 to 65535.")
        self._landmarks, self._protocol, self._address = landmarks, protocol, (host, port)
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)

    def __enter__(self) -> Sender:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._socket.close()

    def send(self, frame: int) -> None:
        """The points that are seen in `frame`, in bundles with the time at which they were sent."""
        from pythonosc.osc_bundle_builder import OscBundleBuilder
        from pythonosc.osc_message_builder import build_msg

        messages: list[tuple[str, list[Any]]] = []
        for role, position in zip(self._landmarks.roles, self._landmarks.positions[frame], strict=True):
            turn = self._landmarks.turns[role][frame] if role in self._tracked else None
            if np.isfinite(position).all() and (turn is None or np.isfinite(turn).all()):
                number = self._numbered.index(role) + 1 if role in self._numbered else 0
                messages += protocols.write(self._protocol, role, position, turn, number)
        now = time.time()
        for first in range(0, len(messages), MESSAGES_A_BUNDLE):
            bundle = OscBundleBuilder(now)  # type: ignore[arg-type]
            for address, arguments in messages[first : first + MESSAGES_A_BUNDLE]:
                bundle.add_content(build_msg(address, arguments))
            try:
                self._socket.sendto(bundle.build().dgram, self._address)
            except (OSError, UnicodeError) as error:
                raise IKGATError(f"Nothing can be sent to {self._address[0]}: {error}. Check the address.") from error

    def play(self, speed: float = 1.0) -> None:
        """Send the whole take in its own time. A frame whose time has passed is skipped, but never the last."""
        start, rate, last = time.perf_counter(), self._landmarks.fps * speed, len(self._landmarks) - 1
        frame = -1
        while frame < last:
            frame = min(max(frame + 1, int((time.perf_counter() - start) * rate)), last)
            self.send(frame)
            time.sleep(max(start + (frame + 1) / rate - time.perf_counter(), 0))
