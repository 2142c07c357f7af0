"""One drag of one handle, from the pose that it finds to the keys that it leaves."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from mathutils import Euler, Vector

from ... import rigs
from ...core import rotation
from ...core.errors import IKGATError
from ...ik.problem import Problem
from ...posing import Handle, Poser
from ...posing.methods import QUICK_STEPS
from .. import compat
from ..actions import hand_keys, take_list
from ..operators import correcting
from ..scene import armature as reading
from ..scene import obstacles, sources
from . import channels, handles, in_betweens, keying


class Drag:
    def __init__(self, armature: Any, name: str) -> None:
        """`name` is a bone's, or a role. Nothing changes until `move`."""
        found, own, settings = handles.Handles(armature), armature.ikgat_posing, armature.ikgat.settings()
        name = name if name in armature.pose.bones else found.roles.get(name, name)
        rig = channels.scaled(armature, reading.read(armature))
        if name not in rig.names or not (name in found.body or found.chain(name)):
            raise IKGATError(
                f"'{armature.name}' has no handle on '{name}'. Name a bone of the body, or one that hangs on it."
            )
        if armature.data.pose_position == "REST":
            raise IKGATError(f"'{armature.name}' is shown at rest. Switch it to Pose Position to pose it.")
        if own.correct:
            keying.check_correctable(armature)
        self.armature, self.name, self.origin = armature, name, found.position(name)
        self._found, self._on_body = found, name in found.body
        self._pins = [each for each in rig.names if found.pinned(each) and (each in found.body) == self._on_body]
        chain = {}
        if self._on_body:
            rig = rigs.recognise(rig, armature.ikgat.bone_map())
        else:
            bones = {bone for tip in (name, *self._pins) for bone in found.chain(tip) if bone in rig.names}
            chain = {bone: armature.data.bones[bone].length for bone in bones}
        # A chain has no limbs for the closed form.
        solver = "optimise" if chain and own.solver == "analytic" else own.solver
        self._rig, self._before = rig, channels.Snapshot(armature)
        self._poser = Poser(
            rig,
            channels.read(armature, rig),
            settings=replace(settings.solving, solver=solver),
            joints=channels.joints(armature, rig),
            chain=chain,
            natural_twist=own.natural_twist,
            natural=own.natural and not self._corrects(bpy.context.scene),  # A take keeps its performer's style.
        )
        self.title, self._twin = found.title(name), found.twin(name)
        self._starts = {each: self._poser.handle(each) for each in (name, self._twin) if each}
        self.fleeting = False
        """Whether the next frame will take the pose away."""
        self._places = {pin: found.position(pin) for pin in self._pins}
        self._held = not self._on_body
        self.obstacle = next(obstacles.on_bones(armature, self._poser.names), "")
        """A constraint or driver that will keep the armature from showing the pose, if there is one."""
        self.unreached: Sequence[str] = ()

    def move(self, offset: Sequence[float], turn: Sequence[float], quick: bool = False) -> None:
        """Pose the armature with the handle moved, and turned by XYZ Euler angles, in the world."""
        across = rotation.unit(np.array(self.armature.matrix_world)[:3, 0])
        wanted = {}
        for name, start in self._starts.items():
            mirror = np.eye(3) - 2 * np.outer(across, across) * (name == self._twin)
            turned = mirror @ np.array(Euler(turn).to_matrix()) @ mirror @ np.asarray(start.rotation)
            wanted[name] = Handle(np.asarray(start.position) + mirror @ offset[:], turned if any(turn) else None)
        self._change = {"offset": offset[:], "turn": turn[:]}
        posed = self._poser.solve(wanted, self._pins, QUICK_STEPS if quick else Problem.steps)
        if not self._held:
            reading.hold(self.armature)
            self._held = True
        for bone, channel, values in channels.values(self.armature, posed.motion):
            setattr(bone, channel, values[0].tolist())
        self.unreached = posed.unreached
        places = self._places | {name: Vector(np.asarray(handle.position).tolist()) for name, handle in wanted.items()}
        handles.unreached.clear()
        if posed.unreached:
            bpy.context.view_layer.update()
            for name in posed.unreached:
                handles.unreached[self.armature.name, name] = places[name], self._found.position(name)

    def _corrects(self, scene: Any) -> bool:
        on_take = self._on_body and plays_its_take(self.armature)
        return self.armature.ikgat_posing.correct or (on_take and not scene.tool_settings.use_keyframe_insert_auto)

    def cancel(self) -> None:
        handles.unreached.clear()
        self._before.restore()

    def finish(self, context: Any) -> None:
        own, scene, role_of = self.armature.ikgat_posing, context.scene, {b: r for r, b in self._rig.roles.items()}
        if not self._corrects(scene):
            keying.auto_key(context, self._before.changed())
            animated = bool(compat.playing(self.armature.animation_data))
            self.fleeting = animated and not scene.tool_settings.use_keyframe_insert_auto
            if animated and not self.fleeting and self._on_body:
                in_betweens.refresh(self.armature, self._rig, self._found.pinned_roles(), scene.frame_current)
            for name in self._starts if own.keep_placed and any(self._change["offset"]) else ():
                if role_of.get(name) in handles.PINNED_ONCE_PLACED:
                    self.armature.pose.bones[name].ikgat_pinned = True
            return
        self._before.restore()
        on_take = self._on_body and plays_its_take(self.armature)
        if on_take and not hand_keys.exist(self.armature.animation_data.action, self.armature):  # Else it joins those.
            pins = " ".join(role_of[pin] for pin in self._pins)
            details = {"role": role_of[self.name], "fade": own.fade, "stay": own.stay, "pins": pins, **self._change}
            correcting.add(self.armature, scene, scene.frame_current, own.before, own.after, **details)
        else:
            keying.correct(self.armature, self._rig, self._poser, scene.frame_current)
            scene.frame_set(scene.frame_current)


def plays_its_take(armature: Any) -> bool:
    """Whether the action that plays is the current take's bake, so that a drag can be stored."""
    entry, data = take_list.current(armature.ikgat), armature.animation_data
    playing = entry and data and not data.use_tweak_mode and data.action == entry.action
    return bool(playing) and entry.action is not None and not sources.of(armature).fault
