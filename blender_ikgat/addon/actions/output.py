"""Put a baked action to work on an armature, with whatever played there before kept safe."""

from __future__ import annotations

from typing import Any

import bpy

from ...core.motion import Note
from .. import compat
from ..scene import placement
from . import baked_keys, nla, stamps


def activate(armature: bpy.types.Object, action: bpy.types.Action) -> None:
    """Make `action` the active one."""
    data = armature.animation_data or armature.animation_data_create()
    if data.action != action:
        deactivate(armature)
    compat.assign(data, action)
    data.action_blend_type, data.action_influence = "REPLACE", 1.0


def deactivate(armature: Any) -> None:
    """Put the active action away, with a fake user so that saving does not lose it.

    One that moves no bone is no rival to a take. It places or hides the character, and plays on as a strip.
    """
    data = armature.animation_data
    if not data or not data.action:
        return
    paths = [curve.data_path for curve in compat.playing(data)]
    if paths and not any(path.startswith("pose.bones") and not path.endswith("]") for path in paths):
        nla.push_down(data)
        data.use_nla = True
        return
    if not data.action.library:
        data.action.use_fake_user = True
    go_home(armature)
    data.action = None


def go_home(armature: Any) -> None:
    """Put the object back where it stood before the active action moved it."""
    if (basis := placement.basis_at_rest(armature, [armature.animation_data])) is not None:
        armature.matrix_basis = basis


def unblock(armature: bpy.types.Object, action: bpy.types.Action) -> list[Note]:
    """Switch off what would keep `action` from playing."""
    data, notes = armature.animation_data, []
    for track in (track for track in data.nla_tracks if track.is_solo):
        track.is_solo = False
        notes.append(
            Note("repaired", f"Solo was switched off on the NLA track '{track.name}', which hid the take.", code="nla")
        )
    if data.action != action and not data.use_nla:
        data.use_nla = True
        notes.append(Note("repaired", "The NLA was switched on, so that the take's strip plays.", code="nla"))
    return notes


def place(armature: Any, action: bpy.types.Action, earlier: Any, destination: str) -> None:
    """Make `action` play. If the take's `earlier` bake plays in strips, it takes its place there."""
    data = armature.animation_data or armature.animation_data_create()
    was_active, in_strips = earlier and data.action == earlier, nla.strips(armature, earlier, playing=True)
    for strip in nla.strips(armature, earlier) if stamps.of(earlier) else ():
        nla.swap(strip, action)
    if was_active or (destination != "nla" and not in_strips):
        deactivate(armature)
    if in_strips and stamps.of(earlier):
        return
    if destination != "nla":
        activate(armature, action)
        return
    nla.push_down(data)
    alone = all(track.mute for track in data.nla_tracks)
    compat.assign(strip := nla.add(data, action), action)
    strip.extrapolation = "HOLD" if alone else "HOLD_FORWARD"


def retire(armature: Any, earlier: Any, replace: bool) -> str:
    """Delete or set aside the action that a bake has taken the place of. Gives the reason, if it had to be kept."""
    if not earlier.library:
        nla.remove(armature, earlier, stashed_only=True)
    if earlier.library or earlier.users > earlier.use_fake_user:
        return "is used elsewhere too" * replace
    carried = baked_keys.KEY in earlier
    if replace and carried:
        bpy.data.actions.remove(earlier)
        return ""
    earlier.name, earlier.use_fake_user = f"{earlier.name} (earlier)", True
    if carried:
        stamps.supersede(earlier)
    return "" if carried else "has edits that a bake cannot take over"
