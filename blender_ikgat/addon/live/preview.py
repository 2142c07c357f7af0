"""Poses an armature with no keys, and afterwards leaves it as it was."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ...core.motion import Motion, Note
from ...core.rotation import Array
from ...core.skeleton import Rig
from ...edits.settings import Retargeting
from .. import compat
from ..actions import keys, rest
from ..scene import armature as armatures


class Preview:
    """An undo replaces Blender's data, so this holds none of it, and is handed the armature each time."""

    def __init__(self, armature: Any) -> None:
        """Note the pose, and set aside the animation that would play over ours."""
        self.notes: tuple[Note, ...] = ()
        self._units: dict[str, Array] | None = None
        self._pose = {
            bone.name: (
                {channel: tuple(getattr(bone, channel)) for channel in rest.AT_REST},
                {key: value for key, value in bone.items() if isinstance(value, (int, float))},
            )
            for bone in armature.pose.bones
        }
        data = armature.animation_data
        self._use_nla, self._action = data is None or data.use_nla, None
        if data is not None:
            data.use_nla = False
        if data is not None and (action := data.action):
            slot = data.action_slot_handle if compat.SLOTTED else 0
            self._action = action.session_uid, slot, action.use_fake_user
            action.use_fake_user, data.action = True, None  # An autosave must not lose it.

    def rebind(self) -> None:
        """The rig or its settings have changed."""
        self._units = None

    def show(self, armature: Any, rig: Rig, motion: Motion, settings: Retargeting) -> None:
        """Put `armature` in the one frame of `motion`."""
        if self._units is None:
            rest.reset(armature, rest.carriers(rig, motion))
            armatures.hold(armature)
            axes = replace(motion, locations=dict.fromkeys(motion.locations, np.eye(3)))
            keyed = armatures.finish(armature, rig, axes, replace(settings, rigify_ik=False))
            self._units, self.notes = dict(keyed.locations), keyed.notes
        bones = armature.pose.bones
        for name, offset in motion.locations.items():
            bones[name].location = offset[0] @ self._units[name]
        for name, quaternion in motion.rotations.items():
            bone = bones[name]
            setattr(bone, keys.rotation_property(bone), keys.in_mode(quaternion, bone.rotation_mode)[0].tolist())

    def release(self, armature: Any) -> None:
        """Give back the pose and the animation, unless the armature has been given another action meanwhile."""
        data = armature.animation_data
        if data is not None:
            data.use_nla = self._use_nla
            if data.action:
                return
        for name, (channels, properties) in self._pose.items():
            if bone := armature.pose.bones.get(name):
                for channel, values in channels.items():
                    setattr(bone, channel, values)
                for key, value in properties.items():
                    if key in bone and bone[key] != value:
                        bone[key] = value
        if self._action and data is not None:
            uid, slot, fake_user = self._action
            if action := next((action for action in bpy.data.actions if action.session_uid == uid), None):
                data.action, action.use_fake_user = action, fake_user
                if compat.SLOTTED:
                    data.action_slot_handle = slot
        armature.update_tag()
