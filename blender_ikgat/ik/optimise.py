"""The least weighted joint rotation that meets the goals, within the limits.

    minimise  1/2 sum(costs * (values - reference)^2)   subject to   residual = 0,   low <= values <= high

Newton steps on the augmented Lagrangian, with the chain's own second derivatives and the multipliers updated at each
step. Multipliers are capped, so goals that cannot be met become a heavy penalty, whose minimum is the closest pose.
"""

from __future__ import annotations

import numpy as np

from ..core import rotation
from ..core.rotation import Array
from .chain import axes, choose
from .problem import REACHED, Problem, squared

PENALTY = 5e5
"""Weight of the squared residual in the augmented Lagrangian."""
STRONGEST_PULL = 1e4
"""Cap on the length of each Lagrange multiplier."""
LONGEST_STEP = 0.7
"""Largest rotation of a joint in one step, in radians."""
SETTLED = 2e-2
"""Convergence tolerance on the cost-weighted step. From a warm start, also on its square relative to the cost."""


def cost(problem: Problem, values: Array) -> Array:
    """(N,) what is minimised."""
    return (problem.chain.costs * (values - problem.reference) ** 2).sum((1, 2)) / 2


def gradient(problem: Problem, values: Array) -> Array:
    """(N, F) of the cost, over the free values."""
    return problem.take(problem.chain.costs * (values - problem.reference))


def _order(problem: Problem) -> Array:
    """(F, F) 1 where the row's angle turns the column's axis: it is above it, or is the swing of that twist."""
    joints, twist = np.minimum(problem.free // 3, len(problem.chain.parents) - 1), problem.free % 3 == 1
    within = np.where(twist[:, None] == twist, 0.5, twist)
    order = np.where(joints[:, None] == joints, within, problem.chain.tree.moves[joints][:, joints].T)
    turning = problem.free < 3 * len(problem.chain.parents)
    return order * np.outer(turning, turning)


def _curvature(problem: Problem, rates: Array, jacobian: Array, pulls: Array) -> Array:
    """(N, F, F) the Hessian of the residual along `pulls`. Turning one angle turns the Jacobian of those below it."""
    pulls = pulls * np.where(np.arange(pulls.shape[1]) < len(problem.positions.joints), 1, 0.5)[:, None]
    moments = jacobian @ rotation.cross(np.eye(3), pulls[:, :, None]).reshape(len(pulls), -1, 3)
    half = _order(problem) * (
        rates.reshape(len(rates), -1, 3).take(problem.free, 1, mode="clip") @ rotation.inverse(moments)
    )
    return half + rotation.inverse(half)


def _convex(hessian: Array, held: Array) -> Array:
    """With negative curvature turned positive, so that a step leads away from a saddle, such as a buckling knee."""
    free = np.where(held[:, None] | held[..., None], np.eye(held.shape[1]), hessian)
    try:
        np.linalg.cholesky(free)
    except np.linalg.LinAlgError:
        curvatures, directions = np.linalg.eigh(free)
        return hessian - 2 * (directions * np.minimum(curvatures, 0)[:, None]) @ rotation.inverse(directions)
    return hessian


def _bounded(hessian: Array, slope: Array, low: Array, high: Array, held: Array) -> tuple[Array, Array, Array]:
    """The step that minimises a quadratic within bounds, the values that the bounds hold, and the system solved."""
    step, identity = np.zeros_like(slope), np.eye(slope.shape[1])
    holding = held & (np.minimum(-low, high) < 1e-9)
    for _ in range(4):
        held = holding
        system = np.where(held[..., None], identity, hessian)
        wanted = np.linalg.solve(system, np.where(held, step, -slope)[..., None])[..., 0]
        step = np.minimum(np.maximum(wanted, low), high)
        push = slope + rotation.rotate(hessian, wanted)
        holding = np.where(held, np.where(wanted - low < high - wanted, push, -push) > 0, step != wanted)
        if (holding == held).all():
            break
    return step, held, system


def _merit(problem: Problem, values: Array, residual: Array, multipliers: Array) -> Array:
    return cost(problem, values) + PENALTY / 2 * squared(residual + multipliers / PENALTY)


def method(problem: Problem, values: Array) -> Array:
    chain, count = problem.chain, len(values)
    costs = problem.take(chain.costs)[0]
    placed = chain.place(values)
    residual = problem.residual(placed)
    multipliers = pulls = np.zeros_like(residual)
    done, held = np.zeros(count, bool), np.zeros((count, len(costs)), bool)
    damping = 0.3 * PENALTY * squared(residual) * (squared(residual) > 0.01)
    for step_number in range(problem.steps):
        rates = axes(values, placed)
        jacobian = problem.jacobian(placed, rates)
        hessian = PENALTY * jacobian @ rotation.inverse(jacobian) + (1 + damping[:, None, None]) * np.diag(costs)
        if pulls.any():
            hessian = _convex(hessian + _curvature(problem, rates, jacobian, pulls), held)
        forces = (multipliers + PENALTY * residual).reshape(count, -1)
        slope = gradient(problem, values) + rotation.rotate(jacobian, forces)
        step, held, system = _bounded(hessian, slope, *problem.room(values), held)
        longest = np.abs(step * np.sqrt(costs)).max(1)
        step = problem.capped(step, LONGEST_STEP)
        expected = residual + (step[:, None] @ jacobian).reshape(residual.shape)

        # Joints move on arcs, so even a good step strays from the goals. It is judged after a second one back to them.
        trial = problem.stepped(values, step)
        # The first has no multipliers to close the last small gap, so that gap is made part of the way back.
        aim = expected if step_number else choose(squared(expected) < REACHED**2, 0 * expected, expected)
        astray = (problem.residual(chain.place(trial)) - aim).reshape(count, -1, 1)
        trial = problem.stepped(trial, np.linalg.solve(system, -PENALTY * jacobian @ astray * ~held[..., None])[..., 0])
        there = chain.place(trial)
        after, merit = problem.residual(there), _merit(problem, values, residual, multipliers)
        gain = 1 - (_merit(problem, trial, after, multipliers) + 1e-9) / (merit + 1e-9)
        better = ~done & (gain > 0)
        values, residual, placed = (
            choose(better, trial, values),
            choose(better, after, residual),
            placed.where(better, there),
        )

        # A heavily damped step tells little of the final forces, unless the goals are as near as they will come.
        trusted = better & (damping < 10)
        pulls = choose(trusted | better & (gain < 0.02), multipliers + PENALTY * expected, pulls)
        capped = pulls / np.maximum(rotation.length(pulls) / STRONGEST_PULL, 1)[..., None]
        balanced = problem.met(residual) | problem.met(10 * (capped - multipliers) / PENALTY)
        warm = problem.met(residual) & (step_number < 2)
        settled = longest < np.maximum(SETTLED, np.sqrt(SETTLED * cost(problem, values)) * warm)
        done |= balanced & (settled & (damping < 1) | (np.abs(gain) < 1e-6))
        if done.all():
            break
        multipliers = choose(trusted, capped, multipliers)
        damping = np.where(done, 0, np.where(better, damping / 7, 5 * damping + 1))
    return values
