"""Live mode in Blender: the cost of a step and of a recording, and ten minutes of a stream over loopback."""

from __future__ import annotations

import resource
import socket
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from pythonosc.osc_bundle_builder import IMMEDIATELY, OscBundleBuilder
from pythonosc.osc_message_builder import build_msg
from pythonosc.osc_packet import OscPacket

import blender_ikgat
from blender_ikgat import live, rigs
from blender_ikgat.addon.actions import mannequin
from blender_ikgat.addon.live import running
from blender_ikgat.core import rotation
from blender_ikgat.core.motion import Points, Pose
from blender_ikgat.core.rotation import Array
from blender_ikgat.core.skeleton import UP
from blender_ikgat.estimators.vr.tracking import TRACKERS, worn_by
from blender_ikgat.landmarks import to_landmarks
from blender_ikgat.landmarks.settings import Reading
from blender_ikgat.live import avatar, protocols
from blender_ikgat.live.tape import Tape
from tools import synthetic

RATE, MINUTES = 120, 10
STEPS, ROUNDS = 600, 5
RECORDED_SECONDS = (10, 100)
FRAMES_A_POLL = 4
"""Frames between two steps of the long stream, as if Blender drew 30 a second while the sender sent 120."""

Frames = list[bytes]
"""One datagram for each frame."""


def run(mocap: Path) -> str:
    if not hasattr(bpy.types.Object, "ikgat"):
        blender_ikgat.register()
    walk = synthetic.walk(STEPS / RATE, RATE)
    sources = {f"{len(walk.body.roles)} points, IK-GAT": _sent(synthetic.points_of(walk, RATE))}
    sources |= {f"{count} VR trackers": _sent(worn_by(walk, TRACKERS[:count], RATE)) for count in (3, 6, 11)}
    sources[f"{len(avatar.ROLES)} VMC bones"] = bones = _vmc_bones(walk)
    rows = []
    for title, frames in sources.items():
        ours, peer = np.array([_costs(frames) for _ in range(ROUNDS)]).swapaxes(0, 1)
        tails, step, plain = np.percentile(ours, 99, axis=1), np.median(ours), np.median(peer)
        rows.append(
            f"| {title} | {step:.1f} | {tails.min():.1f} | {tails.max():.1f} | {plain:.1f} | {step / plain:.1f} |"
        )
    return "\n".join(
        [
            "## Live mode\n",
            "| Source | Step, median ms | 99th percentile, best run | Worst run | Plain receiver, ms | Ratio |",
            "|---|---|---|---|---|---|",
            *rows,
            "\nA step reads a frame from the port, filters and solves it, poses the skinned mannequin and lets Blender "
            f"evaluate the scene. {RATE} Hz allows {1000 / RATE:.1f} ms. Drawing is not included. The plain receiver "
            "solves nothing: it decodes the same packets with python-osc, sets every bone and evaluates the scene. "
            f"Each source is run {ROUNDS} times, for {STEPS} steps.\n",
            "| Recording of VMC bones | Decoded in, s | python-osc alone, s | Ratio |",
            "|---|---|---|---|",
            *(_recording(bones, seconds) for seconds in RECORDED_SECONDS),
            f"\nA recording at {RATE} Hz is decoded into a skeleton when it ends, and is then baked.\n",
            "| Minute | Memory, MB | Step, median ms | Frames behind the sender, at most | Dropped |",
            "|---|---|---|---|---|",
            *_long_stream(),
            f"\n{MINUTES} minutes of three trackers at {RATE} Hz, sent without waiting for the clock, with a step "
            f"after every {FRAMES_A_POLL} frames.",
        ]
    )


def _sent(points: Points) -> Frames:
    """As `ikgat stream` sends them."""
    landmarks = to_landmarks(points, Reading())
    turns = [landmarks.turns.get(role, [None] * len(landmarks)) for role in landmarks.roles]
    return [
        _bundle(
            message
            for role, position, turn in zip(landmarks.roles, positions, turns, strict=True)
            for message in protocols.write("points", role, position, turn[frame], 0)
        )
        for frame, positions in enumerate(landmarks.positions)
    ]


