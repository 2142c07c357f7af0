"""The source's unit, up axis and handedness, and with them the way into metres and Blender's axes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .. import rotation
from ..errors import SourceError
from ..motion import Note, Points
from ..roles import SIDES
from ..rotation import Array
from ..skeleton import UP
from . import gravity
from .settings import AXES, UNITS, Reading
from .tracks import ADULT_LEG, Tracks, leftward, leg_length, quantile

LEGS = {"m": (0.4, 1.25), "cm": (0.4, 1.25), "mm": (0.4, 1.25), "in": (0.68, 1.0)}
"""The lengths of leg, in metres, that make each unit believable."""
SURE = 0.9
SURELY_MIRRORED = -0.15
"""On `leftward`'s scale, on which real takes lie above 0.2."""


@dataclass(frozen=True)
class Space:
    unit: float
    """Metres in one of the source's units."""
    up: str
    handedness: str
    level: Array
    """(3, 3) the turn that takes out the camera's tilt, once `up` is Z."""
    size: float = 1.0
    """The performer's over an adult's."""
    backwards: bool = False
    """Whether trackers that are not turned face +Y, as OpenVR's do, and not -Y."""
    notes: tuple[Note, ...] = ()

    @property
    def axes(self) -> Array:
        """(3, 3) from the source's axes to Blender's."""
        return self.level @ axes(self.up, self.handedness)


def axes(up: str, handedness: str = "right") -> Array:
    """(3, 3) from a source's axes to Blender's. Y up and facing +Z becomes Z up and facing -Y, for either hand."""
    z, x = gravity.DIRECTIONS[AXES.index(up)], np.eye(3)[int(up[1] == "x")]
    return np.array([x if handedness == "right" else -x, rotation.cross(z, x), z])


def of_body(tracks: Tracks, points: Points, reading: Reading, filmed: bool) -> Space:
    """From a sample of a body's `tracks`. Only a source that may have been `filmed` is levelled unasked."""
    leg, notes = leg_length(tracks), list[Note]()
    _check_depth(tracks, leg)
    unit = UNITS.get(reading.unit) or _unit(leg, points.unit, notes)
    adult = Tracks({role: track.astype(float) * (ADULT_LEG / leg) for role, track in tracks.items()})
    up = _told(reading.up) or points.up or _up(gravity.up_axes(adult), notes)
    mirrored = float(np.mean(rotation.dot(leftward(adult), adult.sideways()))) < SURELY_MIRRORED
    handedness = _told(reading.handedness) or _handedness(mirrored, "the body would face away from its knees", notes)

    level = np.eye(3)
    if reading.level == "on" or (reading.level == "auto" and filmed and not (_told(reading.up) or points.up)):
        upright = Tracks({role: track @ axes(up, handedness).T for role, track in adult.items()})
        if (vertical := gravity.vertical(upright, insist=reading.level == "on")) is not None:
            level, tilt = rotation.between(vertical, UP), np.degrees(rotation.angle_between(vertical, UP))
            notes.append(Note("assumed", f"Took out {tilt:.0f} degrees of camera tilt. Set Level (--level) if not."))
        elif reading.level == "on":
            notes.append(Note("warning", "The take was not levelled, since the performer never stands upright."))
    return Space(unit, up, handedness, level, leg * unit / ADULT_LEG, notes=tuple(notes))


def of_devices(tracks: Tracks, turns: Array, points: Points, reading: Reading) -> Space:
    """From a sample of VR trackers' `tracks` and of the headset's `turns`."""
    notes: list[Note] = []
    reach = float(quantile(rotation.length(np.concatenate([tracks["head"] - tracks[f"{s}_wrist"] for s in SIDES]))))
    if not reach > 0:
        raise SourceError("The headset and the controllers are never seen apart. Choose a source with motion in it.")
    name = min(("m", "cm", "mm"), key=lambda name: abs(np.log(reach * UNITS[name] / 0.6)))
    unit = UNITS.get(reading.unit) or points.unit or _named_unit(name, notes)
    up = _told(reading.up) or points.up or _up(gravity.device_axes(tracks, turns, unit), notes)

    # The arms may cross for a while, but not for most of a take with the feet crossed too.
    left = rotation.rotate(turns, axes(up)[0])
    hands, feet = (quantile(rotation.dot(tracks.across(part), left)) * unit for part in ("wrist", "ankle"))
    swapped = bool(np.nansum([hands, 2 * feet]) < -0.12)
    # Unity's axes and OpenVR's both put the left hand on -X. They differ in whether the hands are then in front.
    ahead = quantile(rotation.dot(tracks.middle("wrist") - tracks["head"], rotation.cross(left, axes(up)[2]))) * unit
    handedness = _told(reading.handedness) or _handedness(
        swapped and float(ahead) > -0.22, "the hands would cross", notes
    )
    if backwards := swapped and handedness == "right":
        notes.append(Note("assumed", "Trackers that are not turned look down the negative axis, as in OpenVR."))
    return Space(unit, up, handedness, np.eye(3), backwards=backwards, notes=tuple(notes))


def _told(choice: str) -> str | None:
    return None if choice == "auto" else choice


def _check_depth(tracks: Tracks, leg: float) -> None:
    if not leg > 0:
        raise SourceError("The body's points lie in one place, or are never seen together. Choose another source.")
    points = np.stack(list(tracks.values()))
    extents = np.fmax.reduce(np.fmax.reduce(points) - np.fmin.reduce(points))
    if extents.min() < 0.01 * leg:
        raise SourceError(f"The points have two dimensions only: {'xyz'[extents.argmin()]} is flat. Export 3D points.")


def _unit(leg: float, stated: float | None, notes: list[Note]) -> float:
    if stated and 0.15 < leg * stated < 4:
        return stated
    if stated:
        notes.append(Note("warning", f"In the source's own unit a leg would be {leg * stated:.3g} m long."))
    for name, (shortest, longest) in LEGS.items():
        if shortest < leg * UNITS[name] < longest:
            return _named_unit(name, notes)
    notes.append(
        Note("assumed", "No usual unit fits, so the body got an adult's size. Set Unit (--unit) if it has one.")
    )
    return ADULT_LEG / leg


def _named_unit(name: str, notes: list[Note]) -> float:
    notes.append(Note("assumed", f"The unit is {name}, going by the body's size. Set Unit (--unit) if not."))
    return UNITS[name]


def _up(ranked: list[tuple[str, float]], notes: list[Note]) -> str:
    (best, chance), (second, _) = ranked[:2]
    if chance > SURE:
        notes.append(Note("assumed", f"The up axis is {best}. Set Up (--up) if not."))
    else:
        text = f"The take does not show whether {best} or {second} is up, and {best} was used. Up (--up) settles it."
        notes.append(Note("warning", text))
    return best


def _handedness(mirrored: bool, symptom: str, notes: list[Note]) -> str:
    text = f"The axes are left-handed, or else {symptom}." if mirrored else "The axes are right-handed."
    notes.append(Note("assumed", text + " Set Handedness (--handedness) if not."))
    return "left" if mirrored else "right"
