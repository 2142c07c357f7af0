"""The edits of one take, in their order: those of the performance, and those of the placed character."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Final

from ..core.corrections import Correction
from ..core.errors import IKGATError
from ..core.motion import Note, Pose, Root
from ..core.performance import Performance
from ..core.resampling import resample
from ..core.skeleton import UP
from ..rigs import Binding
from . import cycles, feet, loop, replay, root_motion, treadmill
from .settings import Retargeting

MARGIN_SECONDS: Final = 1.5
"""Time for which a loop is played on at either end while it is fitted, so that the fit meets no seam."""

Refit = Callable[[Pose, Pose, Correction], Pose]
"""From the pose before a move and after it, the latter with its other limbs fitted to the character again."""


@dataclass(frozen=True)
class Clip:
    """An edited performance, and the edits that are left to make once it has been fitted to a character."""

    performance: Performance
    """What is to be fitted. It is on the source's clock, so its rate is that of the keys over the speed."""
    whole: Pose
    """The take before any edit. Its start is what `from_character` puts at the character."""
    settings: Retargeting
    fps: float
    """The rate of the keys."""
    margin: int = 0
    """For a loop, the frames at either end of `performance` that are not keyed. Zero for any other take."""

    @property
    def frames(self) -> slice:
        """Those of `performance` that are keyed."""
        return slice(self.margin, len(self.performance) - self.margin)

    @cached_property
    def keyed(self) -> Performance:
        return _part(self.performance, self.frames)

    def place(self, pose: Pose, binding: Binding, moves: Sequence[Correction] = (), refit: Refit | None = None) -> Pose:
        """`pose`, the fitted `performance`, as it is to be keyed: in its place, moved, and at the keys' rate."""
        settings, stance, looped = self.settings, binding.stance, self.margin > 0
        at_origin = looped and settings.loop and settings.root_motion != "hips"
        if settings.from_character and not at_origin:
            pose = root_motion.start_at(pose, stance, self._start(pose))
        if looped:
            pose = loop.close(pose[self.frames])
        if at_origin:
            pose = root_motion.start_at(pose, stance, root_motion.cyclic(pose))
        if moves:
            untwisted = Binding(binding.rig)
            for move in moves:
                moved = replay.move(pose, move, untwisted, looped)
                pose = refit(pose, moved, move) if refit and moved is not pose else moved
            pose = loop.close(pose) if looped else pose
        follow = root_motion.cyclic if looped else root_motion.steadied
        return replace(root_motion.carry(pose, stance, settings.root_motion, follow), fps=self.fps)

    def _start(self, fitted: Pose) -> Root:
        """Where the whole take begins, in the fitted pose's space, so that a trim moves none of what is left."""
        whole, kept = self.whole, self.performance.pose
        begins, resumes, now = (root_motion.first(each) for each in (whole, kept, fitted))
        scale = (self.settings.travel_scale or fitted.scale) / whole.scale
        level = feet.first_level(fitted) - (feet.first_level(kept) - feet.first_level(whole)) * scale
        level *= abs(level) > feet.STAIR * fitted.body.leg_length
        return Root(begins.heading, now.path - (resumes.path - begins.path) * scale + level * UP)


def cut(
    performance: Performance,
    settings: Retargeting,
    corrections: Sequence[Correction] = (),
    fps: float | None = None,
    uncorrected: Performance | None = None,
) -> Clip:
    """Make the edits that need no character. `fps` is the rate of the keys, or None for the performance's own.

    A loop's cycle is chosen before any correction, so that none changes it. `uncorrected` is for that choice: the
    performance as it was estimated with no frames rejected.
    """
    whole, fps = performance.pose, performance.pose.fps if fps is None else fps
    performance, closed = _timed(performance, settings, fps)
    plain = _timed(uncorrected, settings, fps)[0].pose if uncorrected else performance.pose
    pose = feet.with_contacts(performance.pose, settings.contacts or {})
    for correction in corrections:
        pose = replay.mend(pose, correction)
    performance = replace(performance, pose=root_motion.straighten(pose) if settings.straighten else pose)
    if not (closed or settings.loop) or len(pose) < 4:
        return Clip(performance, whole, settings, fps)
    cycle = performance if closed else _cycle(performance, plain)
    margin = max(min(round(MARGIN_SECONDS * pose.fps), len(cycle) - 1), 1)
    return Clip(loop.extended(cycle, margin), whole, settings, fps, margin)


def _timed(performance: Performance, settings: Retargeting, fps: float) -> tuple[Performance, bool]:
    """The frames that are to be keyed, with a treadmill's travel, and whether they are a loop already."""
    rate, source = fps / settings.speed, performance.pose
    frames = _trim(source, settings.trim)
    closed = frames == slice(0, len(source)) and not performance.placed and loop.is_loop(performance.landmarks)
    if closed and 0 < rate < float("inf"):  # Its last frame must fall on a key.
        seconds = (len(source) - 1) / source.fps
        rate = max(round(seconds * rate), 1) / seconds
    notes, performance = performance.landmarks.notes, resample(performance, rate)
    if settings.speed != 1:  # The note on resampling would name a rate that no key has.
        performance = replace(performance, landmarks=replace(performance.landmarks, notes=notes))
    performance = _part(performance, _trim(performance.pose, None if closed else settings.trim))
    return treadmill.over_ground(performance) if settings.root_motion == "root" else performance, closed


def _trim(pose: Pose, trim: tuple[float, float] | None) -> slice:
    """The frames nearest to a trim's first and last moment, and all between."""
    if trim is None:
        return slice(0, len(pose))
    first, last = ((moment - pose.start) * pose.fps for moment in trim)
    if first > len(pose) or last < -1:
        raise IKGATError(
            f"The trim from {trim[0]:g} to {trim[1]:g} s leaves nothing: "
            f"the take lasts from {pose.start:g} to {pose.times[-1]:g} s. Choose a range within it."
        )
    first, last = (round(min(max(frame, 0), len(pose) - 1)) for frame in (first, last))
    return slice(first, last + 1)


def _cycle(performance: Performance, plain: Pose) -> Performance:
    """The frames that make the best loop of `plain`, closed in pose and in velocity."""
    first, length = cycles.best(plain)
    cycle = _part(performance, slice(first, first + length + 1))
    start, end = cycle.pose.times[[0, -1]]
    note = Note("assumed", f"The loop is from {start:.2f} to {end:.2f} s of the source.", code="loop")
    return replace(cycle, pose=loop.close(loop.without_drift(cycle.pose), speeds=True).noted(note))


def _part(performance: Performance, frames: slice) -> Performance:
    if frames == slice(0, len(performance)):
        return performance
    fps, start = performance.pose.fps, performance.pose.start
    return performance.retimed(
        lambda track: track[frames], lambda track: track[frames], fps, start + frames.start / fps
    )
