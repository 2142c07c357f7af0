"""A take's points, kept as arrays on a collection that has no objects: one row in the outliner, and no action."""

from __future__ import annotations

import json
import uuid
from dataclasses import replace
from typing import Any, Final

import bpy
import numpy as np

from ...core.motion import Camera, Points

KEY: Final = "ikgat_points"
"""The custom property."""
VERSION: Final = 3
"""Of all that the add-on stores in a .blend."""
MOST_CACHED: Final = 4

_cache: dict[str, Points] = {}


def save(collection: bpy.types.Collection, points: Points) -> None:
    arrays = {"positions": points.positions, "confidence": points.confidence, "image": points.image}
    arrays["turns"] = np.stack(list(points.turns.values()), 1) if points.turns else None
    about: dict[str, Any] = {
        "names": points.names,
        "turned": list(points.turns),
        "kind": points.kind,
        "id": uuid.uuid4().hex,
    }
    about["drifts"] = points.drifts
    if camera := points.camera:
        arrays |= {"camera_turns": camera.turns, "camera_travels": camera.travels}
        cuts = [float(cut - points.times[0]) for cut in camera.cuts]
        about["camera"] = [[*map(int, camera.size)], float(camera.focal), cuts, camera.footage]
        about["start"] = float(points.times[0])
    collection[KEY] = {
        "about": json.dumps(about),
        "times": np.ascontiguousarray(points.times - points.times[0], np.float64),
        **{
            name: np.ascontiguousarray(array, np.float32).ravel() for name, array in arrays.items() if array is not None
        },
    }


def load(collection: bpy.types.Collection | None) -> Points | None:
    """Its clock starts at zero. The arrays are shared, and so must not be changed."""
    stored: Any = collection.get(KEY) if collection else None
    if stored is None:
        return None
    if (about := stored["about"]) not in _cache:
        if len(_cache) >= MOST_CACHED:
            del _cache[next(iter(_cache))]
        _cache[about] = _points(stored, json.loads(about))
    return _cache[about]


def first_second(collection: Any) -> float:
    """Of a filmed take's first sample, on its file's own clock."""
    return json.loads(collection[KEY]["about"]).get("start", 0.0)


def _points(stored: Any, about: dict[str, Any]) -> Points:
    times = np.array(memoryview(stored["times"]))

    def array(name: str, *shape: int) -> Any:
        return np.array(memoryview(stored[name])).reshape(len(times), -1, *shape) if name in stored else None

    turns = dict(zip(about["turned"], array("turns", 3, 3).swapaxes(0, 1), strict=True)) if about["turned"] else {}
    positions, names = array("positions", 3), tuple(about["names"])
    found = Points(names, positions, times, array("confidence"), turns, kind=about["kind"], image=array("image", 3))
    if "camera" in about:
        size, focal, cuts, footage = about["camera"]
        tracks = array("camera_turns", 3, 3), array("camera_travels")
        turned, travels = (None if track is None else track[:, 0] for track in tracks)
        found = replace(found, camera=Camera(tuple(size), focal, turned, travels, tuple(cuts), footage))
    return replace(found, drifts=about.get("drifts", False))
