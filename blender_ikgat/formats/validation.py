"""What every reader does last: check the arrays that it found, and make `Points` of them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..core import rotation
from ..core.errors import SourceError
from ..core.motion import Kind, Note, Points
from ..core.rotation import Array
from . import people, size_limits

FLAT = "It has two dimensions only. Export 3D positions, or lift the points to 3D first."
MOST_TRACKERS = 14
"""Most points whose orientations are kept. More are a skeleton's, whose joint axes differ from maker to maker."""
FAR = 2e4
"""Size of coordinate above which double precision is kept."""
UNSEEN = 1e9
"""Size of coordinate above which a point counts as lost, as some trackers mark it."""
REFERENCE_JUMP = np.radians(35)
"""Least rotation of three bones, from the first frame to the second, that marks the first as a reference pose."""

_UNITS = {
    1.0: "m meter meters metre metres",
    0.1: "dm",
    0.01: "cm centimeter centimeters centimetre centimetres",
    0.001: "mm millimeter millimeters millimetre millimetres",
    0.0254: "in inch inches",
    0.3048: "ft foot feet",
}
METRES = {word: metres for metres, words in _UNITS.items() for word in words.split()}


def points(
    names: Sequence[str] | None,
    positions: Array,
    times: Array,
    confidence: Array | None = None,
    quaternions: Array | None = None,
    unit: float | None = None,
    up: str | None = None,
    notes: Sequence[Note] = (),
    image: Array | None = None,
    kind: Kind | None = None,
) -> Points:
    """`Points` with NaN for every way of writing a gap. `positions` may be changed."""
    frames, count, dimensions = positions.shape
    if not frames or not count:
        raise SourceError("It holds no frames of points. Export the take again.")
    if dimensions < 3:
        raise SourceError(FLAT)
    size_limits.check(frames, count)
    with np.errstate(over="ignore", invalid="ignore"):
        positions = np.require(positions, precision(positions[:: frames // 50 + 1]), ["C", "W"])
        positions[~(np.abs(positions) @ np.ones(3, positions.dtype) < UNSEEN)] = np.nan
    positions[_zero_gaps(positions)] = np.nan
    if np.isnan(positions[..., 0]).all():
        raise SourceError("No point has a position in any frame. Export the take again.")
    _check_depth(positions)
    names = distinct([str(index) for index in range(count)] if names is None else names)
    turns = _turns(names, quaternions)
    found = Points(names, positions, times, scaled(confidence), turns, unit, up, tuple(notes), kind)
    if any("\ufffd" in name for name in names):
        note = Note(
            "warning", "Some names are garbled, since they are not in UTF-8. Save the file so.", code="encoding"
        )
        found = replace(found, notes=(*found.notes, note))
    return people.rethreaded(with_image(found, image))


def with_image(found: Points, image: Array | None) -> Points:
    """With `image` (T, N, 3), if it is of the same points and in shares of the picture."""
    if image is None or image.shape != found.positions.shape:
        return found
    places = image[:: len(image) // 50 + 1, :, :2]
    inside = (np.abs(places - 0.5) < 0.5).all(-1).sum() > 0.25 * np.isfinite(places[..., 0]).sum()
    return replace(found, image=image.astype(np.float32)) if inside else found


def without_reference_pose(skeleton: Points) -> Points:
    """With the second frame in place of the first, if that is a T pose that the capture system put before the take."""
    if len(skeleton.times) < 8:
        return skeleton
    turns = np.stack([track[:8] for track in skeleton.turns.values()], 1)
    first, *others = np.sort(rotation.distance(turns[1:], turns[:-1]))[:, -min(3, turns.shape[1])]
    if not first > max(REFERENCE_JUMP, 3 * max(others)):
        return skeleton
    note = Note("repaired", "The first frame is a reference pose, and was left out.", code="reference")
    held = skeleton[np.maximum(np.arange(len(skeleton.times)), 1)]
    return replace(held, times=skeleton.times, notes=(*skeleton.notes, note))


def precision(sample: Array) -> type[np.floating]:
    """Single, unless the coordinates are a survey's, and that would lose millimetres that they have."""
    sizes = np.abs(sample[np.abs(sample) < UNSEEN])
    return np.float64 if sample.dtype != np.float32 and len(sizes) and np.percentile(sizes, 75) > FAR else np.float32


def _turns(names: Sequence[str], quaternions: Array | None) -> dict[str, Array]:
    """The trackers' orientations, from (T, N, 4). Those of a whole skeleton are about axes of its maker's choice."""
    if quaternions is None:
        return {}
    valid = np.abs(rotation.length(quaternions.astype(float)) - 1) < 0.1
    turned = np.flatnonzero(valid.any(0))
    if len(turned) > MOST_TRACKERS:
        return {}
    return {
        names[point]: rotation.from_quaternion(np.where(valid[:, point, None], quaternions[:, point], np.nan))
        for point in turned
    }


def _zero_gaps(positions: Array) -> Array:
    """(T, N) where 0 0 0 means unseen: everywhere but at a joint on which the take is centred."""
    zero = (positions[..., 0] == 0) & (positions[..., 1] == 0) & (positions[..., 2] == 0)
    pinned = np.flatnonzero((zero | np.isnan(positions[..., 0])).all(0) & zero.any(0))
    if len(pinned):
        some = positions[:: len(positions) // 200 + 1]
        around = ((some > 0).any(1) & (some < 0).any(1)).sum(-1) == 3
        if around.sum() > 0.5 * (np.abs(some) > 0).any((1, 2)).sum():
            zero[:, pinned[0]] = zero.all(1)
    return zero


def _check_depth(positions: Array) -> None:
    """Refuse image coordinates whose third number is a constant, or a score beside pixels."""
    low, high = (bound.reduce(bound.reduce(positions)) for bound in (np.fmin, np.fmax))
    across = (high - low)[:2].min()
    if across > 0 and (low[2] == high[2] or (across > 50 and low[2] >= 0 and high[2] <= 2)):
        raise SourceError(FLAT)


def scaled(confidence: Array | None) -> Array | None:
    """From 0 to 1, given that, a percentage, or Kinect's states: 0 not tracked, 1 inferred, 2 or 3 tracked."""
    if confidence is None:
        return None
    confidence = np.clip(confidence, 0, UNSEEN).astype(np.float32)
    stated = confidence[~np.isnan(confidence)]
    if not stated.any():  # A field that the tracker never filled in.
        return None
    states = (stated == stated.round()).all() and 1 < stated.max() <= 3
    full = 2 if states else 100 if np.median(stated[stated > 0]) > 10 else 1
    return np.nan_to_num(np.minimum(confidence / np.float32(full), 1), nan=1.0)


def distinct(names: Sequence[str]) -> tuple[str, ...]:
    """`names`, with repeats numbered as Blender does."""
    taken, repeats, result = set(names), Counter[str](), []
    for name in names:
        numbered = name
        while repeats[name] and (numbered := f"{name}.{repeats[name]:03}") in taken:
            repeats[name] += 1
        repeats[name] += 1
        taken.add(numbered)
        result.append(numbered)
    return tuple(result)


def check_length(frames: int, claimed: float) -> None:
    """Refuse a file that is cut short. A header that is one frame out is a common slip, and harmless."""
    if not frames:
        raise SourceError("It holds no frames. Export the take again.")
    if claimed > frames + 1:
        raise SourceError(
            f"It is cut short: its header promises {claimed:,.0f} frames and it holds {frames:,}. "
            "Export it again, or correct the header."
        )
