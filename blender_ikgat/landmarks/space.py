"""The source's unit, up axis and handedness, and with them the way into metres and Blender's axes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..core import rotation
from ..core.errors import SourceError
from ..core.motion import Note, Points
from ..core.proportions import ADULT_LEG, leg_length
from ..core.roles import both
from ..core.rotation import Array
from ..core.tracks import Tracks, leftward, quantile
from . import one_camera, up_axis
from .settings import AXES, UNITS, Reading

LEGS = {"m": (0.4, 1.25), "cm": (0.4, 1.25), "mm": (0.4, 1.25), "in": (0.68, 1.0)}
"""The range of leg lengths, in metres, for which each unit is accepted."""
SURE = 0.9
"""Least probability of an up axis that gets no warning."""
FAR = 500.0
"""Distance from the origin, in metres, beyond which a take is moved there, since 32-bit keys would shake."""
SURELY_MIRRORED = -0.15
"""Threshold on `leftward` for left-handed axes. Right-handed takes score above 0.2."""
_FACING_AWAY = "the body would face away from its knees"


@dataclass(frozen=True)
class Space:
    unit: float
    """Metres in one of the source's units."""
    up: str
    handedness: str
    size: float = 1.0
    """The performer's over an adult's."""
    backwards: bool = False
    """Whether trackers that are not turned face +Y, as OpenVR's do, and not -Y."""
    origin: tuple[float, ...] = (0.0, 0.0, 0.0)
    """The point, in the source's own numbers, that becomes the scene's origin."""
    notes: tuple[Note, ...] = ()
    view: Array | None = None
    """(3, 3) for one camera's estimate: the `axes` that also put the camera in Blender's front view."""
    upright: Array | None = None
    """(3, 3) what turns its image landmarks upright, about the picture's centre. None if they cannot be used."""

    @property
    def axes(self) -> Array:
        """(3, 3) from the source's axes to Blender's."""
        return axes(self.up, self.handedness) if self.view is None else self.view


def axes(up: str, handedness: str = "right") -> Array:
    """(3, 3) from a source's axes to Blender's. Y up and facing +Z becomes Z up and facing -Y, for either hand."""
    z, x = up_axis.DIRECTIONS[AXES.index(up)], np.eye(3)[int(up[1] == "x")]
    return np.array([x if handedness == "right" else -x, rotation.cross(z, x), z])


def of_body(tracks: Tracks, points: Points, reading: Reading) -> Space:
    """From a sample of a body's `tracks`."""
    leg, notes = leg_length(tracks), list[Note]()
    _check_depth(tracks, leg)
    unit = UNITS.get(reading.unit) or _unit(leg, points.unit, notes)
    adult = Tracks({role: track.astype(float) * (ADULT_LEG / leg) for role, track in tracks.items()})
    up = _told(reading.up) or points.up or _up(up_axis.up_axes(adult, one_camera.is_mediapipe(tracks)), notes)
    handedness = _told(reading.handedness) or _handedness(_is_mirrored(adult), _FACING_AWAY, notes)
    centre = quantile(np.concatenate(list(tracks.values()))).astype(float)
    if far := bool(rotation.length(centre) * unit > FAR):
        text = f"The take is {rotation.length(centre) * unit / 1000:,.1f} km from its origin, and was brought there."
        notes.append(Note("assumed", text, code="origin"))
    return Space(unit, up, handedness, leg * unit / ADULT_LEG, origin=tuple(centre * far), notes=tuple(notes))


def of_camera(tracks: Tracks, image: Tracks | None, points: Points, reading: Reading) -> Space:
    """The same for one camera's estimate, whose floor says nothing. `image` has its image landmarks, if any."""
    leg, notes = leg_length(tracks), list[Note]()
    _check_depth(tracks, leg)
    unit = UNITS.get(reading.unit) or _unit(leg, points.unit, notes)
    to_picture, aspect = (np.eye(3), 1.0) if image is None else one_camera.picture_axes(tracks, image)
    pictured = Tracks({role: track @ to_picture.T for role, track in tracks.items()})
    up = _told(reading.up) or points.up
    up = up or _up([(_turned(axis, to_picture.T), p) for axis, p in one_camera.up_axes(pictured, image)], notes)
    top, reflected = _turned(up, to_picture), bool(np.linalg.det(to_picture) < 0)
    # A guessed leg bends any way, so the knees count only where the axes are not the camera's own.
    mirrored = top != "-y" and _is_mirrored(pictured)
    handedness = _told(reading.handedness) or (
        _handedness(True, _FACING_AWAY, notes) if mirrored != reflected else "right"
    )
    view = one_camera.levelled(top, (handedness == "left") != reflected, image is not None)
    upright = np.array([view[0], -view[2], view[1] * (aspect if top[1] == "x" else 1)]) if top[1] != "z" else None
    return Space(
        unit, up, handedness, leg * unit / ADULT_LEG, notes=tuple(notes), view=view @ to_picture, upright=upright
    )


