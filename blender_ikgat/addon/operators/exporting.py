"""The character's takes as a file for an engine, and the current take as SMPL parameters."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import bpy
from bpy.props import EnumProperty, StringProperty
from bpy_extras.io_utils import ExportHelper

from ... import pipeline
from ...core.errors import IKGATError
from ...core.steps import finish
from ...formats import smpl
from ...formats.settings import Exporting
from .. import baking, export, fields, modal
from ..actions import take_list
from ..scene import armature as armatures
from .base import OnArmature, character

FORMATS = {
    "glb": "glTF: the character and a clip for each take",
    "fbx": "FBX: the character and a clip for each take",
    "vrma": "VRM Animation: the current take, for any VRM avatar",
}


class IKGAT_OT_export(OnArmature, bpy.types.Operator, ExportHelper):  # type: ignore[misc]
    """Save the character with a named clip for each baked take, for a game engine or a VRM player"""

    bl_idname = "ikgat.export"
    bl_label = "Export"
    bl_options: Any = set()

    filter_glob: StringProperty(default=";".join(f"*.{name}" for name in FORMATS), options={"HIDDEN"})
    format: EnumProperty(name="Format", description="The kind of file", items=fields.items(FORMATS), default="glb")

    @property
    def filename_ext(self) -> str:
        return f".{self.format}"

    def draw(self, context: bpy.types.Context) -> None:
        self.layout.use_property_split, self.layout.use_property_decorate = True, False
        self.layout.prop(self, "format")
        for setting in fields.options(Exporting) if self.format != "vrma" else ():
            self.layout.prop(character(context).ikgat.exporting, setting.name)

    def execute(self, context: bpy.types.Context) -> set[Any]:
        armature, path = character(context), Path(bpy.path.abspath(self.filepath))
        if path.suffix.lower()[1:] not in FORMATS:
            path = path.with_name(path.name + self.filename_ext)
        try:
            count = self._write(armature, context.scene, path)
        except IKGATError as error:
            return modal.refuse(self, error)
        self.report({"INFO"}, f"Saved {count} clip{'s' * (count != 1)} in {path.name}")
        return {"FINISHED"}

    def _write(self, armature: Any, scene: Any, path: Path) -> int:
        if reason := baking.hindrance(armature):
            raise IKGATError(reason)
        takes = take_list.clips(armature)
        rig = armatures.for_baking(armature, armature.ikgat.bone_map())
        if path.suffix.lower() != ".vrma":
            return export.write(
                armature,
                rig.roles["hips"],
                takes,
                path,
                Exporting(**fields.values(armature.ikgat.exporting, Exporting)),
            )
        current = take_list.current(armature.ikgat)
        if not (current and current.action):
            raise IKGATError(f"'{armature.name}' has no baked take to export. Bake one first.")
        export.write_vrma(armature, rig, next(take for take in takes if take.action == current.action), path)
        return 1


class IKGAT_OT_export_smpl(OnArmature, bpy.types.Operator, ExportHelper):  # type: ignore[misc]
    """Solve the take on SMPL's skeleton, and save the pose parameters as an AMASS-style .npz"""

    bl_idname = "ikgat.export_smpl"
    bl_label = "Export SMPL"
    bl_options: Any = set()

    filename_ext = ".npz"
    filter_glob: StringProperty(default="*.npz", options={"HIDDEN"})
    model: EnumProperty(name="Model", description="The body", items=fields.items(("smpl", "smplx")), default="smpl")

    def execute(self, context: bpy.types.Context) -> set[Any]:
        try:
            job = baking.Job.of(character(context), context.scene)
            points = finish(job.read(context.scene))
            bake = pipeline.bake(points, smpl.rig_of(self.model), job.settings.for_another_rig())
            smpl.write(bpy.path.abspath(self.filepath), bake.rig, bake.motion, self.model)
        except IKGATError as error:
            return modal.refuse(self, error)
        self.report({"INFO"}, f"Saved {bpy.path.basename(self.filepath)}")
        return {"FINISHED"}


CLASSES = (IKGAT_OT_export, IKGAT_OT_export_smpl)