def _vmc_bones(pose: Pose) -> Frames:
    """An avatar with open hands."""
    rig, body = rigs.rig_of(pose.body, fingers=True), pose.body
    offsets = (rig.heads - rig.heads[list(rig.parents)]) @ protocols.UNITY
    local = rotation.to_quaternion(protocols.UNITY.T @ body.to_local(pose.turns) @ protocols.UNITY)

    def bones(hips: Array, quaternions: Array) -> Iterator[tuple[str, list[Any]]]:
        for name, role in avatar.ROLES.items():
            w, *xyz = quaternions[body.index(role)].tolist() if role in body else (1.0, 0.0, 0.0, 0.0)
            position = hips @ protocols.UNITY if role == "hips" else offsets[rig.index(rig.roles[role])]
            yield "/VMC/Ext/Bone/Pos", [name, *position.tolist(), *xyz, w]

    return [_bundle(bones(*frame)) for frame in zip(pose.hips, local, strict=True)]


def _bundle(messages: Iterable[tuple[str, list[Any]]]) -> bytes:
    bundle = OscBundleBuilder(IMMEDIATELY)
    for address, arguments in messages:
        bundle.add_content(build_msg(address, arguments))
    return bundle.build().dgram


def _costs(frames: Frames) -> Array:
    """Milliseconds for each step, ours and a plain receiver's, less the first few, which recognise the stream."""
    with _streaming() as (send, session):
        costs = [
            (_step(send, [frame], number), _plain_step(session.armature, frame)) for number, frame in enumerate(frames)
        ]
    return 1000 * np.array(costs)[10:].T


@contextmanager
def _streaming() -> Iterator[tuple[Callable[[bytes], int], Any]]:
    """A live mannequin, and a function that sends to it."""
    bpy.ops.wm.read_homefile(use_empty=True)
    armature: Any = mannequin.add(rigs.mannequin_for(), bpy.context)
    with live.Listener(0) as probe:
        armature.ikgat_live.input, armature.ikgat_live.port = "osc", probe.port
    session = running.start(armature, bpy.context.scene)
    try:
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sender:
            sender.connect((probe.host, probe.port))
            yield sender.send, session
    finally:
        running.stop()


def _step(send: Callable[[bytes], int], frames: Frames, last: int) -> float:
    """Seconds. The listener's clock is that of the frame numbered `last`, so that nothing has to wait."""
    for frame in frames:
        send(frame)
    session: Any = running.session
    session.feed.clock = lambda: last / RATE
    start = time.process_time()
    running.tick()
    bpy.context.evaluated_depsgraph_get()
    if session.fault:
        raise RuntimeError(session.fault)
    return time.process_time() - start


def _plain_step(armature: Any, frame: bytes) -> float:
    start = time.process_time()
    OscPacket(frame)
    for bone in armature.pose.bones:
        bone.rotation_quaternion = bone.rotation_quaternion[:]
    bpy.context.evaluated_depsgraph_get()
    return time.process_time() - start


def _recording(frames: Frames, seconds: int) -> str:
    tape, sent = Tape(), list(islice(cycle(frames), seconds * RATE))
    for number, frame in enumerate(sent):
        tape.add(number / RATE, [frame])
    start = time.process_time()
    tape.points()
    middle = time.process_time()
    for frame in sent:
        OscPacket(frame)
    ours, peer = middle - start, time.process_time() - middle
    return f"| {seconds} s | {ours:.2f} | {peer:.2f} | {ours / peer:.2f} |"


def _long_stream() -> Iterator[str]:
    """The same minute, over and over: a walk round a circle."""
    walk = synthetic.walk(60, RATE)
    angles = np.linspace(0, 2 * np.pi, len(walk), endpoint=False)
    turn, radius = rotation.about(UP, angles), -walk.hips[-1, 1] / (2 * np.pi)
    round_ = replace(walk, turns=turn[:, None] @ walk.turns, hips=walk.hips * UP - radius * turn[..., 0])
    points = worn_by(round_, fps=RATE)
    sent = _sent(points)
    with _streaming() as (send, session):
        for minute in range(1, MINUTES + 1):
            costs, behind = [], 0
            for frames in np.arange(len(walk)).reshape(-1, FRAMES_A_POLL).tolist():
                costs.append(_step(send, [sent[frame] for frame in frames], (minute - 1) * len(walk) + frames[-1]))
                head = session.points.positions[0, session.points.names.index("head")]
                recent = points.positions[frames[-1] - np.arange(RATE), 0]
                behind = max(behind, int(rotation.length(recent - head).argmin()))
            if minute in (1, 2, 5, MINUTES):
                dropped = session.feed.listener.dropped
                yield f"| {minute} | {_megabytes():.1f} | {1000 * np.median(costs):.1f} | {behind} | {dropped} |"


def _megabytes() -> float:
    """Resident now, where the system tells. Elsewhere the most so far."""
    if (status := Path("/proc/self/statm")).exists():
        return int(status.read_text().split()[1]) * resource.getpagesize() / 1e6
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
