"""The classical solvers: whole bakes, five handles from rest, a drag, and a tail."""

from __future__ import annotations

import gc
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from blender_ikgat import estimators, rigs
from blender_ikgat.core import rotation
from blender_ikgat.core.motion import Pose
from blender_ikgat.core.roles import FINGERS, both
from blender_ikgat.core.rotation import Array
from blender_ikgat.core.skeleton import UP, Rig, default_body
from blender_ikgat.core.steps import finish
from blender_ikgat.estimators.settings import Solving
from blender_ikgat.ik import body_chain, joint_limits
from blender_ikgat.ik.problem import Goals, Problem, reach
from blender_ikgat.posing import Handle, Poser
from blender_ikgat.posing.methods import QUICK_STEPS, method_of
from tools import synthetic

from . import scoring, slsqp

HANDLES = ("head", *both("hand", "foot"))
SUITS = {
    Solving("optimise"): "Posing: one pose for the handles, wherever the mouse has been",
    Solving("jacobian"): "Posing on a slow machine; long chains",
    Solving("jacobian", inverse="pseudo"): "Comparison: no gain over damping",
    Solving("jacobian", inverse="transpose"): "Comparison: slow to close in",
    Solving("analytic"): "Fast bakes; moving one limb and nothing else",
    Solving("ccd"): "Chains that should bend most at the tip",
    Solving("fabrik"): "Ropes and tails with no limits",
}


def run(mocap: Path) -> str:
    takes = [clip.pose for clip in scoring.held_out(mocap)]
    # Captures hold a few poses that no joint within its limits could take, and those have no solution to find.
    takes = [replace(take, turns=joint_limits.clamp(take.body, take.turns.astype(float))) for take in takes]
    baked, rig = sorted(takes, key=len)[-2:], _rig_of_65()
    lines = [
        "## Which solver suits what",
        "",
        "| Solver | Bake, cm | Bake, frames/s | Five handles within 1 mm | Median miss, mm | Drag steps/s "
        "| Tail within 1 mm | Tail, ms | Suits |",
        "|---|--:|--:|--:|--:|--:|--:|--:|---|",
    ]
    for settings, suits in SUITS.items():
        name = settings.solver + ("" if settings.inverse == "damped" else f", {settings.inverse}")
        (cm, fps), misses = _bake(baked, settings), np.concatenate([_five_handles(t, settings) for t in takes])
        tail = "- | -" if settings.solver == "analytic" else "{:.0%} | {:.1f}".format(*_tail(settings))
        lines.append(
            f"| `{name}` | {cm:.2f} | {fps:,.0f} | {(misses < 1).mean():.1%} | {np.median(misses):.2f} "
            f"| {_drag(rig, settings):.0f} | {tail} | {suits} |"
        )
    method = (
        f"Bakes are of {sum(map(len, baked)):,} frames of exact joints, and cm is the joints' mean error. "
        f"The five handles are head, hands and feet of {len(misses)} poses from test clips, clamped to the limits, "
        "solved from the rest pose; a miss is the worst of the five. A drag step is one warm `Poser.solve` on a "
        f"{len(rig.names)}-bone rig, natural twist included: a hand circles while the other hand and the feet are "
        "pinned. The tail has 12 bones, and reaches from straight for points all around."
    )
    return "\n".join([*lines, "", method, "", slsqp.compare(_circle(), len(rig.names)), "", _in_blender(rig)])


def _bake(takes: Sequence[Pose], settings: Solving) -> tuple[float, float]:
    errors, seconds = [], 0.0
    for take in takes:
        landmarks, started = synthetic.landmarks_of(take), time.process_time()
        pose = finish(estimators.solve(landmarks, take.body, settings))
        seconds += time.process_time() - started
        apart = pose.positions() - take.positions()
        errors.append(rotation.length(apart - apart.mean((0, 1))).mean())
    return 100 * float(np.mean(errors)), sum(map(len, takes)) / seconds


def _five_handles(take: Pose, settings: Solving) -> Array:
    """The worst miss in millimetres for some frames. The body starts at rest, over the hips and facing their way."""
    body, frames = take.body, np.linspace(0, len(take) - 1, 10).astype(int)
    joints = np.array([body.index(role) for role in HANDLES])
    facing = rotation.about(UP, rotation.twist_angle(take.turns[frames, 0], UP))[:, None] @ body.frames
    hips = take.hips[frames] * (1, 1, 0) + body.rest[0] * UP
    chain = body_chain.rooted(body_chain.chain_of(body), facing[:, 0], hips)
    rest, targets = chain.values_of(facing, hips), take.positions()[frames][:, joints]
    problem = Problem(chain, rest, Goals(joints, targets, np.ones(len(joints))))
    values = reach(problem, rest, method_of(settings, body, body.frames))
    return 1000 * rotation.length(chain.place(values).positions[:, joints] - targets).max(1)


