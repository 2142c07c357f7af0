"""What a source is: its kind, whose points to use, and its unit, axes and clock."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..core.motion import Kind, Note, Points
from ..core.roles import JOINT_OF, LIMB_JOINTS, SPINE, both
from ..core.rotation import Array
from ..core.tracks import Tracks, pinned_axes, sample, seen
from . import hands, matching, one_camera, picture, resampling, selection, skeletons, space
from .picture import Picture
from .selection import DEVICES, Selection
from .settings import Reading
from .skeletons import Skeleton
from .space import Space

ORIGINS = ("pelvis", *SPINE, "neck", *both("hip", "hand_root"))
"""The points on which a source may be centred. For any other, 0 0 0 means unseen."""
_KIND_NOTES = {
    "markers": Note("assumed", "The points are skin markers. Joint centres were estimated from them.", code="markers"),
    "camera": Note("assumed", "The points are one camera's estimate, so IK-GAT corrects their depth.", code="kind"),
    "skeleton": Note("assumed", "The source is a skeleton, and its own rotations are kept.", code="positions_only"),
}
_LEFT_ALONE = Note("assumed", "The points are centred on the hips, and were taken as a measurement.", code="kind")


@dataclass(frozen=True)
class Interpretation:
    kind: Kind
    selection: Selection
    space: Space
    fps: float = 30.0
    even: bool = True
    """Whether the rows are frames as they stand."""
    skeleton: Skeleton | None = None
    picture: Picture | None = None
    """If the points are places in one."""
    unused: tuple[str, ...] = ()
    """The subject's points that have no role."""
    notes: tuple[Note, ...] = ()
    drifts: bool = False
    """As in `Points`."""

    @cached_property
    def parts(self) -> Mapping[str, str]:
        """From each role, skin marker or hand tracker's own wrist to the name of its point."""
        parts = self.selection.parts
        if self.selection.has_markers:
            return parts
        return self.selection.roles | {part: name for part, name in parts.items() if part.endswith("hand_root")}


def interpret(points: Points, reading: Reading) -> Interpretation:
    """Work out whatever `reading` leaves open, on a sample of the frames."""
    frames = sample(len(points.positions))
    taken = _of_picture(points, reading, frames) or _of_space(points, reading, frames)
    fps, even = (reading.rate, True) if reading.rate else resampling.rate_of(points.times)
    told = reading.kind != "auto" and taken.kind == "camera"
    kind_note = None if told else _KIND_NOTES.get(taken.kind)
    notes = (*taken.selection.notes, *taken.space.notes, *taken.notes, *filter(None, [kind_note]))
    drifts = points.drifts if reading.kind == "auto" else reading.kind == "camera"
    own = matching.by_subject(points.names)[taken.selection.subject] if points.rest is None else ()
    used = set(taken.selection.parts.values())
    unused = tuple(name for name in own if name not in used and taken.selection.layout in selection.FREE_FORM)
    return replace(taken, fps=fps, even=even, unused=unused, notes=notes, drifts=drifts)


def gather(points: Points, parts: Mapping[str, str], frames: Array | slice) -> Array:
    """A copy of the points that are `parts`, with NaN for every way of being unseen, such as -1 -1 -1."""
    column = {name: index for index, name in enumerate(points.names)}
    positions = points.positions[frames].take([column[name] for name in parts.values()], 1)
    positions = positions.astype(np.result_type(positions, np.float32), copy=False)
    filler = (positions[..., 0] == positions[..., 1]) & (positions[..., 1] == positions[..., 2])
    if filler.any():
        origins = np.array([part in ORIGINS or (part.endswith("wrist") and hands.alone(parts)) for part in parts])
        filler &= ~origins | (positions[..., 0] != 0) | (filler.sum(1, keepdims=True) > 3)
    positions[filler | ~seen(positions)] = np.nan
    return positions


def _selected(points: Points, reading: Reading, frames: Array) -> tuple[Selection, dict[str, str], Tracks]:
    chosen = selection.select(points, reading)
    roles = {role: name for role, name in chosen.roles.items() if reading.point_map.get(role) != ""}
    return chosen, roles, Tracks.of(roles, gather(points, roles, frames))


