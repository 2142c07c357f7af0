"""Takes with known rotations, and how far a solver is from them."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from blender_ikgat import estimators
from blender_ikgat.core import rotation
from blender_ikgat.core.motion import Landmarks, Pose
from blender_ikgat.core.roles import both
from blender_ikgat.core.rotation import Array
from blender_ikgat.core.skeleton import Body, default_body
from blender_ikgat.core.steps import finish
from blender_ikgat.estimators.points.cleanup.smoothing import smooth
from blender_ikgat.estimators.settings import Solving
from models.training import clips, observe

PARTS = ("hips", "chest", "head", "upper_arm", "forearm", "hand", "thigh", "shin", "foot")
BONES = (*PARTS[:3], *(bone for part in PARTS[3:] for bone in both(part)))
NOISE = 0.015
PER_FAMILY, LONGEST = 12, 240

Solver = Callable[[Landmarks, Body], Array]
"""Gives the turns (T, J, 3, 3) of the body."""


@dataclass(frozen=True)
class Take:
    family: str
    truth: Pose
    landmarks: Landmarks

    def cut(self, first: int, end: int) -> Take:
        truth = replace(self.truth, turns=self.truth.turns[first:end], hips=self.truth.hips[first:end])
        return Take(self.family, truth, self.landmarks.cut(first, end))


@dataclass(frozen=True)
class Score:
    families: dict[str, Array]
    """For each family, the mean degrees of each of `BONES`."""
    jitter: float
    """Degrees by which a bone's error changes from one frame to the next."""
    rate: float
    """Frames in a second of processor time."""

    @property
    def bones(self) -> Array:
        return np.mean(list(self.families.values()), 0)

    @property
    def parts(self) -> Array:
        return np.r_[self.bones[:3], self.bones[3:].reshape(-1, 2).mean(1)]

    @property
    def mean(self) -> float:
        return float(self.bones.mean())

    def over(self, families: Iterable[str]) -> float:
        return float(np.mean([self.families[family] for family in families]))


def listed(mocap: Path) -> tuple[list[tuple[Path, str]], list[tuple[Path, str]]]:
    """The files to train on, and those to score. A folder that marks no `test` clips gives every fifth."""
    training = clips.listing(mocap)
    held = list(dict.fromkeys([*clips.listing(mocap, "test"), *clips.listing(mocap, "scored")]))
    if not held or held == training:
        training, held = [entry for index, entry in enumerate(training) if index % 5] or training, training[::5]
    return training, held


def held_out(mocap: Path) -> list[clips.Clip]:
    """Some of each family's clips to score."""
    _, held = listed(mocap)
    families = defaultdict(list)
    for path, family in held:
        families[family].append(path)
    # A family of one or two clips would count as much as any other.
    ample = {family: paths for family, paths in families.items() if len(paths) >= 3} or families
    chosen = [(paths[i], family) for family, paths in ample.items() for i in _spread(len(paths), PER_FAMILY)]
    if not (found := clips.readable(chosen)):
        raise SystemExit(f"{mocap} holds no humanoid BVH. Name a folder that does.")
    return found


def split(mocap: Path) -> tuple[list[clips.Clip], list[clips.Clip]]:
    return clips.readable(listed(mocap)[0]), held_out(mocap)


def _spread(count: int, most: int) -> Array:
    return np.unique(np.linspace(0, count - 1, most).astype(int))


def takes(held: Iterable[clips.Clip], roles: Collection[str], noise: float, turn: Array | None = None) -> list[Take]:
    """Each clip as a tracker of `roles` sees it, smoothed. Every solver gets the same."""
    random, turn, result = np.random.default_rng(0), np.eye(3) if turn is None else turn, []
    for clip in held:
        truth = Pose(clip.pose.body, turn @ clip.pose.turns[:LONGEST], clip.pose.hips[:LONGEST] @ turn.T)
        result.append(Take(clip.family, truth, smooth(observe.observe(truth, clip.fps, roles, noise, random))))
    return result


def ours(name: str) -> Solver:
    return lambda landmarks, body: finish(estimators.solve(landmarks, body, Solving(name))).turns


def on_another_rig(solver: Solver) -> Solver:
    """`solver` is given the default body, and so knows nothing of the performer's proportions or rest pose."""
    other = default_body()

    def solve(landmarks: Landmarks, body: Body) -> Array:
        bones = [other.index(role) if role in other else 0 for role in body.roles]
        return solver(landmarks, other)[:, bones] @ other.frames[bones] @ rotation.inverse(body.frames)

    return solve


def score(solver: Solver, some: Sequence[Take], window: Callable[[int], slice] = lambda count: slice(None)) -> Score:
    """Only the frames in `window` count towards the error."""
    errors, jitters, seconds = defaultdict(list), [], 0.0
    solver(some[0].landmarks.cut(0, 2), some[0].truth.body)  # Loading is not solving.
    for take in some:
        start = time.process_time()
        turns = solver(take.landmarks, take.truth.body)
        seconds += time.process_time() - start
        bones = [take.truth.body.index(bone) for bone in BONES]
        off = (rotation.inverse(take.truth.turns) @ turns)[window(len(turns))][:, bones]
        errors[take.family].append(np.degrees(rotation.distance(off, np.eye(3))).mean(0))
        jitters.append(np.degrees(rotation.distance(off[1:], off[:-1])).mean())
    families = {family: np.mean(values, 0) for family, values in errors.items()}
    return Score(families, float(np.mean(jitters)), sum(len(take.truth) for take in some) / seconds)


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *rows))
