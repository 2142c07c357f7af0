"""The Bake button beside what users do without it: constraints and Bake Action. Then the time of each stage."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import bpy
import numpy as np

import blender_ikgat
from blender_ikgat import pipeline, rigs
from blender_ikgat.addon import baking, compat
from blender_ikgat.addon.actions import keys, mannequin, takes
from blender_ikgat.addon.scene import armature as armatures
from blender_ikgat.core.motion import Points
from blender_ikgat.core.roles import JOINT_OF, LIMBS, both
from blender_ikgat.core.steps import finish
from blender_ikgat.landmarks import points_of, to_landmarks
from blender_ikgat.landmarks.settings import Reading
from tools import synthetic

from . import camera, scoring

T = TypeVar("T")

FRAMES = 3000
ROUNDS = 7
TWO_MINUTES = 3600
AIMS = {"hips": "spine", "chest": "neck", "neck": "head"} | {
    bone: child
    for bone, child in (
        *(pair for limb in LIMBS for pair in (limb[:2], limb[1:])),
        *zip(both("clavicle", "foot"), both("upper_arm", "toe"), strict=True),
    )
}
"""From a bone to the one at whose point its constraint aims."""


def run(mocap: Path) -> str:
    if not hasattr(bpy.types.Object, "ikgat"):
        blender_ikgat.register()
    points = _take(mocap)
    rows = []
    cases = ("A webcam take, skinned", _filmed(mocap), True), ("Clean points, skinned", points, True)
    for title, source, skinned in (*cases, ("Clean points, the armature alone", points, False)):
        bakes = _constrain_and_bake, lambda armature: bpy.ops.ikgat.bake()
        theirs, ours = np.min([[_timed(bake, _scene(source, skinned))[0] for bake in bakes] for _ in range(ROUNDS)], 0)
        rows.append(f"| {title} | {FRAMES / theirs:,.0f} | {FRAMES / ours:,.0f} | {theirs / ours:.1f} |")
    runs = [_stages(_scene(points, skinned=False)) for _ in range(ROUNDS)]
    stages = {stage: min(each[stage] for each in runs) for stage in runs[0]}
    stages["The report, and Blender's own updates"] = max(0, ours - sum(stages.values()))
    rounds = [_edits(mocap) for _ in range(3)]
    edits = {step: min(each[step] for each in rounds) for step in rounds[0]}
    return "\n".join(
        [
            "## The Bake button\n",
            "| Mannequin | Constraints and Bake Action, frames/s | Bake, frames/s | Speed-up |",
            "|---|---|---|---|",
            *rows,
            "\n| Stage | ms | Share |",
            "|---|---|---|",
            *(f"| {stage} | {1000 * t:.0f} | {t / sum(stages.values()):.0%} |" for stage, t in stages.items()),
            f"\n{FRAMES:,} frames of empties in Blender {bpy.app.version_string}, the best of "
            f"{ROUNDS} runs by the clock on the wall, in which the two take turns. "
            "The constraints only aim limbs, trunk and feet, so they do less.",
            "\n| Step on a two-minute webcam take | ms | Share of the first bake |",
            "|---|---|---|",
            *(f"| {step} | {1000 * t:.0f} | {t / edits['First bake']:.0%} |" for step, t in edits.items()),
            f"\nThe panel's operators on the skinned mannequin, the best of {len(rounds)} runs.",
        ]
    )


def _take(mocap: Path) -> Points:
    """The first clip that has every joint to aim at, played back and forth."""
    wanted = {*AIMS, *AIMS.values()}
    pose = next(
        (clip.pose for clip in scoring.held_out(mocap) if wanted <= set(clip.pose.body.roles)), synthetic.walk()
    )
    points = synthetic.points_of(pose)
    positions = np.pad(points.positions, ((0, FRAMES), (0, 0), (0, 0)), "reflect")[:FRAMES]
    return replace(points, positions=positions, times=np.arange(FRAMES) / 30)


def _filmed(mocap: Path) -> Points:
    """MediaPipe's world landmarks as empties have them: Z up, and with no visibility."""
    points = points_of(to_landmarks(camera.takes_for(mocap)[0].points, Reading()))
    positions = np.pad(points.positions, ((0, FRAMES), (0, 0), (0, 0)), "reflect")[:FRAMES]
    return Points(points.names, positions, np.arange(FRAMES) / 30)


