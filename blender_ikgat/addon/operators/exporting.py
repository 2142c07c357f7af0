"""The take as SMPL parameters."""

from __future__ import annotations

from typing import Any

import bpy
from bpy.props import EnumProperty, StringProperty
from bpy_extras.io_utils import ExportHelper

from ... import smpl
from ...errors import IKGATError
from ...steps import finish
from .. import baking, fields, modal
from .base import OnArmature, character


class IKGAT_OT_export_smpl(OnArmature, bpy.types.Operator, ExportHelper):  # type: ignore[misc]
    """Solve the take on SMPL's skeleton, and save the pose parameters as an AMASS-style .npz"""

    bl_idname = "ikgat.export_smpl"
    bl_label = "Export SMPL"
    bl_options: Any = set()

    filename_ext = ".npz"
    filter_glob: StringProperty(default="*.npz", options={"HIDDEN"})
    model: EnumProperty(name="Model", items=fields.items(("smpl", "smplx")), default="smpl")

    def execute(self, context: bpy.types.Context) -> set[Any]:
        try:
            job = baking.Job.of(character(context), context.scene)
            smpl.export(finish(job.read(context.scene)), bpy.path.abspath(self.filepath), job.settings, self.model)
        except IKGATError as error:
            return modal.refuse(self, error)
        self.report({"INFO"}, f"Saved {bpy.path.basename(self.filepath)}")
        return {"FINISHED"}


CLASSES = (IKGAT_OT_export_smpl,)
