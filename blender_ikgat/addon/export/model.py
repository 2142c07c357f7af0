"""The character at rest, written by Blender's exporter from plain stand-ins in a scene of their own."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Final

import bpy
import numpy as np
from mathutils import Matrix, Vector

from .. import quiet
from ..scene.sampling import Target
from . import clips, members, meshes, skeleton
from .skeleton import Skeleton
from .temporary import Changes

STAGE: Final = "IK-GAT stage"
_Y_UP: Final = {"axis_forward": "-Z", "axis_up": "Y"}
FBX: Final[dict[str, dict[str, Any]]] = {
    "generic": _Y_UP,
    "unreal": {"axis_forward": "Y", "axis_up": "Z", "mesh_smooth_type": "FACE"},
    "unity": _Y_UP | {"apply_scale_options": "FBX_SCALE_ALL"},
    "godot": _Y_UP | {"apply_scale_options": "FBX_SCALE_ALL"},
}
"""The exporter's options for each engine. glTF itself fixes metres and Y up."""


def metres(scene: Any) -> float:
    """In one of the scene's units."""
    return 1.0 if scene.unit_settings.system == "NONE" else round(scene.unit_settings.scale_length, 7)


def write(path: Path, armature: Any, bones: Skeleton, names: Mapping[Any, str], engine: str, fps: float) -> None:
    """`names` has the stand-in's name for the armature, which must be at rest, and then for each of its members."""
    scene, is_fbx = bpy.context.scene, path.suffix.lower() == ".fbx"
    unit = 0.01 if is_fbx and engine == "unreal" else 1.0
    scale = metres(scene) / unit
    placed = clips.matrices({each: Target(each) for each in names}, np.array([scene.frame_current]), scene)
    worlds = {each: Matrix.Scale(scale, 4) @ Matrix(matrices[0].tolist()) for each, matrices in placed.items()}
    with Changes() as changes:
        surfaces = meshes.of(changes, [each for each in names if each.type in members.WITH_SURFACE], scene)
        stage = changes.made(bpy.data.scenes.new(STAGE))
        stage.unit_settings.scale_length, stage.render.fps = unit, max(round(fps), 1)
        stage.render.fps_base = stage.render.fps / fps
        surfaces[armature] = changes.made(bpy.data.armatures.new(names[armature]))
        stand_ins = {}
        for each, name in names.items():
            stand_ins[each] = changes.made(bpy.data.objects.new(name, surfaces.get(each)))
            stage.collection.objects.link(stand_ins[each])
            if each in surfaces:
                surfaces[each].name = name
        node = _node(worlds[armature], scale, engine, is_fbx)
        stand_ins[armature].matrix_basis = node
        try:
            with _shown(stage, stand_ins[armature]), quiet.quietly():
                _add_bones(stand_ins[armature], armature, bones, worlds[armature])
                _attach(stand_ins, armature, bones, worlds)
                bpy.context.view_layer.update()
                _write_fbx(path, engine, changes) if is_fbx else _write_glb(path)
        except RuntimeError as error:
            raise OSError(0, quiet.reason(error).rpartition("] ")[2]) from error


def names_in_file(armature: Any, names: Mapping[Any, str], engine: str, scene: Any) -> dict[str, str]:
    """Unreal makes a bone of the armature's own node, unless that is named Armature."""
    found = {name: each.name for each, name in names.items()} | {STAGE: scene.name}
    return found | {names[armature]: "Armature"} if engine == "unreal" else found


def _node(world: Matrix, scale: float, engine: str, is_fbx: bool) -> Matrix:
    """Where the armature's own node stands. For an engine it has no rotation and no scale in the file."""
    if engine == "generic":
        return Matrix.LocRotScale(*(world @ Matrix.Scale(1 / scale, 4)).decompose())
    if engine == "unreal":
        return Matrix()
    axes = Matrix.Rotation(np.pi / 2, 4, "X") if is_fbx else Matrix()  # Which the FBX exporter turns back.
    return Matrix.Translation(world.translation.xy.to_3d()) @ axes


