"""When each foot is planted."""

from __future__ import annotations

import numpy as np

from .. import rotation
from ..motion import Landmarks
from ..roles import SIDES
from ..rotation import Array


def find(landmarks: Landmarks) -> dict[str, Array]:
    found = {f"{side}_foot": np.zeros(len(landmarks), bool) for side in SIDES}
    for side in SIDES:
        if f"{side}_ankle" in landmarks and len(landmarks) > 1:
            speed = rotation.length(np.gradient(landmarks[f"{side}_ankle"], axis=0)) * landmarks.fps
            found[f"{side}_foot"] = speed < 0.25
    return found
