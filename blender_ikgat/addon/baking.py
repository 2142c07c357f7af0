"""A bake inside Blender: read the scene, run the pipeline, write the keys, and only then change the armature."""

from __future__ import annotations

import time
from dataclasses import dataclass, replace

import bpy
import numpy as np

from .. import pipeline
from ..core.errors import RigError, SourceError
from ..core.motion import Note, Points
from ..core.rotation import Array
from ..core.steps import Steps, between
from ..landmarks.settings import Reading
from . import fields, properties
from .actions import clip, output, report, rest, take_list
from .scene import armature as armatures
from .scene import sources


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

    @classmethod
    def of_take(
        cls, armature: bpy.types.Object, take: bpy.types.Collection, first: float, last: float, scale: float = 0.0
    ) -> Job:
        """The whole of a take that is not yet the armature's source."""
        source, settings = sources.of_collection(take), armature.ikgat.settings()
        reading = source.reading(Reading(**fields.values(armature.ikgat.reading, Reading)))
        retargeting = replace(
            settings.retargeting, contacts=None, travel_scale=scale or settings.retargeting.travel_scale
        )
        if take_list.current(armature.ikgat):
            reading = replace(reading, rate=0.0)
            retargeting = replace(retargeting, loop=False, straighten=False, travel_scale=scale)
        return cls(source, replace(settings, reading=reading, retargeting=retargeting, corrections=()), first, last)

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
    start: float
    """The frame on which the motion starts."""
    started: float
    notes: tuple[Note, ...]
    """On what will keep it from playing as it was baked."""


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
    points, before, after = _without_holds(points, job)
    rig = armatures.for_baking(armature, job.settings.retargeting.bone_map)
    bake = yield from between(0.2, 0.85, pipeline.bake_steps(points, rig, job.settings))
    motion = armatures.finish(armature, bake.rig, bake.motion, job.settings.retargeting)
    if len(motion) < len(bake.landmarks):  # A loop keeps its place in the take.
        frames, before = _frames(job, before + len(bake.landmarks))[before:][bake.frames], 0
    else:
        frames = _frames(job, before + len(motion) + after)
    if before or len(frames) != len(motion):
        motion = motion.at((np.arange(len(frames)) - before).clip(0, len(motion) - 1))
    frames += choices.start - frames[0] if choices.use_start else 0
    action, bones = yield from between(
        0.85, 1.0, clip.new(job.source.name, armature, bake.rig, motion, frames, choices)
    )
    return Result(job, bake, action, bones, frames, frames[before], started, motion.notes)


def apply(armature: bpy.types.Object, scene: bpy.types.Scene, result: Result, destination: str = "") -> None:
    """Make the armature play `result`, and fill in its report. `destination` overrides the setting."""
    choices, entry = armature.ikgat.output, take_list.remember(armature, scene)
    left_behind = rest.animated(armature) if choices.bones == "all" else set()
    notes = [*result.notes, *output.place(armature, result.action, destination or choices.destination)]
    notes += output.unblock(armature, choices.destination)
    if entry.action and entry.action.name == result.job.source.name:  # The newest bake has the take's plain name.
        entry.action.name += " (earlier)"
        result.action.name = result.job.source.name
    entry.action = result.action
    rest.reset(armature, {*result.bones, *left_behind})
    if armature.data.pose_position == "REST":
        text = "The armature shows its rest position. Switch it to Pose Position to see the take."
        notes.append(Note("warning", text, code="rest"))
    report.record(armature, scene, result.bake, result.start, result.job.source, notes)
    armature.ikgat.report.frames = len(result.frames)
    armature.ikgat.report.seconds = time.perf_counter() - result.started


def bake(armature: bpy.types.Object, scene: bpy.types.Scene, destination: str = "") -> Steps[None]:
    """The current take, as the panel has it."""
    result = yield from prepare(armature, scene, Job.of(armature, scene))
    apply(armature, scene, result, destination)


def _moves(track: Array) -> bool:
    return any((np.abs(np.diff(frames, axis=0)) > 1e-7).any() for frames in (track[::100], track))


def _without_holds(points: Points, job: Job) -> tuple[Points, int, int]:
    """`points` less the frames before and after the source's keys, and how many those are.

    There it only stands frozen, and clean-up would take that for the performer's stillness and the tracker's precision.
    """
    if job.source.samples() is not None or (points.turns and points.kind != "skeleton"):
        return points, 0, 0
    count, (first, last) = len(points.times), job.source.keyed()
    start, end = np.clip([np.floor(first - job.first), np.ceil(last - job.first) + 1], 0, count).astype(int).tolist()
    if start >= end or _moves(points.positions[: start + 1]) or _moves(points.positions[end - 1 :]):
        return points, 0, 0
    return points[start:end], start, count - end


def _frames(job: Job, count: int) -> Array:
    """Where `count` keys go.

    A take that starts inside the range keeps its time exactly. One that the range cuts is keyed on whole frames.
    """
    own = job.source.samples()
    frames = (round(own[0], 4) if own is not None and own[0] > job.first else float(job.first)) + np.arange(count)
    return frames if job.settings.reading.rate else frames[frames < job.last + 1]
