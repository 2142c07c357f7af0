"""From a solved pose to a rig's keys: a list of edits, each from a pose to a pose, and then its channels."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from ..core.corrections import Correction
from ..core.motion import Landmarks, Motion, Pose
from ..core.performance import Performance
from ..core.roles import SIDES, both
from ..core.skeleton import Rig
from ..edits import loop, offsets, replay, root_motion
from ..edits.settings import Retargeting
from ..estimators import fingers
from ..rigs import Binding
from . import feet, hands, keying, soles, standing
from .transfer import transfer

__all__ = ["perform", "retarget", "transfer"]

Edit = Callable[[Pose], Pose]

SKINNED_TWIST = 0.5
"""The share of a hand's twist that a skinned forearm takes unasked, so that the wrist does not pinch."""


def retarget(
    pose: Pose,
    landmarks: Landmarks,
    rig: Rig,
    settings: Retargeting | None = None,
    corrections: Sequence[Correction] = (),
) -> Motion:
    """The keys that make a recognised rig perform `pose`, which was solved from `landmarks` for its own body."""
    performance = replace(Performance.of(pose, landmarks), pose=pose)
    pose = replace(pose, contacts=pose.contacts or landmarks.contacts)
    return perform(performance, pose, rig, settings or Retargeting(), corrections)[0]


def perform(
    performance: Performance, pose: Pose, rig: Rig, settings: Retargeting, corrections: Sequence[Correction]
) -> tuple[Motion, Pose]:
    """The keys for `pose`, which is `performance` on the rig's body, and the edited pose that they play as."""
    unasked = SKINNED_TWIST if rig.soles and not performance.authored else 0.0
    binding = Binding(rig, settings.forearm_twist or unasked)
    for edit in edits(performance, binding, settings, corrections):
        pose = edit(pose)
    motion = keying.keys(pose, binding)
    if performance.hands_alone:
        motion = keying.only(motion, rig, [f"{side}_hand" for side in SIDES if f"{side}_fingers" in performance.seen])
    return motion, pose


def edits(
    performance: Performance, binding: Binding, settings: Retargeting, corrections: Sequence[Correction] = ()
) -> Iterator[Edit]:
    yield partial(offsets.add, settings=settings)
    yield partial(_with_fingers, settings=settings)
    if settings.travel_scale:
        yield partial(root_motion.rescale, scale=settings.travel_scale)
    if settings.straighten:
        yield root_motion.straighten
    if settings.contacts:
        yield partial(feet.with_contacts, given=settings.contacts)
    if not performance.placed:
        yield from _contact_edits(performance, binding, settings)
    if settings.from_character:
        yield partial(root_motion.start_at, stance=binding.stance)
    for correction in corrections:
        yield partial(replay.apply, correction=correction, binding=Binding(binding.rig))
    follow = root_motion.steadied
    if (looped := loop.is_loop(performance.landmarks)) or settings.loop:
        yield loop.close if looped else loop.cut
        follow = root_motion.cyclic
    yield partial(root_motion.carry, stance=binding.stance, mode=settings.root_motion, follow=follow)


def _contact_edits(performance: Performance, binding: Binding, settings: Retargeting) -> Iterator[Edit]:
    if performance.seen.keys().isdisjoint(both("leg")):
        yield standing.stand
    elif not settings.lock_feet:
        yield feet.stand
    else:
        yield partial(feet.lock, performance=performance, user_locked=settings.contacts or ())
        if skin := binding.rig.soles:
            points = {role: skin[name] for role, name in binding.rig.roles.items() if name in skin}
            yield partial(
                soles.keep_above_floor, soles={role: binding.stance.to_body(at) for role, at in points.items()}
            )
    if settings.keep_contacts:
        yield partial(hands.keep_contacts, landmarks=performance.landmarks)


def _with_fingers(pose: Pose, settings: Retargeting) -> Pose:
    if not settings.fingers:
        return replace(pose, fingers={})
    untracked = [side for side in SIDES if not any(role.startswith(side) for role in pose.fingers)]
    for side in untracked if settings.hand_pose != "keep" else ():
        pose = replace(pose, fingers={**pose.fingers, **fingers.posed(settings.hand_pose, side, len(pose))})
    return pose
