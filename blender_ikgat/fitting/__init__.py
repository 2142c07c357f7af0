"""A performance on a character: its pose on that body, fitted to the floor and the skin, and then its keys."""

from __future__ import annotations

from dataclasses import replace

from .. import edits
from ..core.corrections import Correction
from ..core.motion import Landmarks, Motion, Pose
from ..core.performance import Performance
from ..core.roles import SIDES, both
from ..core.skeleton import Rig
from ..edits import offsets
from ..edits.settings import Retargeting
from ..ik.draft import Draft
from ..rigs import Binding
from . import feet, keying, quality, skin, standing
from .transfer import transfer

__all__ = ["after_move", "bind", "fit", "keys", "measure", "retarget", "transfer"]

SKINNED_TWIST = 0.5
"""The share of a hand's twist that a skinned forearm takes unasked, so that the wrist does not pinch."""


def retarget(pose: Pose, landmarks: Landmarks, rig: Rig, settings: Retargeting | None = None) -> Motion:
    """The keys that make a recognised rig perform `pose`, which was solved from `landmarks` for its own body."""
    settings = settings or Retargeting()
    clip = edits.cut(Performance.of(pose, landmarks), settings)
    binding = bind(rig, clip.performance, settings)
    fitted = fit(clip.performance, clip.performance.pose, binding, settings)
    return keys(clip.place(fitted, binding), binding, clip.performance)


_last_binding: list[tuple[float, Binding]] = []


def bind(rig: Rig, performance: Performance, settings: Retargeting) -> Binding:
    """The steps of one bake ask for the same binding, so the last one is kept."""
    twist = settings.forearm_twist or (SKINNED_TWIST if rig.soles and not performance.authored else 0.0)
    if not any(share == twist and binding.rig is rig for share, binding in _last_binding):
        _last_binding[:] = [(twist, Binding(rig, twist))]
    return _last_binding[0][1]


def fit(performance: Performance, pose: Pose, binding: Binding, settings: Retargeting) -> Pose:
    """`pose`, which is `performance` on the rig's body, with its feet planted and its skin fitted."""
    if performance.placed:
        return edits.adapt(pose, settings)
    pose, has_legs = edits.adapt(pose, replace(settings, arm_spacing=0)), bool(performance.seen.keys() & both("leg"))
    pose = standing.where_unseen(pose, performance.seen) if has_legs else standing.stand(pose)
    draft, locks = Draft(pose), has_legs and settings.lock_feet
    shape = skin.shape_of(binding, pose, settings, performance.measured and not performance.authored)
    body = skin.Fit(shape, performance.pose, settings, has_legs) if shape and not performance.hands_alone else None
    whole = settings.fit_skin or settings.keep_contacts
    if has_legs:
        feet.stand(draft)
    if body and whole:
        body.settle(draft)
    if locks:
        feet.lock(draft, performance, settings.contacts or ())
    if body and whole:
        body.finish(draft)
    elif body and locks:
        body.clear_soles(draft)
    pose = offsets.add(draft.pose(), Retargeting(arm_spacing=settings.arm_spacing))
    return pose.noted(*body.notes(pose)) if body else pose


def after_move(before: Pose, after: Pose, move: Correction, binding: Binding, settings: Retargeting) -> Pose:
    """The fit again around one of the user's moves, which stays as it was made."""
    own = binding.rig.skin
    if own is None or own.stand_in or not settings.fit_skin:
        return after
    return skin.after_move(before, after, move, skin.Shape.of(own, binding, after.fingers))


def measure(performance: Performance, played: Pose, rig: Rig, settings: Retargeting) -> quality.Quality:
    """Of keys that play as `played`."""
    shape = skin.Shape.of(rig.skin, bind(rig, performance, settings), played.fingers) if rig.skin else None
    return quality.measure(performance, played, settings.root_motion == "in_place", shape)


def keys(pose: Pose, binding: Binding, performance: Performance) -> Motion:
    """A source that shows only hands keys only those."""
    motion = keying.keys(pose, binding)
    if not performance.hands_alone:
        return motion
    return keying.only(motion, binding.rig, [f"{side}_hand" for side in SIDES if f"{side}_fingers" in performance.seen])
