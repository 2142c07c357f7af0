"""Steps along the Jacobian: damped least squares, its transpose or its pseudo-inverse."""

from __future__ import annotations

import numpy as np

from ..core import rotation
from ..core.rotation import Array
from .chain import axes, choose
from .problem import Problem, squared

LONGEST_STEP = 0.5
"""Largest rotation of a joint in one step, in radians: the range in which the linearisation holds."""
STALLED = 1e-5
"""Least share of the error that a step must remove for the search to go on."""


def _damped(jacobian: Array, error: Array, caution: Array) -> Array:
    """Damping grows with the error, so far goals and straight limbs cause no wild step, and fades at the goal."""
    damping = caution * (0.1 * rotation.dot(error, error) + 1e-7)
    system = rotation.inverse(jacobian) @ jacobian + damping[:, None, None] * np.eye(error.shape[1])
    return (jacobian @ np.linalg.solve(system, error[..., None]))[..., 0]


def _transpose(jacobian: Array, error: Array, caution: Array) -> Array:
    """Down the gradient, as far as would be best if the chain were linear."""
    direction = rotation.rotate(jacobian, error)
    change = rotation.rotate(rotation.inverse(jacobian), direction)
    return direction * (rotation.dot(error, change) / (rotation.dot(change, change) + 1e-30) / caution)[:, None]


def _pseudo(jacobian: Array, error: Array, caution: Array) -> Array:
    """The shortest exact step, leaving out the directions in which the chain can hardly move."""
    system = np.linalg.pinv(rotation.inverse(jacobian) @ jacobian, 1e-7 * caution, hermitian=True)
    step = (jacobian @ (system @ error[..., None]))[..., 0]
    return step / (np.maximum(np.abs(step).max(1) / LONGEST_STEP, 1) * np.sqrt(caution))[:, None]


_INVERSES = {"damped": (_damped, 1), "transpose": (_transpose, 3), "pseudo": (_pseudo, 1)}
"""Each inverse, and its factor on the number of steps. The transpose's are cheap and gain little."""


def method(problem: Problem, values: Array, inverse: str = "damped") -> Array:
    """Only steps that bring the goals closer are taken. One that does not is tried again with more caution."""
    chain, (invert, allowance) = problem.chain, _INVERSES[inverse]
    mobility, caution = problem.take(chain.costs) ** -0.5, np.ones(len(values))
    placed = chain.place(values)
    residual = problem.residual(placed)
    done = problem.met(residual)
    for _ in range(allowance * problem.steps):
        if done.all():
            break
        jacobian = problem.jacobian(placed, axes(values, placed))
        error, (low, high) = -residual.reshape(len(values), -1), problem.room(values)
        downhill = rotation.rotate(jacobian, error)
        step, held = np.zeros_like(low), np.where(downhill > 0, high, -low) < 1e-9
        for _ in range(3):  # A joint that would pass its limit stops there, and the others make up for it.
            scale, fixed = mobility * ~held, step * held
            left = error - rotation.rotate(rotation.inverse(jacobian), fixed)
            wanted = scale * invert(jacobian * scale[..., None], left, caution)
            wanted = fixed + problem.capped(wanted, LONGEST_STEP)
            step = np.clip(wanted, low, high)
            if not (stopped := step != wanted)[~done].any():
                break
            held |= stopped
        trial = problem.stepped(values, step)
        there = chain.place(trial)
        after = problem.residual(there)
        gain = 1 - squared(after) / (squared(residual) + 1e-30)
        better = ~done & (gain > 0)
        values, residual = choose(better, trial, values), choose(better, after, residual)
        placed = placed.where(better, there)
        caution = np.clip(caution * np.where(gain > STALLED, 0.5, 6), 0.1 if inverse == "damped" else 1, 1e9)
        done |= problem.met(residual) | (np.abs(gain) < STALLED) & ((inverse == "damped") | (caution > 1e3))
    return values
