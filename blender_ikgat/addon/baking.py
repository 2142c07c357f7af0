"""A bake inside Blender: read the scene, run the pipeline, write the keys, and only then change the armature."""

from __future__ import annotations

import time
from dataclasses import dataclass, replace
from typing import Any

import bpy
import numpy as np

from .. import pipeline, rigs
from ..core import proportions
from ..core.errors import RigError, SourceError
from ..core.motion import Note, Points
from ..core.rotation import Array
from ..core.skeleton import Rig
from ..core.steps import Steps, between
from ..core.tracks import Tracks
from ..rigs.stance import Stance
from . import clock
from .actions import baked_keys, clip, hand_keys, nla, output, report, rest, stamps, take_list, timeline
from .properties import migration
from .scene import armature as armatures
from .scene import placement, sources


@dataclass(frozen=True)
class Job:
    """What is to be baked."""

    take: Any
    """What holds its settings: `armature.ikgat` for the current take, or an entry of its list."""
    source: sources.Source
    settings: pipeline.Settings
    frames: Array
    """Those of the source to read."""

    @classmethod
    def of(cls, armature: Any, scene: Any, take: Any = None) -> Job:
        """An imported source is read whole, whatever the timeline shows, and any trim is the pipeline's."""
        if armature.ikgat.version < migration.VERSION:
            migration.migrate()
        take = armature.ikgat if take is None else take
        source, settings, choices = sources.of(armature, take), take.settings(), take.output
        trim = sorted((choices.frame_start, choices.frame_end)) if choices.use_range else None
        if (frames := source.samples()) is None:
            first, last = trim or _range(take, scene)
            frames = np.arange(first, last + 1.0)
        elif trim:
            start, end = map(clock.of_points(take.source, scene).seconds, trim)
            settings = replace(settings, retargeting=replace(settings.retargeting, trim=(start, end)))
        return cls(take, source, settings, frames)

    def read(self, scene: bpy.types.Scene) -> Steps[Points]:
        self.source.check()
        if self.source.take is not None:
            migration.check(self.source.take)
        points = yield from self.source.read(self.frames, scene)
        span = f"frames {self.frames[0]:.0f} to {self.frames[-1]:.0f}"
        if not np.isfinite(points.positions).all(-1).any():
            raise SourceError(f"No point of '{self.source.name}' has a position in {span}: all are NaN or unseen.")
        if len(self.frames) > 1 and not _moves(points):
            raise SourceError(
                f"'{self.source.name}' has no animation in {span}. "
                "Set the frame range to the take's, or to a single frame to bake a still pose."
            )
        return points if self.source.samples() is not None else self._while_keyed(points)

    def _while_keyed(self, points: Points) -> Points:
        """Less the frames before and after the source's keys, where it only stands frozen."""
        first, last = np.subtract(self.source.keyed(), self.frames[0])
        start, end = np.clip([np.floor(first), np.ceil(last) + 1], 0, len(self.frames)).astype(int).tolist()
        whole = start >= end or _moves(points[: start + 1]) or _moves(points[end - 1 :])
        return points if whole else points[start:end]


@dataclass(frozen=True)
class Result:
    """An action that nothing plays yet, and how it came about."""

    job: Job
    bake: pipeline.Bake
    home: Array
    """(4, 4) the armature's matrix in the take's space."""
    action: bpy.types.Action
    bones: tuple[str, ...]
    """Those that the action poses."""
    read: Array
    """The source's first and last frame."""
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


def solve(armature: Any, scene: Any, job: Job, points: Points) -> Steps[tuple[pipeline.Bake, Array]]:
    """The pipeline's bake of the job's points, in the take's space, and the armature's matrix in that space."""
    bone_map, share = job.settings.retargeting.bone_map, 0.0
    if (home := placement.home(job.take)) is None:
        home = placement.first_home(job.take, scene)
        if not placement.keeps_place(job.take):
            rig = rigs.recognise(armatures.read(armature, home), bone_map)
            start = yield from between(0, share := 0.5, _start(points, rig, job.settings))
            home[:2, 3] += (start - Stance.of(rig).origin)[:2]
        home = home.astype(np.float32).astype(float)  # As it will be stored.
    rig = armatures.for_baking(armature, bone_map, home)
    return (yield from between(share, 1, pipeline.bake_steps(points, rig, job.settings))), home


def prepare(armature: Any, scene: Any, job: Job, by_hand: bool = True) -> Steps[Result]:
    """All the slow work. If it fails or is abandoned, nothing has changed. `by_hand` keeps the keys set by hand."""
    started, earlier = time.perf_counter(), take_list.action_of(job.take)
    if reason := hindrance(armature):
        raise RigError(reason)
    points = yield from between(0.0, 0.1, job.read(scene))
    bake, home = yield from between(0.1, 0.85, solve(armature, scene, job, points))
    motion = armatures.finish(armature, bake.rig, bake.motion, job.settings.retargeting, home)
    read = clock.of_points(job.take.source, scene).frame(points.times[[0, -1]])
    stamp, window = _timed(job, bake, read, scene)
    frames, choices = stamp.first + np.arange(len(motion)), armature.ikgat.output
    steps = clip.new(job.source.name, armature, bake.rig, motion, frames, choices, home=home)
    action, bones = yield from between(0.85, 1.0, steps)
    stamps.put(action, stamp)
    if by_hand and earlier and baked_keys.KEY in earlier and hand_keys.exist(earlier, armature):
        fresh = action
        try:
            action = hand_keys.carry(earlier, fresh, armature, window)
        finally:
            bpy.data.actions.remove(fresh)
    return Result(job, bake, home, action, bones, read, started, motion.notes)


