"""A performance on a character: its pose on that body, fitted to the floor and the skin, and then its keys."""

from __future__ import annotations

from .. import edits
from ..core.motion import Landmarks, Motion, Pose
from ..core.performance import Performance
from ..core.roles import SIDES, both
from ..core.skeleton import Rig
from ..edits.settings import Retargeting
from ..rigs import Binding
from . import feet, hands, keying, soles, standing
from .transfer import transfer

__all__ = ["bind", "fit", "keys", "retarget", "transfer"]

SKINNED_TWIST = 0.5
"""The share of a hand's twist that a skinned forearm takes unasked, so that the wrist does not pinch."""


def retarget(pose: Pose, landmarks: Landmarks, rig: Rig, settings: Retargeting | None = None) -> Motion:
    """The keys that make a recognised rig perform `pose`, which was solved from `landmarks` for its own body."""
    settings = settings or Retargeting()
    clip = edits.cut(Performance.of(pose, landmarks), settings)
    binding = bind(rig, clip.performance, settings)
    fitted = fit(clip.performance, clip.performance.pose, binding, settings)
    return keys(clip.place(fitted, binding), binding, clip.performance)


def bind(rig: Rig, performance: Performance, settings: Retargeting) -> Binding:
    unasked = SKINNED_TWIST if rig.soles and not performance.authored else 0.0
    return Binding(rig, settings.forearm_twist or unasked)


def fit(performance: Performance, pose: Pose, binding: Binding, settings: Retargeting) -> Pose:
    """`pose`, which is `performance` on the rig's body, with its feet on the floor and its contacts kept."""
    pose = edits.adapt(pose, settings)
    if performance.placed:
        return pose
    if performance.seen.keys().isdisjoint(both("leg")):
        pose = standing.stand(pose)
    elif not settings.lock_feet:
        pose = feet.stand(pose)
    else:
        pose = feet.lock(pose, performance=performance, user_locked=settings.contacts or ())
        if skin := binding.rig.soles:
            points = {role: skin[name] for role, name in binding.rig.roles.items() if name in skin}
            pose = soles.keep_above_floor(pose, {role: binding.stance.to_body(at) for role, at in points.items()})
    return hands.keep_contacts(pose, performance.landmarks) if settings.keep_contacts else pose


def keys(pose: Pose, binding: Binding, performance: Performance) -> Motion:
    """A source that shows only hands keys only those."""
    motion = keying.keys(pose, binding)
    if not performance.hands_alone:
        return motion
    return keying.only(motion, binding.rig, [f"{side}_hand" for side in SIDES if f"{side}_fingers" in performance.seen])