def _rigid(matrix: Matrix) -> Matrix:
    """Without scale or mirroring. It keeps the direction of Y, which lies along a bone."""
    y = matrix.col[1].xyz.normalized()
    x = y.cross(matrix.col[2].xyz).normalized()
    return Matrix.Translation(matrix.translation) @ Matrix((x, y, x.cross(y))).transposed().to_4x4()


def _add_bones(stand_in: Any, armature: Any, bones: Skeleton, world: Matrix) -> None:
    to_node = stand_in.matrix_basis.inverted() @ world
    on_floor = stand_in.matrix_basis.inverted() @ Matrix.Translation(world.translation.xy.to_3d())
    bpy.ops.object.mode_set(mode="EDIT")
    try:
        added = {name: stand_in.data.edit_bones.new(name) for name in bones}
        for name, bone in added.items():
            own = armature.data.bones.get(name)
            length = (to_node.to_3x3() @ (own.tail_local - own.head_local)).length if own else 0.1
            bone.tail, bone.use_deform = Vector((0, max(length, 1e-3), 0)), bool(own and own.use_deform)
            bone.matrix = _rigid(to_node @ own.matrix_local) if own else on_floor
            bone.parent = added.get(bones[name])
    finally:
        bpy.ops.object.mode_set(mode="OBJECT")


def _attach(stand_ins: Mapping[Any, Any], armature: Any, bones: Skeleton, worlds: Mapping[Any, Matrix]) -> None:
    """Skin each member, or hang it from what carries it. Its scale goes into its mesh."""
    skeleton_node = stand_ins[armature]
    rigid = {armature: skeleton_node.matrix_basis}
    for member, stand_in in list(stand_ins.items())[1:]:
        if members.is_skinned(member, armature):
            place = rigid[armature]
            stand_in.parent = stand_in.modifiers.new("Armature", "ARMATURE").object = skeleton_node
        else:
            owner, name = next((each for each in members.carriers(member) if each[0] in rigid), (armature, ""))
            bone = armature.data.bones.get(name) if owner == armature else None
            stand_in.parent, above = stand_ins[owner], rigid[owner]
            if bone := bone and skeleton_node.data.bones.get(skeleton.nearest(bone, bones)):
                stand_in.parent_type, stand_in.parent_bone = "BONE", bone.name
                above = above @ bone.matrix_local @ Matrix.Translation((0, bone.length, 0))
            place = rigid[member] = _rigid(worlds[member])
            stand_in.matrix_basis = above.inverted() @ place
        if stand_in.data:
            meshes.transform(stand_in.data, place.inverted() @ worlds[member])


@contextmanager
def _shown(stage: Any, active: Any) -> Iterator[None]:
    """With `stage` in the window, which is where the exporters and Edit mode look."""
    window = bpy.context.window or bpy.context.window_manager.windows[0]
    layer = stage.view_layers[0]
    with Changes() as changes:
        for space in (area.spaces.active for area in window.screen.areas if area.type == "VIEW_3D"):
            # A view leaves its camera when the window turns to a scene that lacks it.
            changes.callback(setattr, space.region_3d, "view_perspective", space.region_3d.view_perspective)
            changes.callback(setattr, space, "camera", space.camera)
        changes.callback(setattr, window, "view_layer", window.view_layer)
        changes.set(window, "scene", stage)
        layer.objects.active = active
        with bpy.context.temp_override(
            window=window, scene=stage, view_layer=layer, object=active, active_object=active
        ):
            yield


def _write_fbx(path: Path, engine: str, changes: Changes) -> None:
    for image in (each for each in bpy.data.images if each.packed_file and not each.library):
        # The exporter tells packed images apart by their paths, which they often lack or share.
        suffix = ".jpg" if image.packed_file.data[:2] == b"\xff\xd8" else Path(image.filepath_raw).suffix or ".png"
        changes.set(image, "filepath_raw", f"//{bpy.path.clean_name(image.name)}_{image.session_uid}{suffix}")
    options: dict[str, Any] = {"add_leaf_bones": False, "bake_anim": False, "path_mode": "COPY", "embed_textures": True}
    bpy.ops.export_scene.fbx(filepath=str(path), **options, **FBX[engine])


def _write_glb(path: Path) -> None:
    bpy.ops.export_scene.gltf(filepath=str(path), use_active_scene=True, export_animations=False)
