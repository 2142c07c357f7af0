"""MediaPipe's hands, which its results keep apart from the body, as world landmarks of a left and a right hand."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import numpy as np

from ...core.roles import SIDES, opposite
from ...core.rotation import Array
from .. import labels

_POSE, _PICTURE = "poseworldlandmarks", "poselandmarks"
_MINIFIED = ("za", "ea")
"""The names under which the older Holistic for JavaScript gives its world landmarks."""


def with_hands(frames: list[Any]) -> list[Any]:
    keys = {key for frame in frames if isinstance(frame, dict) for key in frame}
    names = {key: labels.key(key).removeprefix("multi") for key in keys}
    if not any("landmarks" in name and name.startswith(("hand", "left", "right", "face")) for name in names.values()):
        return frames
    names |= dict.fromkeys(keys.intersection(_MINIFIED), _POSE)
    return [_tidied(frame, names) if isinstance(frame, dict) else frame for frame in frames]


def _tidied(frame: dict[str, Any], names: dict[str, str]) -> dict[str, Any]:
    result, parts = {}, {}
    for key, value in frame.items():
        # The Tasks API lists poses, and in JavaScript also the one face and each hand.
        listed = names[key].endswith("landmarks") and not names[key].startswith("hand") and isinstance(value, list)
        own = result["pose_world_landmarks" if key in _MINIFIED else key] = (
            value[0] if listed and len(value) == 1 else value
        )
        if isinstance(own, list | dict) and own:
            parts[names[key]] = own
    with suppress(LookupError, TypeError, ValueError, AttributeError):  # Anything else is left to the general reader.
        if "handedness" in parts:
            hands = parts.get("handworldlandmarks") or parts["handlandmarks"]
            sided = {
                f"{_side(said)}_hand_world_landmarks": hand
                for said, hand in zip(parts["handedness"], hands, strict=True)
            }
            return {key: value for key, value in result.items() if not names.get(key, "").startswith("hand")} | sided
        for side in (
            side for side in SIDES if f"{side}handworldlandmarks" not in parts and f"{side}handlandmarks" in parts
        ):
            across, down, _ = _array(parts[_POSE]).std(0) / _array(parts[_PICTURE]).std(0)
            metric = _array(parts[f"{side}handlandmarks"]) * (across, down, across)
            result[f"{side}_hand_world_landmarks"] = metric.tolist()
    return result


def _side(handedness: Any) -> str:
    """The Tasks API names the hand itself. The older solution's `label` is for a picture that was mirrored."""
    said = handedness[0] if isinstance(handedness, list) else handedness
    if isinstance(said, str):
        return said.lower()
    said = {labels.key(key): value for key, value in (said.get("classification") or [said])[0].items()}
    return said["categoryname"].lower() if "categoryname" in said else opposite(f"{said['label'].lower()}_")[:-1]


def _array(landmarks: Any) -> Array:
    return np.array(
        [[each[axis] for axis in "xyz"] if isinstance(each, dict) else each[:3] for each in landmarks], float
    )
