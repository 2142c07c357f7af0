"""The solvers that pose by handles."""

from __future__ import annotations

from functools import partial

from ..core.errors import IKGATError
from ..core.rotation import Array
from ..core.skeleton import Body
from ..estimators.points import classical
from ..estimators.settings import Solving
from ..ik.problem import Method
from . import closed_form

SOLVERS = {
    "optimise": "Meets the handles exactly, within the limits, by the least change",
    "jacobian": "Small even steps from the last pose; the fastest for a whole body",
    "analytic": "Closed-form two-bone limbs with bend goals; a hand or foot moves only its own limb",
    "ccd": "Cyclic coordinate descent, which bends most near the handle",
    "fabrik": "Forward and backward reaching, which trails like a rope",
}
QUICK_STEPS = 12
"""Solver steps for each mouse move of a drag. Few are needed, as each solve starts from the last."""


def method_of(settings: Solving, body: Body | None = None, rest: Array | None = None) -> Method:
    """For any chain, or for that of `body`, whose frames are `rest` when it is at rest."""
    if settings.solver not in SOLVERS:
        raise IKGATError(f"{settings.solver!r} solves whole takes, not handles: choose from {', '.join(SOLVERS)}")
    if settings.solver != "analytic":
        return classical.method_of(settings)
    if body is None or rest is None:
        raise IKGATError("The analytic solver poses only a humanoid's limbs. Choose another solver for a chain.")
    return partial(closed_form.method, body, rest)