def _rig_of_65() -> Rig:
    """As Mixamo's: the body, four bones in each finger, and ends for head and toes."""
    rig = rigs.rig_of(default_body())
    bones = [index for index, name in enumerate(rig.names) if name in rig.roles.values()]
    names, rest = [rig.names[bone] for bone in bones], list(rig.rest[bones])
    parents = [bones.index(rig.parents[bone]) if rig.parents[bone] in bones else -1 for bone in bones]
    strands = [(hand, finger, 4) for hand in both("hand") for finger in FINGERS]
    for role, word, count in [*strands, *((role, "end", 1) for role in ("head", *both("toe")))]:
        parent = names.index(rig.roles[role])
        for number in range(1, count + 1):
            names.append(f"{role}_{word}{number}")
            rest.append(rest[parent] @ np.array([[1, 0, 0, 0], [0, 1, 0, 0.04], [0, 0, 1, 0], [0, 0, 0, 1]]))
            parents.append(parent)
            parent = len(names) - 1
    return Rig(tuple(names), tuple(parents), np.array(rest), rig.roles)


def _circle() -> Array:
    """The offsets of a dragged left hand: twice round a circle in front of the body, 2 cm at a step."""
    angles = np.linspace(0, 4 * np.pi, 200)[1:]
    return np.column_stack([0.3 * (np.cos(angles) - 1), -0.45 * np.abs(np.sin(angles / 2)), 0.3 * np.sin(angles)])


def _rate(step: Callable[[Array], object]) -> float:
    gc.collect()
    started = time.process_time()
    for offset in _circle():
        step(offset)
    return len(_circle()) / (time.process_time() - started)


def _drag(rig: Rig, settings: Solving) -> float:
    poser, pins = Poser(rig, settings=settings), ("right_hand", *both("foot"))
    origin = np.asarray(poser.handle("left_hand").position)
    return _rate(lambda offset: poser.solve({"left_hand": Handle(origin + offset)}, pins, QUICK_STEPS))


def _in_blender(rig: Rig) -> str:
    import bpy

    import blender_ikgat
    from blender_ikgat.addon.posing.drag import Drag

    if ours := not hasattr(bpy.types.Object, "ikgat"):
        blender_ikgat.register()
    bpy.ops.wm.read_homefile(use_empty=True)
    armature = bpy.data.objects.new("Rig", bpy.data.armatures.new("Rig"))
    bpy.context.scene.collection.objects.link(armature)
    bpy.context.view_layer.objects.active = armature
    bpy.ops.object.mode_set(mode="EDIT")
    bones = armature.data.edit_bones
    for name, parent, rest in zip(rig.names, rig.parents, rig.rest, strict=True):
        bone = bones.new(name)
        bone.head, bone.tail = rest[:3, 3], rest[:3, 3] + 0.04 * rest[:3, 1]
        bone.parent = bones[rig.names[parent]] if parent >= 0 else None
    bpy.ops.object.mode_set(mode="POSE")
    bpy.ops.ikgat.pin(bone="right_hand")
    drag = Drag(armature, "left_hand")

    def step(offset: Array) -> None:
        drag.move(offset.tolist(), (0, 0, 0), quick=True)
        bpy.context.view_layer.update()

    rate = _rate(step)
    bpy.ops.wm.read_homefile(use_empty=True)
    if ours:
        blender_ikgat.unregister()
    return f"In Blender, with the bones set and the armature evaluated, that drag runs at {rate:.0f} steps a second."


def _tail(settings: Solving) -> tuple[float, float]:
    """The share of targets that are reached, and milliseconds for each."""
    names, rest = tuple(f"tail{number}" for number in range(12)), np.tile(np.eye(4), (12, 1, 1))
    rest[:, 1, 3] = np.arange(12) / 12
    rig, random = Rig(names, tuple(range(-1, 11)), rest), np.random.default_rng(0)
    targets = rotation.unit(random.normal(size=(20, 3))) * random.uniform(0.2, 0.95, (20, 1))
    posers = [Poser(rig, settings=settings, chain=dict.fromkeys(names, 1 / 12)) for _ in targets]
    started = time.process_time()
    reached = [not poser.solve({names[-1]: Handle(at)}).unreached for poser, at in zip(posers, targets, strict=True)]
    return float(np.mean(reached)), 1000 * (time.process_time() - started) / len(targets)