def of_hands(tracks: Tracks, points: Points, reading: Reading) -> Space:
    """The same for hands alone. Only their shape and their turning count, so up is of no account."""
    leg, notes = leg_length(tracks), list[Note]()
    _check_depth(tracks, leg / 10)
    unit = UNITS.get(reading.unit) or _unit(leg, points.unit, notes)
    up, handedness = _told(reading.up) or points.up or "-y", _told(reading.handedness) or "right"
    return Space(unit, up, handedness, leg * unit / ADULT_LEG, notes=tuple(notes))


def of_devices(tracks: Tracks, turns: Array, points: Points, reading: Reading) -> Space:
    """From a sample of VR trackers' `tracks` and of the headset's `turns`."""
    notes: list[Note] = []
    others = [role for role in (*both("wrist"), "pelvis", "chest") if role in tracks][:2]
    reach = float(quantile(rotation.length(np.concatenate([tracks["head"] - tracks[role] for role in others]))))
    if not reach > 0:
        raise SourceError("The headset and the other trackers are never seen apart. Choose a source with motion in it.")
    name = min(("m", "cm", "mm"), key=lambda name: abs(np.log(reach * UNITS[name] / 0.6)))
    unit = UNITS.get(reading.unit) or points.unit or _named_unit(name, notes)
    up = _told(reading.up) or points.up or _up(up_axis.device_axes(tracks, turns, unit), notes)

    # Arms or legs may be crossed for most of a take, but not both.
    left = rotation.rotate(turns, axes(up)[0])
    hands, feet = (quantile(rotation.dot(tracks.across(part), left)) * unit for part in ("wrist", "ankle"))
    swapped = bool(np.nansum([hands, 2 * feet]) < -0.12 and not hands > 0.15)
    # Unity's axes and OpenVR's both put the left hand on -X. They differ in whether the hands are then in front.
    ahead = quantile(rotation.dot(tracks.middle("wrist") - tracks["head"], rotation.cross(left, axes(up)[2]))) * unit
    handedness = _told(reading.handedness) or _handedness(
        swapped and float(ahead) > -0.22, "the hands would cross", notes
    )
    if backwards := swapped and handedness == "right":
        notes.append(
            Note(
                "assumed", "Trackers that are not turned look down the negative axis, as in OpenVR.", code="handedness"
            )
        )
    return Space(unit, up, handedness, backwards=backwards, notes=tuple(notes))


def _told(choice: str) -> str | None:
    return None if choice == "auto" else choice


def _turned(axis: str, matrix: Array) -> str:
    return AXES[int((up_axis.DIRECTIONS @ matrix @ up_axis.DIRECTIONS[AXES.index(axis)]).argmax())]


def _is_mirrored(tracks: Tracks) -> bool:
    return float(np.mean(rotation.dot(leftward(tracks), tracks.sideways()))) < SURELY_MIRRORED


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
        notes.append(
            Note("warning", f"In the source's own unit a leg would be {leg * stated:.3g} m long.", code="unit")
        )
    for name, (shortest, longest) in LEGS.items():
        if shortest < leg * UNITS[name] < longest:
            return _named_unit(name, notes)
    notes.append(Note("assumed", "No usual unit fits, so the body got an adult's size.", code="unit"))
    return ADULT_LEG / leg


def _named_unit(name: str, notes: list[Note]) -> float:
    notes.append(Note("assumed", f"The unit is {name}, going by the body's size.", code="unit"))
    return UNITS[name]


def _up(ranked: list[tuple[str, float]], notes: list[Note]) -> str:
    (best, chance), (second, _) = ranked[:2]
    if chance > SURE:
        notes.append(Note("assumed", f"The up axis is {best}.", code="up"))
    else:
        text = f"The take does not show whether {best} or {second} is up, and {best} was used."
        notes.append(Note("warning", text, code="up"))
    return best


def _handedness(mirrored: bool, symptom: str, notes: list[Note]) -> str:
    text = f"The axes are left-handed, or else {symptom}." if mirrored else "The axes are right-handed."
    notes.append(Note("assumed", text, code="handedness"))
    return "left" if mirrored else "right"