def _edits(mocap: Path) -> dict[str, float]:
    """The seconds that each step takes, on a take that has its image landmarks."""
    points = points_of(to_landmarks(camera.takes_for(mocap)[0].points, Reading()))
    rows = np.pad(np.arange(len(points.times)), (0, TWO_MINUTES), "reflect")[:TWO_MINUTES]
    bpy.ops.wm.read_homefile(use_empty=True)
    scene, ops = bpy.context.scene, bpy.ops.ikgat
    scene.render.fps, armature = 30, mannequin.add(rigs.mannequin_for(), bpy.context)
    long_take = replace(points[rows], times=np.arange(TWO_MINUTES) / 30)
    armature.ikgat.source = takes.add("Take", long_take, 1.0, scene, understood=True)
    pipeline.CACHE.clear()
    steps = {
        "First bake": ops.bake,
        "Correction": lambda: ops.add_correction(frame=1800, offset=(0, 0, 0.1)),
        "Cut a clip of ten seconds": lambda: ops.cut_clip(first=1000, last=1300),
        "Join that clip to itself": lambda: ops.join_takes(first=1, second=1),
    }
    return {step: _timed(work)[0] for step, work in steps.items()}


def _scene(points: Points, skinned: bool) -> Any:
    """The mannequin, and plain empties such as any importer makes."""
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    scene.render.fps, scene.frame_end = 30, FRAMES
    armature = mannequin.add(rigs.mannequin_for(), bpy.context)
    if not skinned:
        bpy.data.objects.remove(armature.children[0])
    armature.ikgat.source = takes.add("Take", points, 1.0, scene, understood=False)
    takes.make_empties(armature.ikgat.source, scene)
    armature.ikgat.source.ikgat.version = 0
    bpy.context.view_layer.update()
    pipeline.CACHE.clear()
    return armature


def _timed(work: Callable[..., T], *arguments: Any) -> tuple[float, T]:
    start = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - start, result


def _constrain_and_bake(armature: Any) -> None:
    bones = {role: armature.pose.bones[name] for role, name in rigs.mannequin_for().roles.items()}
    empties = armature.ikgat.source.objects
    bones["hips"].constraints.new("COPY_LOCATION").target = empties.get("pelvis") or empties["left_hip"]
    for role, child in AIMS.items():
        if JOINT_OF[child] in empties:
            bones[role].constraints.new("DAMPED_TRACK").target = empties[JOINT_OF[child]]
    bpy.ops.object.mode_set(mode="POSE")
    for role, bone in bones.items():
        compat.select(bone, role in AIMS)
    bpy.ops.nla.bake(frame_start=1, frame_end=FRAMES, visual_keying=True, clear_constraints=True, bake_types={"POSE"})


def _stages(armature: Any) -> dict[str, float]:
    seconds: dict[str, float] = {}

    def stage(title: str, work: Callable[[], T]) -> T:
        seconds[title], result = _timed(work)
        return result

    job = baking.Job.of(armature, bpy.context.scene)
    settings = job.settings
    points = stage("Reading the empties", lambda: finish(job.read(bpy.context.scene)))
    rig = stage("Reading and recognising the rig", lambda: rigs.recognise(armatures.read(armature)))
    pipeline.CACHE.clear()
    stage("Matching, clean-up and grounding", lambda: finish(pipeline.prepare(points, settings)))
    stage("Solving", lambda: finish(pipeline.performance(points, settings, rigs.body_of(rig))))
    motion = stage("Fitting to the character", lambda: pipeline.bake(points, rig, settings).motion)
    stage("Writing the keys", lambda: keys.write(armature, motion, "Stages"))
    return seconds
