"""What the fit to the skin costs: its share of a bake, and the time to measure a very large mesh."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np

import blender_ikgat
from blender_ikgat import fitting, pipeline
from blender_ikgat.addon import baking
from blender_ikgat.addon.scene import armature as armatures
from blender_ikgat.addon.scene import skin
from blender_ikgat.core.motion import Points
from blender_ikgat.core.steps import finish

from . import bake

ROUNDS = 5
GIRTHS = {"Slim": 1.0, "Fat, with its arms against it in every frame": 2.0}
LARGE = 1_000_000


def run(mocap: Path) -> str:
    if not hasattr(bpy.types.Object, "ikgat"):
        blender_ikgat.register()
    points = bake._take(mocap)
    lines = ["## The fit to the skin\n", "| Character | Bake, ms | Of that the fit, ms | Share |", "|---" * 4 + "|"]
    for title, girth in GIRTHS.items():
        whole, fitted, plain = np.min([_times(_character(points, girth)) for _ in range(ROUNDS)], 0)
        lines.append(
            f"| {title} | {1000 * whole:.0f} | {1000 * (fitted - plain):.0f} | {(fitted - plain) / whole:.0%} |"
        )
    armature = _character(points[:30], 1.0)
    count = _subdivide(armature.children[0])
    first, again = (_seconds(lambda: armatures.for_baking(armature, {})) for _ in range(2))
    return "\n".join(
        [
            *lines,
            f"\n{bake.FRAMES:,} frames of clean points, the quickest kind of bake, with no cached performance: "
            f"processor time, the best of {ROUNDS}. The fit's time is what `--no-fit-skin` saves. A mesh of "
            f"{count:,} vertices takes {first:.2f} s to measure, and {again:.2f} s to recognise in each later bake.",
        ]
    )


def _character(points: Points, girth: float) -> Any:
    """The mannequin as a character in its own right, with its trunk `girth` times as wide and as deep."""
    armature = bake._scene(points, skinned=True)
    del armature.data[skin.PLAIN]
    mesh = armature.children[0]
    trunk = {group.index for group in mesh.vertex_groups if group.name.startswith(("Hips", "Spine"))}
    for vertex in mesh.data.vertices:
        if vertex.groups and vertex.groups[0].group in trunk:
            vertex.co.xy *= 1 + (girth - 1) * float(np.interp(vertex.co.z, (1.15, 1.45), (1, 0)))
    return armature


def _times(armature: Any) -> tuple[float, float, float]:
    """The Bake button, and the fitting alone with the skin and without."""
    pipeline.CACHE.clear()
    whole = _seconds(bpy.ops.ikgat.bake)
    job = baking.Job.of(armature, bpy.context.scene)
    done = pipeline.bake(finish(job.read(bpy.context.scene)), armatures.for_baking(armature, {}), job.settings)
    settings = job.settings.retargeting
    arguments = done.performance, done.pose, fitting.bind(done.rig, done.performance, settings)
    fitted = _seconds(lambda: fitting.fit(*arguments, settings))
    return whole, fitted, _seconds(lambda: fitting.fit(*arguments, replace(settings, fit_skin=False)))


def _subdivide(mesh: Any) -> int:
    """To at least `LARGE` vertices."""
    modifier = mesh.modifiers.new("Subdivision", "SUBSURF")
    modifier.levels = int(np.ceil(np.log(LARGE / len(mesh.data.vertices)) / np.log(4)))
    modifier.subdivision_type = "SIMPLE"
    mesh.data = bpy.data.meshes.new_from_object(mesh.evaluated_get(bpy.context.evaluated_depsgraph_get()))
    mesh.modifiers.remove(modifier)
    return len(mesh.data.vertices)


def _seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start
