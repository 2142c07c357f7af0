"""What differs between the versions of Blender. From 4.4 an action keeps its curves in slots."""

from __future__ import annotations

from typing import Any

import bpy

SLOTTED = bpy.app.version >= (4, 4, 0)


def new_action(name: str, owner: bpy.types.Object) -> bpy.types.Action:
    """An empty action that can play on `owner`."""
    action = bpy.data.actions.new(name)
    if SLOTTED:
        strip: Any = action.layers.new("Layer").strips.new(type="KEYFRAME")
        strip.channelbags.new(action.slots.new("OBJECT", owner.name))
    return action


def new_curve(action: bpy.types.Action, path: str, index: int, group: str) -> bpy.types.FCurve:
    """Add a curve to an action that `new_action` made."""
    holder = _bags(action)[0]
    curve = holder.fcurves.new(path, index=index)
    curve.group = holder.groups.get(group) or holder.groups.new(group)
    return curve


def curves(action: bpy.types.Action) -> list[bpy.types.FCurve]:
    """Every curve in `action`, whichever slot it is for."""
    return [curve for bag in _bags(action) for curve in bag.fcurves]


def own_curves(action: Any) -> list[bpy.types.FCurve]:
    """Those of the first slot, which is the armature's in an action that `new_action` made."""
    return [curve for bag in _bags(action)[:1] for curve in bag.fcurves] if action else []


def remove_curve(action: bpy.types.Action, curve: bpy.types.FCurve) -> None:
    _bags(action)[0].fcurves.remove(curve)


def playing(user: Any) -> list[bpy.types.FCurve]:
    """The curves that animation data, or an NLA strip, plays from its action."""
    if user is None or user.action is None:
        return []
    bags = [bag for bag in _bags(user.action) if not SLOTTED or bag.slot == user.action_slot]
    return [curve for bag in bags for curve in bag.fcurves]


def assign(user: Any, action: bpy.types.Action) -> None:
    """Make animation data, or an NLA strip, play an action that `new_action` made."""
    user.action = action
    if SLOTTED:
        user.action_slot = action.slots[0]


def moves_bones(action: bpy.types.Action, armature: bpy.types.Object) -> bool:
    return _bag_for(action, armature) is not None


def play(user: Any, action: bpy.types.Action, armature: bpy.types.Object) -> None:
    """Make animation data, or an NLA strip, play the part of any action that moves `armature`'s bones."""
    user.action = action
    if SLOTTED:
        user.action_slot = _bag_for(action, armature).slot


def _bag_for(action: bpy.types.Action, armature: bpy.types.Object) -> Any:
    """Whichever has the most curves for those bones, if most of its bones' curves are."""
    own = {bone.path_from_id() for bone in armature.pose.bones}

    def fit(bag: Any) -> int:
        paths = [
            curve.data_path.rpartition(".")[0] for curve in bag.fcurves if curve.data_path.startswith("pose.bones")
        ]
        return sum(1 if path in own else -1 for path in paths)

    return max((bag for bag in _bags(action) if fit(bag) > 0), key=fit, default=None)


def copy_slot(user: Any, other: Any) -> None:
    """Make `other` play the same part of the action that they share."""
    if SLOTTED:
        other.action_slot = user.action_slot


def selected(bone: Any) -> bool:
    """Whether a pose bone is selected."""
    return bone.select if bpy.app.version >= (5, 0, 0) else bone.bone.select


def select(bone: Any, state: bool) -> None:
    (bone if bpy.app.version >= (5, 0, 0) else bone.bone).select = state


def _bags(action: Any) -> list[Any]:
    """Whatever holds the action's `fcurves` and `groups`."""
    if not SLOTTED:
        return [action]
    # Keys are read five times as fast from a bag that was looked up as from one that was iterated over: Blender copies
    # the whole path by which it was reached for each key.
    strips = [strip for layer in action.layers for strip in layer.strips]
    return [bag for strip in strips for slot in action.slots if (bag := strip.channelbag(slot)) is not None]
