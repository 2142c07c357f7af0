"""scipy's SLSQP on a posing problem, as the peer of `optimise`."""

from __future__ import annotations

from functools import lru_cache

import numpy as np
from scipy.optimize import Bounds, minimize

from blender_ikgat.rotation import Array
from blender_ikgat.solvers import optimise
from blender_ikgat.solvers.chain import Placed, axes
from blender_ikgat.solvers.problem import Problem


def method(problem: Problem, start: Array, precision: float = 1e-4, scaled: bool = False) -> Array:
    """With the same free values, bounds, analytic derivatives and kinematics, which it never has to work out twice.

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
