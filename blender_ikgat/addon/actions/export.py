"""A character with its own clips and one for each take, as one FBX or GLB file. The scene is left as it was."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Final

import bpy

from ...core.errors import IKGATError
from ...formats import atomic
from ...formats.settings import Exporting
from .. import compat, quiet
from ..scene import clips as clip_files
from . import output, rest

FBX: Final[dict[str, dict[str, Any]]] = {
    "generic": {},
    "unreal": {
        "axis_forward": "-Y",
        "axis_up": "Z",
        "apply_scale_options": "FBX_SCALE_NONE",
        "mesh_smooth_type": "FACE",
    },
    "unity": {"axis_forward": "-Z", "axis_up": "Y", "apply_scale_options": "FBX_SCALE_ALL"},
    "godot": {"axis_forward": "-Z", "axis_up": "Y", "apply_scale_options": "FBX_SCALE_ALL"},
}
"""Unreal counts in centimetres with Z up, and Unity and Godot in metres with Y up. None wants leaf bones.

glTF fixes metres and Y up itself, and all three convert from that.
"""


def own_clips(armature: Any) -> dict[str, bpy.types.Action]:
    """The character's actions that no bake made: those that it holds, and unused ones that fit its bones."""
    data = armature.animation_data
    held = {data.action, *(strip.action for track in data.nla_tracks for strip in track.strips)} if data else set()
    own = (each for each in bpy.data.actions if each in held or each.users == each.use_fake_user)
    return {
        clip_files.title(action, armature): action
        for action in own
        if action.get(output.FINGERPRINT) is None and compat.moves_bones(action, armature)
    }


def write(armature: Any, takes: Mapping[str, bpy.types.Action], path: Path, settings: Exporting) -> None:
    is_fbx = path.suffix.lower() == ".fbx"
    with ExitStack() as stack:
        stack.enter_context(_on_tracks(armature, own_clips(armature) | dict(takes), named_by_action=not is_fbx))
        stack.enter_context(_selected(_members(armature, settings.mesh)))
        try:
            with (atomic.restoring if is_fbx else atomic.replacing)(path) as target, quiet.quietly():
                (_write_fbx if is_fbx else _write_glb)(target, settings, stack)
        except RuntimeError as error:
            raise IKGATError(
                f"{path} cannot be written: {quiet.reason(error)}. Choose another place or format."
            ) from error


def _write_fbx(path: Path, settings: Exporting, undo: ExitStack) -> None:
    for image in (each for each in bpy.data.images if each.packed_file and not each.library):
        # The exporter tells packed images apart by their paths, which they often lack or share.
        suffix = ".jpg" if image.packed_file.data[:2] == b"\xff\xd8" else Path(image.filepath_raw).suffix or ".png"
        _set(undo, image, "filepath_raw", f"//{bpy.path.clean_name(image.name)}_{image.session_uid}{suffix}")
    bpy.ops.export_scene.fbx(
        filepath=str(path),
        use_selection=True,
        add_leaf_bones=False,
        bake_anim_use_all_actions=False,
        bake_anim_use_nla_strips=True,
        bake_anim_simplify_factor=0,
        path_mode="COPY",
        embed_textures=True,
        **FBX[settings.engine],
    )


def _write_glb(path: Path, settings: Exporting, undo: ExitStack) -> None:
    render = bpy.context.scene.render
    _set(undo, render, "fps_base", 1 / render.fps_base)  # The glTF exporter multiplies by it, where Blender divides.
    bpy.ops.export_scene.gltf(
        filepath=str(path),
        use_selection=True,
        export_animation_mode="ACTIONS",
        export_anim_single_armature=False,
        export_anim_slide_to_zero=True,
        export_leaf_bone=False,
    )


def _members(armature: Any, mesh: bool) -> list[Any]:
    """The armature, what it hangs from and, with `mesh`, what hangs from it or is skinned to it."""
    above = [armature]
    while above[-1].parent:
        above.append(above[-1].parent)
    skinned = [
        each for each in bpy.context.view_layer.objects if each.type == "MESH" and each.find_armature() == armature
    ]
    shapes = {bone.custom_shape for bone in armature.pose.bones}
    return above + [each for each in (*armature.children_recursive, *skinned) if mesh and each not in shapes]


@contextmanager
def _selected(members: list[Any]) -> Iterator[None]:
    layer = bpy.context.view_layer
    before, active, mode = layer.objects.selected[:], layer.objects.active, bpy.context.mode
    hidden = members[0].hide_get()
    try:
        members[0].hide_set(False)
        for each in layer.objects:
            each.select_set(each in members)
        yield
    finally:
        members[0].hide_set(hidden)
        for each in layer.objects:
            each.select_set(each in before)
        layer.objects.active = active
        if mode == "POSE" != bpy.context.mode:
            bpy.ops.object.mode_set(mode="POSE")


@contextmanager
def _on_tracks(armature: Any, clips: Mapping[str, bpy.types.Action], named_by_action: bool) -> Iterator[None]:
    """With each clip on an NLA track of its own, which is where both exporters look for several."""
    data, scene = armature.animation_data or armature.animation_data_create(), bpy.context.scene
    with ExitStack() as undo:
        undo.callback(scene.frame_set, scene.frame_current)
        undo.callback(setattr, armature, "matrix_basis", armature.matrix_basis.copy())
        for bone in armature.pose.bones:
            undo.callback(setattr, bone, "matrix_basis", bone.matrix_basis.copy())
        output.go_home(armature)
        rest.reset(armature, rest.animated(armature))
        if playing := data.action:
            undo.callback(setattr, data, "action_slot", data.action_slot) if compat.SLOTTED else None
            undo.callback(setattr, data, "action", playing)
            data.action = None
        _set(undo, data, "use_nla", True)
        _set(undo, armature.data, "pose_position", "POSE")
        listed = {strip.action for track in data.nla_tracks if len(track.strips) == 1 for strip in track.strips}
        for track in data.nla_tracks:
            _set(undo, track, "is_solo", False)
            _set(undo, track, "mute", True)
            for strip in track.strips:  # An FBX clip has its strip's name, which no other strip may have.
                _set(undo, strip, "name", f"{strip.name} (muted)")
        for name, action in clips.items():
            if named_by_action and not action.library:
                _rename(undo, action, name)
            if named_by_action and action in listed:
                continue
            track = data.nla_tracks.new()
            undo.callback(data.nla_tracks.remove, track)
            strip = track.strips.new(name, int(action.frame_range[0]), action)
            compat.play(strip, action, armature)
            track.name = strip.name = name
            strip.extrapolation, track.mute = "NOTHING", named_by_action
        yield


def _rename(undo: ExitStack, action: bpy.types.Action, name: str) -> None:
    namesake: Any = bpy.data.actions.get((name, None))
    if namesake not in (None, action):
        _set(undo, namesake, "name", f"{name} (own)")
    _set(undo, action, "name", name)


def _set(undo: ExitStack, owner: Any, name: str, value: Any) -> None:
    if getattr(owner, name) != value:
        undo.callback(setattr, owner, name, getattr(owner, name))
        setattr(owner, name, value)
