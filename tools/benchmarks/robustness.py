"""How the error grows with fewer points, more noise, and bodies that are not upright."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from blender_ikgat.core import rotation
from blender_ikgat.core.skeleton import LEFT
from models.training.observe import LAYOUTS

from . import plots, scoring
from .scoring import NOISE, Take

SOLVERS = ("ikgat", "analytic")
NOISES = (0, 0.01, 0.02, 0.03, 0.04, 0.05)
MISSING = (0, 0.1, 0.2, 1 / 3)


def run(mocap: Path) -> str:
    held = scoring.held_out(mocap)
    joints = LAYOUTS["joints"]
    cases = {"Every joint, exact": scoring.takes(held, joints, 0)}
    for title, layout in (("Every joint", "joints"), ("COCO WholeBody", "wholebody"), ("COCO 17", "coco17")):
        cases[f"{title}, {100 * NOISE} cm of noise"] = scoring.takes(held, LAYOUTS[layout], NOISE)
    for limb, parts in (("arm", ("elbow", "wrist")), ("leg", ("knee", "ankle", "toe"))):
        cases[f"Exact, with no left {limb}"] = scoring.takes(held, set(joints) - {f"left_{part}" for part in parts}, 0)
    for title, degrees in (("lying on the back", -90), ("face down", 90), ("upside down", 180)):
        cases[f"Exact, turned to be {title}"] = scoring.takes(
            held, joints, 0, rotation.about(LEFT, np.radians(degrees))
        )
    by_noise = np.array([_errors(scoring.takes(held, joints, noise)) for noise in NOISES])
    by_loss = np.array([_errors(_thinned(cases["Every joint, exact"], share)) for share in MISSING])

    with plots.panels("robustness", 2) as (left, right):
        for axes, steps, errors, label in (
            (left, NOISES, by_noise, "noise, cm"),
            (right, MISSING, by_loss, "points missing, %"),
        ):
            axes.plot(100 * np.array(steps), errors, marker="o", label=SOLVERS)
            axes.set(xlabel=label, ylabel="mean degrees", ylim=(0, None))
        left.legend(frameon=False)
    results = {title: _errors(takes) for title, takes in cases.items()}
    results |= {"Every joint, 5 cm of noise": by_noise[-1], "Exact, a third of the points missing": by_loss[-1]}
    rows = [[title, *(f"{error:.1f}" for error in errors)] for title, errors in results.items()]
    return f"""## Other layouts, noise and missing points

{scoring.table(["Points", *(f"`{name}`" for name in SOLVERS)], rows)}

![Error against noise, and against missing points](images/robustness.png)

Mean degrees over the same bones and clips as above. Missing points are drawn at random for each take, and are
missing throughout. A turned take is the same motion, rotated whole."""


def _errors(takes: Sequence[Take]) -> list[float]:
    return [scoring.score(scoring.ours(name), takes).mean for name in SOLVERS]


def _thinned(takes: Sequence[Take], share: float) -> list[Take]:
    random, result = np.random.default_rng(0), []
    for take in takes:
        positions = take.landmarks.positions.copy()
        positions[:, random.permutation(positions.shape[1])[: round(share * positions.shape[1])]] = np.nan
        result.append(replace(take, landmarks=replace(take.landmarks, positions=positions)))
    return result
