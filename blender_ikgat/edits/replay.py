"""Replays one of the user's corrections on a pose."""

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

SMOOTHING_SECONDS: Final = 0.2


def apply(pose: Pose, correction: Correction, binding: Binding) -> Pose:
    inside = np.flatnonzero(correction.within(pose.times, pose.fps))
    if not len(inside) or not correction.weight or correction.kind == "reject":
        return pose
    if correction.kind == "move":
        return _moved(pose, correction, binding, inside) if correction.role in pose.body else pose
    body, shares = pose.body, correction.shares(pose.times, pose.fps)
    bones, local = [body.index(role) for role in correction.bones if role in body], body.to_local(pose.turns)
    axes, hips = rotation.to_6d(local[:, bones]), pose.hips
    if correction.kind == "smooth":
        radius = max(round(SMOOTHING_SECONDS * pose.fps), 1)
        axes, hips = filters.blur(axes, radius), filters.blur(hips, radius)
    else:
        shares = correction.weight * correction.within(pose.times, pose.fps)
        axes, hips = (_bridged(track, inside[0], inside[-1]) for track in (axes, hips))
    rows = np.flatnonzero(shares)
    changed, turns = local[rows], pose.turns.copy()
    changed[:, bones] = rotation.blend(changed[:, bones], rotation.from_6d(axes[rows]), shares[rows, None])
    turns[rows] = body.to_world(changed)
    return replace(pose, turns=turns, hips=pose.hips + (0 in bones) * shares[:, None] * (hips - pose.hips))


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


def _moved(pose: Pose, correction: Correction, binding: Binding, inside: Array) -> Pose:
    """The posing tool's own solve, at one frame, carried over the range."""
    fade = round(correction.fade * pose.fps)
    part = slice(max(inside[0] - fade, 0), inside[-1] + fade + 1)
    first, last = inside[[0, -1]] - part.start
    quaternions, offsets = binding.channels(pose.turns[part].astype(float), pose.hips[part])
    rotations = dict(zip(binding.names, quaternions.swapaxes(0, 1), strict=True))
    take = Motion(rotations, dict(zip(binding.moved, offsets.swapaxes(0, 1), strict=True)), pose.fps)
    moment = (first + last) / 2 if correction.at is None else (correction.at - pose.start) * pose.fps - part.start
    poser = Poser(binding.rig, take, int(np.clip(round(moment), first, last)), natural_twist=False, natural=False)
    was, turn = poser.handle(correction.role), np.radians(correction.turn)
    turned = rotation.from_vector(correction.weight * rotation.to_vector(rotation.from_euler(turn, "XYZ")))
    goal = Handle(
        np.asarray(was.position) + np.multiply(correction.offset, correction.weight),
        turned @ np.asarray(was.rotation) if turn.any() else None,
    )
    poser.solve(
        {correction.role: goal}, [pin for pin in correction.pins if pin != correction.role and pin in pose.body]
    )
    fixed = poser.correct(take, first, last, fade, correction.stay)
    turns, hips = pose.turns.copy(), pose.hips.copy()
    turns[part], hips[part] = binding.pose(fixed.rotations, fixed.locations)
    return replace(pose, turns=turns, hips=hips)
