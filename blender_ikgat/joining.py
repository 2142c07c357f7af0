"""Several takes as one. The result is a source like any other, so it can be stored, corrected, looped and joined."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from . import pipeline
from .core import filters, rotation
from .core.errors import IKGATError
from .core.motion import Note, Points, Pose
from .core.roles import FINGERS, JOINT_OF, SIDES
from .core.rotation import Array
from .core.skeleton import Rig
from .core.steps import Steps, between, finish
from .edits.join import join
from .edits.settings import Retargeting
from .pipeline import Bake, Settings

PALM, KNUCKLES_APART, PHALANX = 0.09, 0.02, 0.03
"""The size of the hand on which a joined take's fingers are stored, in metres. Only their rotations are used."""


def bake_joined(
    takes: Sequence[Points | tuple[Points, Settings]], rig: Rig | None = None, settings: Settings | None = None
) -> Bake:
    """Make `rig` perform `takes` one after the other, each carrying on from where and how the last one ends.

    `settings` say how each take is read and solved, unless it comes with its own. Their trim, speed, loop, contacts
    and corrections are those of the joined whole, whose clock starts at zero.
    """
    points, again = finish(take(takes, rig, settings or Settings()))
    return pipeline.bake(points, rig, again)


def take(
    takes: Sequence[Points | tuple[Points, Settings]], rig: Rig | None, settings: Settings
) -> Steps[tuple[Points, Settings]]:
    """What `bake_joined` bakes, and with which settings: those hold the takes' contacts, which no source can."""
    whole = settings.retargeting
    once = replace(whole, trim=None, speed=1.0, loop=False, straighten=False, contacts=None, from_character=False)
    shared = replace(settings, retargeting=once, corrections=())
    bakes = yield from _baked([(each, shared) if isinstance(each, Points) else each for each in takes], rig)
    pose = reduce(join, (bake.edited for bake in bakes if bake.edited))
    contacts = {foot: _spans(planted, pose.fps) for foot, planted in pose.contacts.items()}
    # The feet are locked on this rig already, and a second lock would only disturb the knees.
    locks = whole.lock_feet and (rig is None or whole.loop or bool(whole.contacts))
    again = Settings(
        retargeting=replace(whole, travel_scale=0.0, lock_feet=locks, contacts=contacts | dict(whole.contacts or {})),
        fps=settings.fps,
        corrections=settings.corrections,
        exporting=settings.exporting,
    )
    return replace(points_of(pose), notes=tuple(_warnings(bakes))), again


def source(takes: Sequence[tuple[Points, Settings]], rig: Rig | None = None) -> Steps[Points]:
    """`takes` as `rig` performs them, joined, as a skeleton. With no rig, the first performer's mannequin does."""
    return (yield from take(takes, rig, Settings()))[0]


def _baked(takes: Sequence[tuple[Points, Settings]], rig: Rig | None) -> Steps[list[Bake]]:
    """On one rig, at the rate of the first."""
    if len(takes) < 2:
        raise IKGATError(f"A join needs two takes or more, and was given {len(takes)}.")
    bakes: list[Bake] = []
    for number, (points, settings) in enumerate(takes):
        fps = bakes[0].motion.fps if bakes else settings.fps
        work = pipeline.bake_steps(points, rig, replace(settings, retargeting=_for_part(settings.retargeting), fps=fps))
        bakes.append((yield from between(number / len(takes), (number + 1) / len(takes), work)))
        if bakes[-1].performance.hands_alone:
            raise IKGATError(f"Take {number + 1} shows only hands, and a join needs a body to match place and heading.")
        rig = bakes[0].rig
    return bakes


def _for_part(settings: Retargeting) -> Retargeting:
    """With its travel kept, and without what the joined take's own bake would add a second time."""
    travel = "hips" if settings.root_motion == "in_place" else settings.root_motion
    hands = "keep" if settings.hand_pose == "relaxed" else settings.hand_pose
    return replace(settings, arm_spacing=0.0, head_pitch=0.0, offsets={}, root_motion=travel, hand_pose=hands)


def _spans(planted: Array, fps: float) -> tuple[tuple[float, float], ...]:
    starts, ends = filters.runs(planted)
    return tuple(zip((starts / fps).tolist(), ((ends - 1) / fps).tolist(), strict=True))


def _warnings(bakes: Sequence[Bake]) -> Iterator[Note]:
    for number, bake in enumerate(bakes, 1):
        for note in (note for note in bake.notes if note.kind == "warning"):
            yield Note("warning", f"Take {number}: {note.text}", code=note.code)


def points_of(pose: Pose) -> Points:
    """`pose` as an animated skeleton of the performer's size, whose bones are named after their joints."""
    body, joints = pose.body, [JOINT_OF[role] for role in pose.body.roles]
    at = dict(zip(joints, pose.positions().swapaxes(0, 1) / pose.scale, strict=True))
    frames = dict(zip(joints, (pose.turns @ body.frames).swapaxes(0, 1), strict=True))
    for side in (side for side in SIDES if any(role.startswith(side) for role in pose.fingers)):
        _add_fingers(pose, side, at, frames)
    turns = {joint: track.astype(np.float32) for joint, track in frames.items()}
    positions, times = np.stack(list(at.values()), 1).astype(np.float32), np.arange(len(pose)) / pose.fps
    return Points(tuple(at), positions, times, turns=turns, unit=1.0, up="+z", kind="skeleton")


def _add_fingers(pose: Pose, side: str, at: dict[str, Array], frames: dict[str, Array]) -> None:
    """The palm's frame is the hand's, turned about its length so that its Z leaves the palm."""
    sign = 1 if side == "left" else -1
    palm = frames[f"{side}_wrist"] @ rotation.about(np.array([0.0, 1, 0]), sign * np.pi / 2)
    for column, finger in enumerate(FINGERS):
        frame, point = palm, at[f"{side}_wrist"] + palm @ (sign * (column - 2.5) * KNUCKLES_APART, PALM, 0)
        for role in (f"{side}_{finger}{number}" for number in (1, 2, 3)):
            at[role] = point
            if role in pose.fingers:
                frames[role] = frame = frame @ pose.fingers[role]
            point = point + PHALANX * frame[..., 1]
