"""Where a body's joints have to be to do what the landmarks do: the goals of the iterative solvers."""

from __future__ import annotations

import numpy as np

from ..motion import Landmarks
from ..rotation import Array
from ..skeleton import Body
from ..steps import finish
from . import analytic
from .settings import Solving


def of(landmarks: Landmarks, body: Body) -> tuple[tuple[str, ...], Array, float]:
    """The bone roles, where each should start (T, N, 3), and the body's size over the performer's.

    The performer's directions are laid out at the body's own bone lengths, so every target can be reached.
    """
    pose = finish(analytic.solve(landmarks, body, Solving()))
    return body.roles, np.asarray(pose.positions()), pose.scale
