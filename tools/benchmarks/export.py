"""Each format through the operator, the API and the command, beside Blender's own exporter; and the start-up."""

from __future__ import annotations

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import bpy

import blender_ikgat as ikgat
from blender_ikgat import pipeline
from blender_ikgat.addon import quiet
from tools import synthetic
from tools.benchmarks.long_take import COMMAND, process
from tools.plain_csv import write_csv

FRAMES = (3_500, 35_000)
FORMATS = ("glb", "fbx", "vrma", "npz", "bvh", "csv", "blend")
operators: Any = bpy.ops


def seconds(work: Callable[[], object]) -> float:
    pipeline.CACHE.clear()
    start = time.process_time()
    with quiet.quietly():
        work()
    return time.process_time() - start


def in_blender(source: Path) -> dict[str, tuple[float, float]]:
    """By format, the seconds that our operator and Blender's take to write the baked mannequin. 0 if there is none."""
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.render.fps = 30
    seconds(partial(operators.ikgat.import_points, filepath=str(source), bake=True))
    armature = bpy.context.object
    for each in bpy.context.view_layer.objects:
        each.select_set(armature in (each, each.parent))
    bvh = partial(operators.export_anim.bvh, frame_start=1, frame_end=bpy.context.scene.frame_end)
    fbx = {"bake_anim_use_nla_strips": False, "bake_anim_use_all_actions": False, "bake_anim_simplify_factor": 0}
    pairs = {
        "glb": (operators.ikgat.export, partial(operators.export_scene.gltf, use_selection=True)),
        "fbx": (operators.ikgat.export, partial(operators.export_scene.fbx, use_selection=True, **fbx)),
        "vrma": (operators.ikgat.export, None),
        "npz": (operators.ikgat.export_smpl, None),
        "bvh": (None, bvh),
    }

    def timed(operator: Any, suffix: str) -> float:
        return seconds(partial(operator, filepath=str(source.with_name(f"out.{suffix}")))) if operator else 0.0

    return {suffix: (timed(ours, suffix), timed(theirs, suffix)) for suffix, (ours, theirs) in pairs.items()}


def rows(folder: Path, frames: int) -> dict[str, list[float]]:
    """By format: the seconds of the operator, of Blender's exporter, of the API and of the command, and its bytes."""
    write_csv(points := synthetic.points_of(synthetic.walk(frames / 30)), source := folder / "take.csv")
    found, in_scene = {}, in_blender(source)
    for suffix in FORMATS:
        out = folder / f"out.{suffix}"
        api = seconds(partial(ikgat.export, {"take": points}, out))
        found[suffix] = [*in_scene.get(suffix, (0, 0)), api, *process(*COMMAND, "bake", source, "-o", out)]
    return found


def start_up(folder: Path) -> str:
    write_csv(synthetic.points_of(synthetic.walk(1)), source := folder / "second.csv")
    runs = {
        "Python importing numpy and onnxruntime": ("-c", "import numpy, onnxruntime"),
        "`ikgat bake --help`": (*COMMAND, "bake", "--help"),
        "A take of one second, to BVH": (*COMMAND, "bake", source, "-o", folder / "second.bvh"),
        "Python importing bpy": ("-c", "import bpy"),
        "A take of one second, to GLB": (*COMMAND, "bake", source, "-o", folder / "second.glb"),
    }
    lines = (f"| {name} | {min(process(*words)[0] for _ in range(5)):.2f} |" for name, words in runs.items())
    return "\n".join(["| start-up, the best of 5 | seconds |", "|---|---|", *lines])


def run(mocap: Path) -> str:
    ikgat.register()
    with tempfile.TemporaryDirectory() as folder:
        rows(Path(folder), 30)  # The first use of each exporter imports it.
        small, large = (rows(Path(folder), frames) for frames in FRAMES)
        started = start_up(Path(folder))
    lines = ["| format | frames | operator | Blender's exporter | times as fast | API | command | its peak memory |"]
    lines.append("|---" * 8 + "|")
    for suffix in FORMATS:
        for frames, (ours, theirs, api, command, peak) in zip(FRAMES, (small[suffix], large[suffix]), strict=True):
            cells = [f"{each:.2f}" if each else "" for each in (ours, theirs, api, command)]
            cells.insert(2, f"{theirs / ours:.1f}" if ours and theirs else "")
            lines.append(f"| {suffix} | {frames:,} | {' | '.join(cells)} | {peak / 1e9:.2f} GB |")
    growth = max(
        b / a for suffix in FORMATS for a, b in zip(small[suffix][:4:2], large[suffix][:4:2], strict=True) if a
    )
    method = (
        "A generated walk on the skinned mannequin, in seconds of processor time. The operator and Blender's own "
        "exporter write a take that is baked already, except for SMPL, which is baked again on its own body. "
        "The API bakes and writes. The command also starts Python and reads a CSV file. "
        f"Through the operator and the API, ten times the frames take at most {growth:.1f} times as long."
    )
    return "\n".join(["## Export", "", method, "", *lines, "", started])