def _of_space(points: Points, reading: Reading, frames: Array) -> Interpretation:
    chosen, roles, tracks = _selected(points, reading, frames)
    if points.kind != "skeleton" and any(all(roles.get(role) in points.turns for role in set_) for set_ in DEVICES):
        headset = points.turns[roles["head"]][frames]
        return Interpretation("trackers", chosen, space.of_devices(tracks, headset, points, reading))
    selection.check_body(roles, [role for role in roles if seen(tracks[role]).any()], points.names)
    if hands.alone(roles):
        return Interpretation("points", chosen, space.of_hands(tracks, points, reading))
    if chosen.has_markers:
        return Interpretation("markers", chosen, space.of_body(tracks, points, reading))
    if points.kind == "skeleton":
        return _of_skeleton(points, reading, Interpretation("points", chosen, space.of_body(tracks, points, reading)))
    kind = _stated(points, reading) if all(role in roles for role in both("shoulder", "hip")) else "points"
    image = None
    if points.image is not None:
        image = Tracks({role: points.image[frames, points.names.index(name)] for role, name in roles.items()})
    if kind == "camera":
        return Interpretation("camera", chosen, space.of_camera(tracks, image, points, reading))
    found = space.of_body(tracks, points, reading)
    if kind:
        return Interpretation(kind, chosen, found)
    placed = Tracks({role: track @ found.axes.T * found.unit for role, track in tracks.items()})
    pinned = pinned_axes(placed, found.size)
    # Scripts move MediaPipe's world landmarks by the hips' place in the picture, which leaves only the depth pinned.
    if not pinned[:2].all() and not (one_camera.is_mediapipe(roles) and pinned @ np.abs(found.axes[:, 2])):
        return Interpretation("points", chosen, found)
    filmed = space.of_camera(tracks, None, points, reading)
    if one_camera.is_lifters(roles, filmed.up) and _wobbles(points, roles, frames):
        return Interpretation("camera", chosen, filmed)
    return Interpretation("points", chosen, found, notes=(_LEFT_ALONE,))


def _stated(points: Points, reading: Reading) -> Kind | None:
    """The kind that the user or else the source gives for its points. Only a camera has image landmarks."""
    if reading.kind == "camera":
        return "camera"
    if reading.kind == "measured":
        return "markers" if points.kind == "markers" else "points"
    return points.kind or (None if points.image is None else "camera")


def _of_skeleton(points: Points, reading: Reading, joints: Interpretation) -> Interpretation:
    """`joints` is how it is taken if its rotations cannot be used, or are not to be."""
    if reading.positions_only:
        return joints
    if points.rest is None:
        return replace(joints, kind="skeleton")
    named = joints.selection.roles
    own = {} if joints.selection.alone else {role: named[role] for role in LIMB_JOINTS if role in named}
    skeleton = skeletons.find(points, joints.space.axes, own | dict(reading.point_map), joints.selection.subject)
    if skeleton is None:
        return joints
    tips = {role: name for role, name in named.items() if role not in JOINT_OF.values()}
    chosen = replace(joints.selection, layout="a skeleton", parts=tips | dict(skeleton.joints))
    return Interpretation("skeleton", chosen, joints.space, skeleton=skeleton)


def _of_picture(points: Points, reading: Reading, frames: Array) -> Interpretation | None:
    stated = points.kind or points.turns or points.image is not None or reading.unit != "auto"
    if stated or reading.kind == "measured" or len(points.times) < 2:
        return None
    if not (guess := picture.find(points.positions[frames])):
        return None
    some = points[frames]
    for trial in picture.trials(guess):
        if (chosen := selection.select(replace(some, positions=trial.flat(some.positions)), reading)).parts:
            break
    roles = {role: name for role, name in chosen.roles.items() if reading.point_map.get(role) != ""}
    if chosen.has_markers or not all(role in roles for role in both("shoulder", "hip")):
        return None
    found = picture.fitted(guess, Tracks.of(roles, gather(points, roles, frames)))
    if found is None:
        return None
    unprojected = found.unprojected(Tracks.of(roles, gather(points, roles, slice(0, 600))), 30.0)
    first = replace(points[:600], names=tuple(roles), positions=np.stack(list(unprojected.values()), 1))
    if points.confidence is not None:
        first = replace(first, confidence=points.confidence[:600, [points.names.index(n) for n in roles.values()]])
    by_role = {role: role for role in roles}
    estimate = reading.kind == "camera" or _wobbles(first, by_role, sample(len(first.times)), picture.UNEVENNESS)
    if estimate and one_camera.is_mediapipe(roles) and not found.metric:
        found = replace(found, depth=1 / picture.DEPTH_GAIN / found.size[0])
    shape = f", {found.aspect:.2f} times as wide as high," if found.size[0] == 1 else ","
    text = f"The points are places in a picture{shape} with depth from the hips."
    places = gather(points, roles, frames)
    tracks, image = found.centred(Tracks.of(roles, places)), Tracks.of(roles, found.image(places))
    where = space.of_camera(tracks, image, replace(first, unit=1.0), reading)
    where = replace(where, notes=(Note("assumed", text, code="picture"), *where.notes))
    return Interpretation("camera" if estimate else "points", chosen, where, picture=found)


def _wobbles(points: Points, roles: Mapping[str, str], frames: Array, allowed: float = 0.0) -> bool:
    frames = frames[frames < len(points.times) - 1]
    now, following = (Tracks.of(roles, gather(points, roles, frames + step)) for step in (0, 1))
    columns = {role: points.names.index(name) for role, name in roles.items()}
    sure = {} if points.confidence is None else {role: points.confidence[frames, at] for role, at in columns.items()}
    return one_camera.wobbles(now, following, sure, allowed)