def apply(armature: Any, scene: Any, result: Result, destination: str = "") -> None:
    """Make the armature play `result`, which is of its current take. `destination` overrides the setting."""
    settings, entry = armature.ikgat, take_list.remember(armature, scene)
    action, earlier, title = result.action, entry.action, take_list.title(entry)
    destination, was = destination or settings.output.destination, stamps.of(earlier)
    on_timeline = timeline.extent(was.first, was.last, was.loop) if was else timeline.extent(*result.read)
    if stamps.slide(earlier):
        settings.output.use_start, settings.output.start = True, round(action[stamps.KEY]["first"])
    if earlier and stamps.is_renamed(earlier):
        entry.name = title
    left_behind = rest.animated(armature) if settings.output.bones == "all" else set()
    output.place(armature, action, earlier, destination)
    notes, entry.action = [*result.notes, *output.unblock(armature, action)], action
    reason = output.retire(armature, earlier, destination == "replace") if earlier else ""
    stamps.name(action, title)
    if reason:
        text = f"'{earlier.name}' {reason}, so it was kept, and the keys are in '{action.name}'."
        notes.append(Note("warning", text, code="kept"))
    nla.stash(armature)
    rest.reset(armature, {*result.bones, *left_behind})
    if armature.data.pose_position == "REST":
        text = "The armature shows its rest position. Switch it to Pose Position to see the take."
        notes.append(Note("warning", text, code="rest"))
    placement.settle(settings, result.home)
    if not settings.output.use_range:
        settings.source_range = result.read.round().astype(int).tolist()
    if (scene.frame_start, scene.frame_end) == on_timeline and armature.animation_data.action == action:
        _follow(scene, result)
    report.record(armature, scene, result.bake, result.job.source, notes)
    timeline.refresh(armature, action, scene)
    settings.report.seconds = time.perf_counter() - result.started


def bake(armature: bpy.types.Object, scene: bpy.types.Scene, destination: str = "") -> Steps[None]:
    """The current take, as the panel has it."""
    result = yield from prepare(armature, scene, Job.of(armature, scene))
    apply(armature, scene, result, destination)


def _range(take: Any, scene: Any) -> tuple[int, int]:
    """Of a source in the scene: the timeline's frames, and those that were baked before."""
    ends = [scene.frame_start, scene.frame_end] if take == take.id_data.ikgat else [*take.scene_range]
    ends += take.source_range if take.is_property_set("source_range") else ()
    return min(ends), max(ends)


def _moves(points: Points) -> bool:
    tracks = (points.positions, *points.turns.values())
    return any((np.abs(np.diff(track[::step], axis=0)) > 1e-7).any() for step in (100, 1) for track in tracks)


def _start(points: Points, rig: Rig, settings: pipeline.Settings) -> Steps[Array]:
    """(3,) where the hips of `rig` will be as the take starts, or its middle if no hips are seen."""
    landmarks = yield from pipeline.prepare(points, settings)
    first = int(np.isfinite(landmarks.positions).all(-1).any(1).argmax())
    hips = Tracks.of(landmarks.roles, landmarks.positions[first : first + 1]).hips()[0]
    size = rigs.body_of(rig).leg_length / proportions.leg_length(Tracks.sampled(landmarks))
    place = hips if np.isfinite(hips).all() else np.nanmean(landmarks.positions[first], 0)
    return np.nan_to_num(place) * (settings.retargeting.travel_scale or np.nan_to_num(size, nan=1.0))


def _timed(job: Job, bake: pipeline.Bake, read: Array, scene: Any) -> tuple[stamps.Stamp, tuple[float, float]]:
    """Where the keys go, and the seconds before and after which the source was cut: infinite where it was not.

    A take keeps its place on its source's frames. One whose start is cut is keyed on whole frames.
    """
    take, edits, motion = job.take, job.settings.retargeting, bake.motion
    source, start = clock.of_source(take.source, scene), clock.of_points(take.source, scene).frame(motion.start)
    end = start + (len(motion) - 1) * edits.speed
    cut = start > read[0] + 0.5, end < read[1] - max(edits.speed, 1)
    if take.output.use_range and job.source.samples() is None:
        cut = True, True
    first = take.output.start if take.output.use_start else round(start) if cut[0] else round(start, 4)
    first += stamps.slide(take_list.action_of(take))
    pace = source.rate / edits.speed
    origin = first - source.seconds(start) * pace
    window = source.seconds(start) if cut[0] else -np.inf, source.seconds(end) if cut[1] else np.inf
    frames = float(first), float(first + len(motion) - 1)
    return stamps.Stamp(job.source.name, motion.fps, *frames, edits.loop, float(origin), pace), window


def _follow(scene: Any, result: Result) -> None:
    """Fit the timeline to the new keys, unless that would make the next bake read more of a source in the scene."""
    stamp = stamps.of(result.action)
    assert stamp
    if (
        result.job.source.samples() is not None
        or result.read[0] - 0.5 < stamp.first <= stamp.last < result.read[1] + 0.5
    ):
        timeline.set_range(scene, *timeline.extent(stamp.first, stamp.last, stamp.loop))
