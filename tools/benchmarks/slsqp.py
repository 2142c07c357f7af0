"""scipy's SLSQP on a posing problem, as the peer of `optimise`."""

from __future__ import annotations

import gc
import time
from dataclasses import replace
from functools import cached_property, lru_cache, partial

import numpy as np
from scipy.optimize import Bounds, minimize

from blender_ikgat.core import rotation
from blender_ikgat.core.rotation import Array
from blender_ikgat.core.skeleton import Body, default_body
from blender_ikgat.ik import body_chain, optimise
from blender_ikgat.ik.chain import Chain, Placed, axes
from blender_ikgat.ik.joint_limits import Limits
from blender_ikgat.ik.problem import Goals, Method, Problem


def method(problem: Problem, start: Array, precision: float = 1e-6, scaled: bool = False) -> Array:
    """With the same bounds, analytic derivatives and kinematics, none worked out twice. The precision is scipy's.

    `scaled` changes its variables so that its first guess at the Hessian, the identity, is the cost's own.
    """
    scale = problem.take(problem.chain.costs)[0] ** (-0.5 * scaled)
    low, high = (each[0] / scale for each in problem.room(start))

    @lru_cache(maxsize=1)
    def posed(key: bytes) -> tuple[Array, Placed]:
        values = problem.stepped(start, scale * np.frombuffer(key)[None])
        return values, problem.chain.place(values)

    def jacobian(x: Array) -> Array:
        values, placed = posed(x.tobytes())
        return problem.jacobian(placed, axes(values, placed))[0].T * scale

    found = minimize(
        lambda x: optimise.cost(problem, posed(x.tobytes())[0])[0],
        np.zeros(len(scale)),
        jac=lambda x: optimise.gradient(problem, posed(x.tobytes())[0])[0] * scale,
        method="SLSQP",
        bounds=Bounds(low, high),
        constraints={"type": "eq", "fun": lambda x: problem.residual(posed(x.tobytes())[1]).ravel(), "jac": jacobian},
        options={"ftol": precision, "maxiter": 300},
    )
    return posed(found.x.tobytes())[0]


class _Whole(Problem):
    """With every angle of the rig as a variable, whether or not it moves a goal."""

    @cached_property
    def free(self) -> Array:
        return np.flatnonzero(self.chain.play > 0)


def _chain(body: Body, count: int) -> Chain:
    """`body` with ball joints hung on its hands, four to a finger, up to `count` joints."""
    chain, extra = body_chain.chain_of(body), count - len(body.roles)
    hands = body.limbs[:2, 2].tolist()
    parents = [len(body.roles) + each - 1 if each % 4 else hands[each // 4 % 2] for each in range(extra)]
    ones, old = np.ones((extra, 3)), chain.limits
    centres = np.concatenate([old.centres, np.tile(np.eye(3), (extra, 1, 1))])
    return replace(
        chain,
        parents=(*chain.parents, *parents),
        offsets=np.vstack([chain.offsets, ones * (0, 0.03, 0)]),
        limits=Limits(centres, np.vstack([old.low, -ones]), np.vstack([old.high, ones])),
        stiffness=np.vstack([chain.stiffness, ones]),
    )


def _follow(solver: Method, kind: type[Problem], path: Array, count: int) -> tuple[float, float, float]:
    """Milliseconds a step, the mean cost and the worst miss, with the left hand on `path` and the other ends pinned."""
    body = default_body()
    chain, ends = _chain(body, count), body.limbs[:, 2]
    rest = body_chain.chain_of(body).values_of(body.frames[None], body.rest[:1])
    rest = np.insert(rest, [-1] * (count - len(body.roles)), 0, axis=1)
    targets = body.rest[ends] + path[:, None] * np.eye(4, 1)
    held, poses = Goals(ends[1:], body.frames[None, ends[1:]], np.ones(3)), [rest]
    problems = [kind(chain, rest, Goals(ends, each[None], np.ones(4)), held) for each in targets]
    gc.collect()
    started = time.process_time()
    for problem in problems:
        poses.append(solver(problem, poses[-1]))
    seconds = time.process_time() - started
    costs = [optimise.cost(*each) for each in zip(problems, poses[1:], strict=True)]
    misses = rotation.length(chain.place(np.concatenate(poses[1:])).positions[:, ends] - targets)
    return 1000 * seconds / len(path), float(np.mean(costs)), 1000 * float(misses.max())


def compare(path: Array, count: int) -> str:
    """A table of warm solves along a drag, on a chain of `count` joints."""
    peers: dict[str, tuple[Method, type[Problem]]] = {
        "`optimise`": (optimise.method, Problem),
        "scipy's SLSQP, given the whole rig": (method, _Whole),
        "SLSQP, given only the angles that move a handle": (method, Problem),
        "SLSQP, also scaled by stiffness and stopped at 1e-4": (
            partial(method, precision=1e-4, scaled=True),
            Problem,
        ),
    }
    rows = [(name, *_follow(*peer, path, count)) for name, peer in peers.items()]
    return "\n".join(
        [
            f"The same drag on a chain of {count} joints, timing the solve alone. Each optimiser starts from its last "
            "pose, with the same bounds, kinematics and analytic derivatives.",
            "",
            "| Optimiser | ms a step | Times as long | Mean cost | Worst miss, mm |",
            "|---|--:|--:|--:|--:|",
            *(
                f"| {name} | {ms:.2f} | {ms / rows[0][1]:.1f} | {cost:.3f} | {miss:.2f} |"
                for name, ms, cost, miss in rows
            ),
        ]
    )
