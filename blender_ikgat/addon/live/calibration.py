"""Calibrating a character's trackers, and where the result is kept."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import bpy

from ...core.errors import IKGATError
from ...core.motion import Points
from ...estimators import vr
from ...landmarks.settings import Reading


def make(armature: Any, points: Points, reading: Reading) -> str:
    """Measure the T pose in `points`, save it, and have `armature` use it. Returns a line for the user."""
    calibration, solving = vr.calibrate(points, reading, armature.ikgat_live.fit), armature.ikgat.solving
    path = Path(bpy.path.abspath(solving.calibration)) if solving.calibration else _free_path()
    if path.exists():
        try:
            vr.Calibration.load(path)
        except IKGATError as error:
            raise IKGATError(f"{path.name} was not overwritten. Clear Calibration, and calibrate again.") from error
    elif path.suffix.lower() != ".json":
        raise IKGATError(f"A calibration cannot go into {path.name}. Clear Calibration, or name a .json file.")
    calibration.save(path)
    solving.calibration = solving.calibration or str(path)
    return f"Calibrated: {calibration}"


def _free_path() -> Path:
    """Beside the .blend, or among the user's settings if that is unsaved. Other characters' files are left alone."""
    folder = Path(bpy.data.filepath).parent if bpy.data.filepath else Path(bpy.utils.user_resource("CONFIG"), "ikgat")
    number = 1
    while (path := folder / f"vr-calibration-{number}.json").exists():
        number += 1
    return path
