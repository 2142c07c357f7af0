"""Everything here goes to a port that the test has opened itself, on loopback."""

import errno
import socket
import struct
import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from blender_ikgat import cli, live
from blender_ikgat.core import rotation
from blender_ikgat.core.errors import IKGATError
from blender_ikgat.core.skeleton import FORWARD, LEFT, UP
from blender_ikgat.estimators.vr.tracking import worn_by
from blender_ikgat.landmarks import to_landmarks
from blender_ikgat.landmarks.settings import Reading
from blender_ikgat.live import listener as listening
from blender_ikgat.live import osc, stream
from tests.estimators.vr import takes
from tools import synthetic

from .osc import bundle, message, point, send

TAKE = worn_by(synthetic.walk(0.3, heading=1), takes.SIX)


def places(points):
    return dict(zip(points.names, points.positions[0].tolist(), strict=True))


def test_it_listens_on_loopback_with_no_thread_and_frees_its_port():
    threads = threading.active_count()
    with live.Listener(0) as first:
        assert first.host == "127.0.0.1" and first.poll() is None and threading.active_count() == threads
        with pytest.raises(IKGATError, match=f"Port {first.port} is in use"):
            live.Listener(first.port)
    live.Listener(first.port).close()
    with pytest.raises(IKGATError, match="IPv4 address"):
        live.Listener(0, "not an address")


def test_unity_poses_arrive_in_blenders_axes(listener):
    """In Unity x is the user's right and z is ahead, a positive yaw turns right, and a positive pitch looks down."""
    half = 0.5**0.5
    send(
        listener,
        message("/VMC/Ext/Hmd/Pos", "LHR-1", 1.0, 1.5, 2.0, 0.0, half, 0.0, half, "further", 7),
        message("/tracking/trackers/3/position", 1.0, 1.5, 2.0),
        message("/tracking/trackers/3/rotation", 30.0, 90.0, 0.0),
        message("/tracking/vrsystem/leftwrist/pose", 1.0, 1.5, 2.0, 0.0, 90.0, 90.0),
    )
    points = listener.poll()
    assert set(points.names) == {"head", "tracker3", "left_wrist"}
    assert np.allclose(points.positions, -LEFT + 1.5 * UP + 2 * FORWARD)
    assert np.allclose(points.turns["head"] @ FORWARD, -LEFT, atol=1e-6)
    assert np.allclose(points.turns["tracker3"] @ FORWARD, -LEFT * 0.75**0.5 - 0.5 * UP)
    assert np.allclose(points.turns["left_wrist"] @ -LEFT, UP) and np.allclose(
        points.turns["left_wrist"] @ FORWARD, -LEFT
    )


@pytest.mark.parametrize("order", [1, -1])
def test_vmcs_raw_pose_wins_over_the_avatars(listener, order):
    poses = [
        message(f"/VMC/Ext/Con/Pos{end}", "A", 0.0, y, 0.0, 0.0, 0.0, 0.0, 1.0)
        for end, y in (("", 2.0), ("/Local", 1.0))
    ]
    send(listener, *poses[::order])
    assert places(listener.poll())["A"][2] == 1


@pytest.mark.parametrize("protocol", ["points", "vmc", "vrchat"])
def test_the_command_replays_a_take(listener, tmp_path, protocol):
    path = takes.write_csv(TAKE, tmp_path / "take.csv")
    assert cli.main(["stream", str(path), "--port", str(listener.port), "--protocol", protocol, "--speed", "20"]) == 0
    points = listener.poll()
    names = {"tracker1": "pelvis", "tracker2": "left_ankle", "tracker3": "right_ankle"}
    assert len(points.names) == 6 and not listener.dropped
    for name, position in places(points).items():
        role = names.get(name, name)
        assert np.allclose(position, TAKE.positions[-1, TAKE.names.index(role)], atol=1e-4)
        assert rotation.distance(points.turns[name][0], TAKE.turns[role][-1]) < 1e-3


