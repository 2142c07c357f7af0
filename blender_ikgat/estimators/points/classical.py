"""A whole take by an iterative solver, each frame starting from the one before.

The take is cut into runs that are solved side by side as one batch. Each run begins a few frames early, and is faded
in over the end of the one before.
"""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from ...core import rotation
from ...core.motion import Landmarks, Pose
from ...core.rotation import Array
from ...core.skeleton import Body
from ...core.steps import Steps, between
from ...ik import ccd, fabrik, jacobian, joint_limits, optimise
from ...ik.body_chain import chain_of, rooted
from ...ik.chain import Chain
from ...ik.problem import Goals, Method, Problem
from ..settings import Solving
from . import analytic

RUN, LEAD_IN = 20, 4
BATCH = 64
STEPS = 8
TOLERANCE = 2e-3
"""As a share of the chain's size: about 2 mm, which is below any tracker's own error."""
TWIST_LEEWAY = np.radians(8)
"""How far twist may leave the geometric solve's. A nearly straight limb would spin to gain a millimetre."""


def solve(landmarks: Landmarks, body: Body, settings: Solving) -> Steps[Pose]:
    return follow(landmarks, body, method_of(settings))


def method_of(settings: Solving) -> Method:
    methods = {"ccd": ccd.method, "fabrik": fabrik.method, "optimise": optimise.method}
    return methods.get(settings.solver) or partial(jacobian.method, inverse=settings.inverse)


def follow(landmarks: Landmarks, body: Body, method: Method) -> Steps[Pose]:
    """The targets are the joints as the geometric solve lays them out, at the body's own bone lengths.

    That solve also starts each run, and supplies what positions do not show: twist, and where head and hands point.
    """
    guide = yield from between(0, 0.1, analytic.unlimited(landmarks, body))
    positions = guide.positions()
    chain, frames, hips = chain_of(body), guide.turns @ body.frames, guide.hips.astype(float)
    natural = chain.clip(chain.values_of(frames, hips))
    solved = natural.copy()
    # The last frame's pose is carried along as a whole, so that only the joints are left to solve.
    carriage = frames[:, 0] @ rotation.inverse(np.roll(frames[:, 0], 1, 0))

    runs = np.arange(0, max(len(guide) - LEAD_IN, 1), RUN)
    # The later runs go first, so that the end of each fades into a lead-in that is already there.
    for number, firsts in enumerate(np.array_split(runs[::-1], -(-len(runs) // BATCH))):
        values, root, at = natural[firsts], frames[firsts, 0], hips[firsts]
        for step in range(min(RUN + LEAD_IN, len(guide))):
            inside, now = firsts + step < len(guide), np.minimum(firsts + step, len(guide) - 1)
            root = carriage[now] @ root if step else root
            values, root, at = _frame(chain, method, positions[now], natural[now], values, root, at)
            fading = (step >= RUN) & (firsts != runs[-1])
            kept = np.where(fading, (step - RUN + 1) / (LEAD_IN + 1), 0)[inside]
            now = now[inside]
            solved[now] = values[inside] + kept[:, None, None] * (solved[now] - values[inside])
            frames[now, 0] = rotation.blend(root[inside], frames[now, 0], kept)
            hips[now] = at[inside] + kept[:, None] * (hips[now] - at[inside])
            yield 0.1 + 0.9 * min((number * BATCH + len(firsts) * (step + 1) / (RUN + LEAD_IN)) / len(runs), 1)

    local = chain.limits.centres @ joint_limits.from_angles(solved[:, :-1])
    local[:, 0] = frames[:, 0]
    return replace(guide, turns=body.to_world(local) @ rotation.inverse(body.frames), hips=hips)


def _frame(
    chain: Chain, method: Method, wanted: Array, natural: Array, last: Array, root: Array, at: Array
) -> tuple[Array, Array, Array]:
    """The values, and the root's frame and position, one frame on."""
    aimed = np.zeros(last.shape[1:], bool)
    aimed[chain.tree.parents[rotation.length(chain.offsets) > TOLERANCE * 5 * chain.size], ::2] = True
    start = np.where(aimed, last, natural)
    start[:, (0, -1)] = 0
    leeway = np.full(chain.limits.low.shape, np.inf)
    leeway[1:, 1] = TWIST_LEEWAY
    low, high = (chain.limits.clip(natural[:, :-1] + side * leeway) for side in (-1, 1))
    chain = rooted(replace(chain, limits=replace(chain.limits, low=low, high=high)), root, at)
    start[:, -1] = (wanted - chain.place(start).positions).mean(1)
    goals = Goals(np.arange(len(chain.parents)), wanted, np.ones(len(chain.parents)))
    values = method(Problem(chain, start, goals, tolerance=TOLERANCE, steps=STEPS), chain.clip(start))
    return values, root @ joint_limits.from_angles(values[:, 0]), at + values[:, -1]
