"""Rotation error, jitter and speed: IK-GAT beside other libraries and a pose prior."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import torch

from models.training.observe import LAYOUTS

from . import peers, plots, pose_prior, scoring
from .scoring import NOISE, PARTS, Score, Take

WINDOW, WINDOW_EVERY = 8, 3
SHIPPED = "**IK-GAT as shipped**"


def run(mocap: Path) -> str:
    torch.set_num_threads(1)
    training, held = scoring.split(mocap)
    sets = [scoring.takes(held, LAYOUTS["joints"], noise) for noise in (0, NOISE)]
    solvers = {SHIPPED: scoring.ours("ikgat"), "`analytic`": scoring.ours("analytic")}
    solvers |= {"upc-pymotion": peers.pymotion, "mink": peers.differential}
    scores = {name: [scoring.score(solver, takes) for takes in sets] for name, solver in solvers.items()}
    _plot(scores)
    usual, usual_noisy = (scoring.score(scoring.on_another_rig(solvers[SHIPPED]), takes).mean for takes in sets)

    # The pose prior is too slow for whole takes. It gets a few frames of some, and IK-GAT is scored on those again.
    sets = [takes[::WINDOW_EVERY] for takes in sets]
    scores["*On short windows:* IK-GAT as shipped"] = [
        scoring.score(solvers[SHIPPED], takes, _window) for takes in sets
    ]
    prior = pose_prior.trained(training)
    for start in ("cold", "warm"):
        for guess in ("good", "bad"):
            solver = pose_prior.solver(prior, start == "warm", guess == "good")
            scores[f"Small VAE, {start} start, {guess} guess"] = [scoring.score(solver, _windows(s)) for s in sets]

    unseen = sorted({clip.family for clip in held} - {clip.family for clip in training})
    header = ["Method", *(part.replace("_", " ").capitalize() for part in PARTS), "Mean", "New skeleton", "Noisy"]
    rows = [_row(name, exact, noisy, unseen) for name, (exact, noisy) in scores.items()]
    return f"""## Accuracy

{scoring.table([*header, "Jitter", "Frames/s"], rows)}

![Error by bone, and error against speed](images/accuracy.png)

Mean degrees between solved and true world rotation, from exact joint positions, on {len(held)} test clips of
{", ".join(sorted({clip.family for clip in held}))}; each family counts equally.
*New skeleton* is the mean over the families that no training clip has ({", ".join(unseen) or "none here"}). *Noisy*
is the mean with {100 * NOISE} cm of noise, and *Jitter* is how much a bone's error then changes from frame to frame.
Every method gets the same smoothed points and the performer's own skeleton, on one thread.

A character is seldom the performer's own skeleton. On another rig, IK-GAT's mean is {usual:.1f} degrees from exact
joints and {usual_noisy:.1f} from noisy ones.

- upc-pymotion's `from_root_positions` is handed each frame turned to face as the rest pose does.
- mink has hinges with limits for elbows and knees, a task on every joint and a weak pull to rest. It takes
  {peers.STEPS} steps a frame, from the frame before.
- The small VAE has VPoser's design but not its weights, and is trained on the same clips. L-BFGS fits it for up to
  {pose_prior.COLD_ITERATIONS} iterations from a cold start, or {pose_prior.WARM_ITERATIONS} from the frame before.
  A good guess is the mean pose facing as the hips do, and a bad one a random pose facing anywhere.
  It is scored on {WINDOW} frames of every third clip.

{_losses(scores, unseen)}"""


def _window(count: int) -> slice:
    first = max(count - WINDOW, 0) // 2
    return slice(first, first + WINDOW)


def _windows(takes: list[Take]) -> list[Take]:
    return [take.cut(_window(len(take.truth)).start, _window(len(take.truth)).stop) for take in takes]


def _row(name: str, exact: Score, noisy: Score, unseen: list[str]) -> list[str]:
    new = f"{exact.over(unseen):.1f}" if unseen else ""
    errors = [f"{error:.1f}" for error in (*exact.parts, exact.mean)]
    return [name, *errors, new, f"{noisy.mean:.1f}", f"{noisy.jitter:.1f}", f"{exact.rate:,.0f}"]


def _losses(scores: dict[str, list[Score]], unseen: list[str]) -> str:
    """Each measure on which another method is better than IK-GAT as shipped."""
    names, (exact, noisy), lines = list(scores), scores[SHIPPED], []
    for name in names[1 : next(index for index, name in enumerate(names) if "windows" in name)]:
        other, other_noisy = scores[name]
        better = [
            part.replace("_", " ") for part, gap in zip(PARTS, exact.parts - other.parts, strict=True) if gap > 0.1
        ]
        better += [
            f"the family {family} ({errors.mean():.1f} against {exact.families[family].mean():.1f})"
            for family, errors in other.families.items()
            if errors.mean() < exact.families[family].mean() - 0.1
        ]
        better += ["new skeletons"] * (bool(unseen) and other.over(unseen) < exact.over(unseen))
        better += ["mean"] * (other.mean < exact.mean) + ["noisy"] * (other_noisy.mean < noisy.mean)
        better += ["jitter"] * (other_noisy.jitter < noisy.jitter) + ["speed"] * (other.rate > exact.rate)
        lines += [f"- {name}: {', '.join(better)}."] * bool(better)
    return "\n".join(["Where IK-GAT as shipped loses:\n", *lines]) if lines else "No other method wins any column."


def _plot(scores: dict[str, list[Score]]) -> None:
    with plots.panels("accuracy", 2) as (bars, trade):
        for index, (name, (exact, _)) in enumerate(scores.items()):
            label, width = name.strip("*`"), 0.8 / len(scores)
            bars.bar(np.arange(len(PARTS)) + width * index - 0.4, exact.parts, width, align="edge")
            trade.scatter(exact.rate, exact.mean, label=label)
        bars.set_xticks(range(len(PARTS)), [part.replace("_", " ") for part in PARTS], rotation=40, ha="right")
        bars.set_ylabel("degrees")
        trade.set(xscale="log", xlabel="frames a second", ylabel="mean degrees", ylim=(0, None))
        trade.legend(frameon=False, loc="lower left")