def test_plain_points_are_refused_for_a_protocol_of_trackers():
    landmarks = to_landmarks(synthetic.points_of(synthetic.walk(0.3)), Reading())
    with pytest.raises(IKGATError, match="Send it as points"):
        live.Sender(landmarks, "vmc")


def test_the_newest_counts_and_a_late_packet_does_not(listener):
    send(listener, point("a", 1.0), point("a", 2.0), bundle(20, point("b", 2.0)), bundle(10, point("b", 1.0)))
    assert places(listener.poll(0.0)) == {"a": [2, 0, 1], "b": [2, 0, 1]}
    send(listener, bundle(15, point("b", 3.0)))
    assert listener.poll(0.01) is None and listener.dropped == 1
    send(listener, bundle(5, bundle(5, point("b", 4.0))))  # The sender has started again.
    found = places(listener.poll(1.0))
    assert found["b"][0] == 4 and np.isnan(found["a"]).all()


@pytest.mark.parametrize(
    "datagram",
    [
        b"",
        b"\xff" * 40,
        b"#bundle\0",
        bundle(1) + struct.pack(">i", -4),
        bundle(1) + struct.pack(">i", 400) + b"/cut",
        b"/ikgat/point\0\0\0\0,sfff\0\0\0\xff\xfe\0\0",
        message("/ikgat/point", "b", 1.0),
        message("/ikgat/point", 1.0, 2.0, 3.0, 4.0),
        message("/ikgat/point", "b", "1", "2", "3"),
        message("/ikgat/point", "b", float("nan"), 0.0, 0.0),
        message("/ikgat/point", "b", 1.0, 1.0, 1.0, 0.0, 0.0, 0.0, 0.0),
        message("/tracking/trackers/9/position", 1.0, 1.0, 1.0),
        message("/VMC/Ext/Bone/Pos", "Hips", *[1.0] * 7),
    ],
    ids=lambda datagram: str(len(datagram)),
)
def test_a_malformed_or_foreign_packet_is_passed_over(listener, datagram):
    send(listener, point("a", 1.0), datagram)
    assert listener.poll().names == ("a",)


@given(st.lists(st.tuples(st.integers(0, 99), st.integers(0, 255)), max_size=4), st.integers(0, 120))
def test_a_damaged_packet_never_raises(changes, length):
    datagram = bytearray(bundle(3, point("a", 1.0), message("/tracking/trackers/1/rotation", 1.0, 2.0, 3.0)))
    for index, value in changes:
        datagram[index] = value
    with live.Listener(0) as listener:
        send(listener, datagram[:length])
        points = listener.poll()
    assert points is None or np.isfinite(points.positions).all()


def test_a_flood_is_dropped_and_not_queued(listener, monkeypatch):
    clock = iter(range(10_000))
    monkeypatch.setattr(listening.time, "perf_counter", lambda: next(clock))
    send(listener, *(point("a", float(number)) for number in range(100)))
    assert places(listener.poll())["a"][0] == 99 and listener.dropped > 90
    assert listener.poll() is None


def test_the_number_of_names_is_bounded(listener):
    send(listener, bundle(1, *(point(f"p{number}", 1.0) for number in range(700))))
    assert len(listener.poll(0.0).names) == stream.MOST_POINTS
    send(listener, point("new", 1.0))
    assert listener.poll(60.0).names == ("new",)


def test_a_system_that_refuses_a_large_buffer_is_asked_for_a_smaller_one(monkeypatch):
    class LikeMacOS(socket.socket):
        size = 40_000

        def getsockopt(self, level, option):
            return self.size

        def setsockopt(self, level, option, size):
            if size > 7_456_540:
                raise OSError(errno.ENOBUFS, "No buffer space available")
            self.size = size

    monkeypatch.setattr(socket, "socket", LikeMacOS)
    with osc.bound("127.0.0.1", 0) as udp:
        assert udp.size > 5_000_000
