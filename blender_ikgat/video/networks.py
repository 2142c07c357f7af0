"""MediaPipe's four networks: what each is shown, and what its outputs mean."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Final, NamedTuple

import numpy as np

from ..core.rotation import Array
from ..network import model
from .frames import Frame, Region, as_complex

FOLDER: Final = model.MODELS / "mediapipe"
LANDMARKS: Final = 33
_ANCHORS: Final = np.concatenate(
    [
        ((np.arange(cells) + 0.5) + 1j * (np.arange(cells)[:, None] + 0.5)).repeat(count) / cells
        for cells, count in ((28, 2), (14, 2), (7, 6))
    ]
)
_JOINTS: Final = [0, 7, 8, *range(11, 17), *range(23, 29)]
_WINDOW: Final = np.arange(-4, 5)


class Extent(NamedTuple):
    """Where a body is: the middle of its hips, and a point above the head on the circle that holds all of it."""

    hips: complex
    top: complex

    @property
    def radius(self) -> float:
        return abs(self.top - self.hips)

    @property
    def region(self) -> Region:
        return Region(self.hips, 2.5j * (self.top - self.hips))


class Detection(NamedTuple):
    extent: Extent
    face: complex


@dataclass(frozen=True, slots=True)
class Body:
    """One person in one frame."""

    image: Array
    """(33, 3) in pixels."""
    world: Array
    """(33, 3) in metres from the hips: right, down and away."""
    visibility: Array
    presence: float
    clarity: float
    """The heat maps' peaks at the clearest joints. It is low where the network takes a chair or a shadow for a body."""
    extent: Extent


@dataclass(frozen=True, slots=True)
class Hand:
    image: Array
    """(21, 3) in pixels."""
    world: Array
    presence: float
    rightness: float
    """The probability that it is a right hand."""


def detect(frame: Frame, region: Region) -> list[Detection]:
    """The people in a region, the surest first. Overlapping boxes are averaged by their scores."""
    boxes, logits = _run("pose_detection", 2 * frame.crop(region, 224, black_outside=True) - 1)
    rows = np.flatnonzero(logits > 0)
    scores, boxes = _sigmoid(logits[rows, 0]), boxes[rows] / 224
    places = as_complex(boxes.reshape(-1, 6, 2))[:, [0, 2, 3]] + _ANCHORS[rows, None]
    found = []
    while scores.any():
        best = scores.argmax()
        weights = scores * (abs(places[:, 0] - places[best, 0]) <= abs(boxes[best, 2]) / 2)
        face, hips, top = region.place(weights @ places / weights.sum()).tolist()
        found.append(Detection(Extent(hips, top), face))
        scores = scores - weights
    return found


def body(frame: Frame, region: Region) -> Body:
    landmarks, presence, heat, world = _run("pose_landmark_full", frame.crop(region, 256))
    landmarks = landmarks.reshape(-1, 5)
    places, peaks = _refined(landmarks[:, :2], heat)
    image = region.pixels(np.column_stack([places, landmarks[:, 2]]) / 256)
    extent = Extent(*as_complex(image[LANDMARKS : LANDMARKS + 2]).tolist())
    world, visibility = region.upright(world.reshape(-1, 3)[:LANDMARKS]), _sigmoid(landmarks[:LANDMARKS, 3])
    clarity = float(np.sort(peaks[_JOINTS])[-6:].mean())
    return Body(image[:LANDMARKS], world, visibility, float(presence[0]), clarity, extent)


def hand_region(frame: Frame, rough: Region) -> Region:
    """A close square about the hand that is somewhere in `rough`."""
    (points,) = _run("hand_recrop", frame.crop(rough, 256))
    centre, below = rough.place(as_complex(points.reshape(2, 2)) / 256).tolist()
    return Region(centre - 0.2 * (below - centre), -2j * (below - centre))


def hand(frame: Frame, region: Region) -> Hand:
    landmarks, presence, side, world = _run("hand_landmark_full", frame.crop(region, 224))
    image = region.pixels(landmarks.reshape(-1, 3) * (1, 1, 2.5) / 224)  # It gives depth on another scale.
    return Hand(image, region.upright(world.reshape(-1, 3)), float(presence[0]), float(side[0]))


def _run(name: str, picture: Array) -> list[Array]:
    return [output[0] for output in model.session(FOLDER / f"{name}.onnx").run(None, {"picture": picture[None]})]


def _refined(places: Array, heat: Array) -> tuple[Array, Array]:
    """Each place (N, 2) moves to the centre of the heat about it, where that has a clear peak."""
    cells = (places[..., None] // 4).astype(int) + _WINDOW
    safe = cells.clip(0, 63)
    inside = cells == safe
    window = _sigmoid(heat[np.arange(len(places))[:, None, None], safe[:, 1, :, None], safe[:, 0, None]])
    window *= inside[:, 1, :, None] & inside[:, 0, None]
    centres = (np.stack([window.sum(1), window.sum(2)], 1) * cells).sum(2) / (window.sum((1, 2))[:, None] + 1e-9)
    peaks = window.max((1, 2)) * inside[..., len(_WINDOW) // 2].all(1)
    return np.where(peaks[:, None] >= 0.5, 4 * centres, places), peaks


def _sigmoid(logits: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(logits / 2)
