"""A pose as the channels of a rig's bones."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..core import rotation
from ..core.motion import Motion, Note, Pose
from ..core.rotation import Array
from ..core.skeleton import UP, Rig
from ..edits.root_motion import FLOOR
from ..rigs.binding import Binding, own_axes
from ..rigs.playback import blocks
from ..rigs.tree import Tree

NO_ROOT = Note("warning", "Travel is keyed on the hips: the rig has no root bone above them.", code="root_motion")


def keys(pose: Pose, binding: Binding) -> Motion:
    """`Pose.root` goes on the root bone or, where there is none, on the armature object."""
    carrier, notes = None, pose.notes
    if pose.root and not binding.has_root:
        if binding.rig.has_object:
            pose, carrier = _on_object(pose, binding)
        else:
            pose, notes = replace(pose, root=None), (*notes, NO_ROOT)
    quaternions = np.empty((len(binding.names), len(pose), 4), np.float32)
    offsets = np.empty((len(binding.moved), len(pose), 3))
    for block in blocks(len(pose)):
        ground = (rotation.about(UP, pose.root.heading[block]), pose.root.path[block]) if pose.root else None
        turned, moved = binding.channels(pose.turns[block], pose.hips[block], ground)
        quaternions[:, block], offsets[:, block] = turned.swapaxes(0, 1), moved.swapaxes(0, 1)
    for track in quaternions if len(pose) > 1 else ():
        track[:] = rotation.continuous(track)
    rotations = dict(zip(binding.names, quaternions, strict=True)) | dict(_fingers(pose, binding))
    locations = dict(zip(binding.moved, offsets, strict=True))
    return Motion(rotations, locations, pose.fps, pose.start, pose.contacts, notes, carrier)


def only(motion: Motion, rig: Rig, roles: Sequence[str]) -> Motion:
    """With keys for these bones and all that hang from them, and for no others."""
    tree, tops = Tree(rig.parents, rig.heads), [rig.index(rig.roles[role]) for role in roles]
    names = {rig.names[bone] for top in tops for bone in (top, *tree.below(top))}
    rotations = {name: track for name, track in motion.rotations.items() if name in names}
    return replace(motion, rotations=rotations, locations={}, contacts={}, carrier=None)


def _on_object(pose: Pose, binding: Binding) -> tuple[Pose, Array]:
    """The pose as seen from an object that travels with it, and `Motion.carrier`."""
    assert pose.root
    spin = rotation.about(UP, pose.root.heading - rotation.heading(binding.stance.facing))
    carrier = np.tile(np.eye(4), (len(pose), 1, 1))
    carrier[:, :3, :3], carrier[:, :3, 3] = spin, pose.root.path - spin @ (binding.stance.origin * FLOOR)
    back = rotation.inverse(spin)
    hips = rotation.rotate(back, pose.hips - carrier[:, :3, 3])
    return replace(pose, turns=back[:, None] @ pose.turns, hips=hips, root=None), carrier


def _fingers(pose: Pose, binding: Binding) -> Iterator[tuple[str, Array]]:
    rig, known = binding.rig, binding.finger_frames if pose.fingers else {}
    for held in (False, True):  # A set pose is one frame, repeated.
        if roles := [role for role in known if role in pose.fingers and held != bool(pose.fingers[role].strides[0])]:
            frames = np.stack([pose.fingers[role][: 1 if held else None] for role in roles], 1)
            before, own = np.array([known[role] for role in roles]).swapaxes(0, 1)
            axes = own_axes(rig.rest[[rig.index(rig.roles[role]) for role in roles], :3, :3])
            local = rotation.inverse(axes) @ before @ frames @ (rotation.inverse(own) @ axes)
            quaternions = rotation.continuous(rotation.to_quaternion(local).astype(np.float32))
            for role, track in zip(roles, quaternions.swapaxes(0, 1), strict=True):
                yield rig.roles[role], np.broadcast_to(track, (len(pose), 4))
