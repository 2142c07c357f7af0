"""From a solved `Pose` to the keys of a rig."""

from __future__ import annotations

import numpy as np

from .. import rotation
from ..grounding import contacts as footfalls
from ..motion import Landmarks, Motion, Note, Pose
from ..rigs.binding import Binding
from ..rigs.playback import blocks
from ..roles import both
from ..rotation import Array
from ..skeleton import FORWARD, LEFT, UP, Rig
from . import feet, fingers, hands, root_motion
from .draft import Draft
from .settings import Retargeting


def retarget(pose: Pose, landmarks: Landmarks, rig: Rig, settings: Retargeting | None = None) -> Motion:
    """The keys that make a recognised rig perform `pose`, which was solved from `landmarks` for its own body."""
    settings = settings or Retargeting()
    binding, draft = Binding(rig, settings.forearm_twist), Draft(pose)
    add_offsets(draft, settings)
    contacts = _contacts(landmarks, settings)
    if "head" not in landmarks.turns:  # A VR solve has put head, hands and feet just where they belong.
        if settings.lock_feet:
            feet.lock(draft, contacts, landmarks, pose.scale, firm=settings.contacts or ())
        else:
            feet.stand(draft, contacts)
        if settings.keep_contacts:
            hands.keep_contacts(draft, landmarks, pose.scale)
    rotations, locations = _keys(draft, binding, settings, landmarks.fps)
    if settings.fingers:
        rotations.update(fingers.follow(landmarks, rig))
    notes = []
    if settings.root_motion == "root" and not binding.has_root:
        notes.append(Note("warning", "Travel is keyed on the hips: the rig has no root bone above them to take it."))
    return Motion(rotations, locations, landmarks.fps, landmarks.start, contacts, tuple(notes))


def _contacts(landmarks: Landmarks, settings: Retargeting) -> dict[str, Array]:
    """The user's contacts for each foot that has them, and otherwise those that the take shows."""
    given = settings.contacts or {}
    contacts = {} if set(both("foot")) <= set(given) else dict(footfalls.find(landmarks))
    for foot, spans in given.items():
        contacts[foot] = np.zeros(len(landmarks), bool)
        for span in spans:
            first, last = np.clip((np.array(span) - landmarks.start) * landmarks.fps, -1, len(landmarks)).round()
            contacts[foot][max(int(first), 0) : int(last) + 1] = True
    return contacts


def add_offsets(draft: Draft, settings: Retargeting) -> None:
    """Turn bones further as the settings ask. All that hangs from a bone turns with it."""
    body = draft.body

    def turn(role: str, further: Array, within: str) -> None:
        frame = draft[body.index(within)]
        draft.turn_from(body.index(role), frame @ further @ rotation.inverse(frame))

    if settings.arm_spacing:
        for arm, sign in zip(both("upper_arm"), (1, -1), strict=True):
            turn(arm, rotation.about(FORWARD, sign * np.radians(settings.arm_spacing)), "chest")
    if settings.head_pitch:
        turn("head", rotation.about(LEFT, -np.radians(settings.head_pitch)), "head")
    for role in body.roles:
        if role in settings.offsets:
            turn(role, rotation.from_euler(np.radians(settings.offsets[role]), "XYZ"), role)


def _keys(draft: Draft, binding: Binding, settings: Retargeting, fps: float) -> tuple[dict, dict]:
    """The draft as channels, with its travel where the settings want it."""
    stance, on_root = binding.stance, settings.root_motion == "root" and binding.has_root
    heading = root_motion.heading(draft[0], fps) if on_root or settings.from_character else np.zeros(1)
    spin, hips = np.eye(3), draft.hips
    if settings.from_character:
        angle = root_motion.heading(stance.facing[None], fps)[0] - heading[0]
        spin, heading = rotation.about(UP, angle), heading + angle
        hips = (hips - hips[0] * (1, 1, 0)) @ spin.T + stance.origin * (1, 1, 0)
    if settings.root_motion == "in_place":
        hips = hips - root_motion.path(hips, fps) + stance.origin * (1, 1, 0)
    path = root_motion.path(hips, fps) if on_root else hips

    rotations = np.empty((len(binding.names), len(draft), 4), np.float32)
    locations = np.empty((len(binding.moved), len(draft), 3))
    for block in blocks(len(draft)):
        turns = spin @ draft.block(block) if settings.from_character else draft.block(block)
        ground = (rotation.about(UP, heading[block]), path[block]) if on_root else None
        quaternions, offsets = binding.channels(turns, hips[block], ground)
        rotations[:, block], locations[:, block] = quaternions.swapaxes(0, 1), offsets.swapaxes(0, 1)
    for track in rotations:
        track[:] = rotation.continuous(track)
    return dict(zip(binding.names, rotations, strict=True)), dict(zip(binding.moved, locations, strict=True))
