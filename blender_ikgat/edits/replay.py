"""Replays the user's corrections. Each touches only its own frames."""

from __future__ import annotations

from dataclasses import replace
from typing import Final

import numpy as np

from ..core import filters, rotation
from ..core.corrections import Correction
from ..core.motion import Motion, Pose
from ..core.rotation import Array
from ..posing import Handle, Poser
from ..rigs import Binding
from . import feet

SMOOTHING_SECONDS: Final = 0.2
"""Radius of the moving average with which a limb is smoothed."""
RELEASE_SECONDS: Final = 0.1
"""Time over which a smoothed leg takes hold of a planted foot's own path, and lets go of it."""


def mend(pose: Pose, correction: Correction) -> Pose:
    """Smooth or interpolate a limb of a performance. Any other kind of correction leaves it as it is."""
    if correction.kind not in ("smooth", "interpolate"):
        return pose
    times, smooth = pose.times, correction.kind == "smooth"
    shares = correction.shares(times, pose.fps) if smooth else correction.weight * correction.within(times, pose.fps)
    if not len(rows := np.flatnonzero(shares)):
        return pose
    radius = max(round(SMOOTHING_SECONDS * pose.fps), 2)
    frames = slice(max(rows[0] - radius, 0), rows[-1] + radius + 1)
    part, shares, body = pose[frames], shares[frames, None], pose.body
    bones, local = [body.index(role) for role in correction.bones if role in body], body.to_local(part.turns)
    axes, hips = (
        filters.blur(track, radius) if smooth else _bridged(track, *(rows[[0, -1]] - frames.start))
        for track in (rotation.to_6d(local[:, bones]), part.hips)
    )
    local[:, bones] = rotation.blend(local[:, bones], rotation.from_6d(axes), shares)
    mended = replace(part, turns=body.to_world(local), hips=part.hips + (0 in bones) * shares * (hips - part.hips))
    if smooth and {0, *body.limbs[2:, 0]}.intersection(bones):
        mended = _with_planted_feet(mended, part)
    return _pasted(pose, rows, mended.turns[rows - frames.start], mended.hips[rows - frames.start])


def move(pose: Pose, correction: Correction, binding: Binding, looped: bool = False) -> Pose:
    """Move a joint of a placed character. In a loop, a fade that runs over one end comes in at the other."""
    times = pose.times
    shares = correction.fades(times, pose.fps)
    if correction.role not in pose.body or not correction.weight or not shares.any():
        return pose
    moment = (correction.start + correction.end) / 2 if correction.at is None else correction.at
    frame = np.where(shares == shares.max(), np.abs(times - moment), np.inf).argmin()
    if looped and not correction.stay:
        period = times[-1] - times[0]
        shares = np.max([correction.fades(times + lap * period, pose.fps) for lap in (-1, 0, 1)], 0)
    return _moved(pose, correction, binding, shares, int(frame))


def _with_planted_feet(mended: Pose, before: Pose) -> Pose:
    """`mended`, with each foot and its toes as they were `before` wherever it is planted, and never lower."""
    body, radius = before.body, round(RELEASE_SECONDS * before.fps)
    held = filters.ease(2 * filters.blur(feet.planted(before).astype(float), radius))
    joints = body.limbs[2:, 2]
    was, now = before.positions()[:, joints], mended.positions()[:, joints]
    sunk = feet.points(before)[..., 2].min(2).clip(max=0) - feet.points(mended)[..., 2].min(2)
    now[..., 2] += np.maximum(sunk, 0)
    turns = rotation.blend(mended.turns[:, joints], before.turns[:, joints], held)
    return feet.placed(mended, now + held[..., None] * (was - now), turns)


def _bridged(track: Array, first: int, last: int) -> Array:
    """With the frames `first` to `last` on a cubic that leaves and rejoins the rest at its own speed."""
    before, after, end = first - 1, last + 1, len(track) - 1
    if before < 0 and after > end:
        return track
    start, stop = track[before if before >= 0 else after], track[after if after <= end else before]
    span, whole = after - before, before >= 0 and after <= end
    leaving = (start - track[max(before - 1, 0)]) * span * whole - (stop - start)
    joining = (track[min(after + 1, end)] - stop) * span * whole - (stop - start)
    share = (np.arange(1, span) / span).reshape(-1, *[1] * start.ndim)
    result = track.copy()
    result[first:after] = start + share * (stop - start + (1 - share) * ((1 - share) * leaving - share * joining))
    return result


def _moved(pose: Pose, correction: Correction, binding: Binding, shares: Array, frame: int) -> Pose:
    """The posing tool's own solve at one `frame`, carried over the others by their `shares` (T,)."""
    rows = np.flatnonzero(shares)
    quaternions, offsets = binding.channels(pose.turns[rows].astype(float), pose.hips[rows])
    rotations = dict(zip(binding.names, quaternions.swapaxes(0, 1), strict=True))
    take = Motion(rotations, dict(zip(binding.moved, offsets.swapaxes(0, 1), strict=True)), pose.fps)
    poser = Poser(binding.rig, take, int(np.searchsorted(rows, frame)), natural_twist=False, natural=False)
    was, turn = poser.handle(correction.role), np.radians(correction.turn)
    turned = rotation.from_vector(correction.weight * rotation.to_vector(rotation.from_euler(turn, "XYZ")))
    goal = Handle(
        np.asarray(was.position) + np.multiply(correction.offset, correction.weight),
        turned @ np.asarray(was.rotation) if turn.any() else None,
    )
    poser.solve(
        {correction.role: goal}, [pin for pin in correction.pins if pin != correction.role and pin in pose.body]
    )
    fixed = poser.spread(take, shares[rows], correction.stay)
    return _pasted(pose, rows, *binding.pose(fixed.rotations, fixed.locations))


def _pasted(pose: Pose, rows: Array, turns: Array, hips: Array) -> Pose:
    pose = replace(pose, turns=pose.turns.copy(), hips=pose.hips.copy())
    pose.turns[rows], pose.hips[rows] = turns, hips
    return pose
