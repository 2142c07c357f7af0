"""A bake inside Blender: read the scene, run the pipeline, write the keys, and only then change the armature."""

from __future__ import annotations

import time
from dataclasses import dataclass, replace

import bpy
import numpy as np

from .. import pipeline, roles
from ..errors import RigError, SourceError
from ..motion import Motion, Note, Points
from ..rotation import Array
from ..skeleton import Rig
from ..steps import Steps, between
from . import armature as armatures
from . import compat, keys, output, properties, report, rest, sources

LOWER_BODY = ("root", "hips", *roles.both("thigh", "shin", "foot", "toe"))


@dataclass(frozen=True)
class Job:
    """What is to be baked."""

    source: sources.Source
    settings: pipeline.Settings
    first: float
    last: float

    @classmethod
    def of(cls, armature: bpy.types.Object, scene: bpy.types.Scene) -> Job:
        """As the armature's panel has it."""
        bounds = armature.ikgat.output if armature.ikgat.output.use_range else scene
        return cls(sources.of(armature), armature.ikgat.settings(), bounds.frame_start, bounds.frame_end)

    def read(self, scene: bpy.types.Scene) -> Steps[Points]:
        self.source.check()
        if self.source.take is not None:
            properties.check_version(self.source.take)
        frames = self.source.frames(self.first, self.last)
        span = f"frames {self.first:g} to {self.last:g}"
        if not len(frames):
            raise SourceError(f"'{self.source.name}' has nothing in {span}. Set the frame range to the take's.")
        points = yield from self.source.read(frames, scene)
        if not np.isfinite(points.positions).all(-1).any():
            raise SourceError(f"No point of '{self.source.name}' has a position in {span}: all are NaN or unseen.")
        if len(frames) > 1 and not any(map(_moves, (points.positions, *points.turns.values()))):
            raise SourceError(
                f"'{self.source.name}' has no animation in {span}. "
                "Set the frame range to the take's, or to a single frame to bake a still pose."
            )
        return points


@dataclass(frozen=True)
class Result:
    """An action that nothing plays yet, and how it came about."""

    job: Job
    bake: pipeline.Bake
    action: bpy.types.Action
    bones: tuple[str, ...]
    """Those that the action poses."""
    frames: Array
    """Of the keys."""
    started: float


def hindrance(armature: bpy.types.Object) -> str:
    """Why `armature` cannot take keys as it stands, or ""."""
    override, data = armature.override_library, armature.animation_data
    if armature.library or (override and override.is_system_override):
        return f"'{armature.name}' is linked. Make it editable with Object > Library Override > Make."
    if armature.mode == "EDIT":
        return "Leave Edit mode."
    if data and data.use_tweak_mode:
        return "Stop tweaking the NLA strip: press Tab in the NLA editor."
    return ""


def prepare(armature: bpy.types.Object, scene: bpy.types.Scene, job: Job) -> Steps[Result]:
    """All the slow work. If it fails or is abandoned, nothing has changed."""
    started, choices = time.perf_counter(), armature.ikgat.output
    if reason := hindrance(armature):
        raise RigError(reason)
    points = yield from between(0.0, 0.2, job.read(scene))
    bake = yield from between(0.2, 0.85, pipeline.bake_steps(points, armatures.read(armature), job.settings))
    motion = _limited(bake.motion, _chosen_bones(armature, bake))
    first = choices.start if choices.use_start else _first_frame(points.times[0] * keys.rate(scene), job.first)
    frames = first + np.arange(len(bake.motion))
    channels = list(keys.channels(armature, motion, frames))
    bones = rest.carriers(bake.rig, motion) if choices.bones == "all" else (*motion.rotations, *motion.locations)
    channels += keys.held(rest.overridden(armature, bones, {channel.path for channel in channels}), first)
    action = yield from between(0.85, 1.0, keys.new_action(f"{armature.name} {job.source.name}", armature, channels))
    output.seal(action, channels)
    return Result(job, bake, action, bones, frames, started)


def apply(armature: bpy.types.Object, scene: bpy.types.Scene, result: Result) -> None:
    """Make the armature play `result`, and fill in its report."""
    notes = output.place(armature, result.action, armature.ikgat.output.destination)
    rest.reset(armature, result.bones)
    if armature.data.pose_position == "REST":
        notes.append(
            Note("warning", "The armature shows its rest position. Switch it to Pose Position to see the take.")
        )
    seconds = time.perf_counter() - result.started
    report.record(armature, scene, result.bake, result.frames, result.job.source, notes, seconds)


def _moves(track: Array) -> bool:
    return bool((np.abs(np.diff(track, axis=0)) > 1e-7).any())


def _first_frame(sample: float, first: float) -> float:
    """A take that starts inside the range keeps its time exactly. One that the range cuts starts on the whole frame."""
    return round(sample, 4) if sample > first + 0.5 else first


def _chosen_bones(armature: bpy.types.Object, bake: pipeline.Bake) -> set[str]:
    keyed, choice = {*bake.motion.rotations, *bake.motion.locations}, armature.ikgat.output.bones
    if choice == "selected":
        keyed = {name for name in keyed if compat.selected(armature.pose.bones[name])}
    elif choice != "all":
        keyed = {name for name in keyed if _is_lower(bake.rig, name) == (choice == "lower_body")}
    if not keyed:
        raise RigError("None of the selected bones is one that the take moves. Select some in Pose mode, or bake all.")
    return keyed


def _is_lower(rig: Rig, name: str) -> bool:
    """A bone with no role, such as a twist bone, goes with the nearest one above it that has one."""
    role_of, bone = {bone: role for role, bone in rig.roles.items()}, rig.index(name)
    while bone >= 0 and rig.names[bone] not in role_of:
        bone = rig.parents[bone]
    return bone < 0 or role_of[rig.names[bone]] in LOWER_BODY


def _limited(motion: Motion, bones: set[str]) -> Motion:
    return replace(
        motion,
        rotations={name: track for name, track in motion.rotations.items() if name in bones},
        locations={name: track for name, track in motion.locations.items() if name in bones},
    )
