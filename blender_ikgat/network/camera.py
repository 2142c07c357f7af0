"""The input and output of IK-GAT for one camera, shared by the solver and by training.

Both are (frames, nodes + 1, channels): a row for each bone of `graph.NODES`, and a last one for the body as a whole.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, fields

import numpy as np

from ..core import filters, rotation
from ..core.roles import SIDES, opposite
from ..core.rotation import Array
from ..core.skeleton import UP, mirrored_axes
from .graph import CHEST, HIPS, NODES
from .view import POINTS, View

VERSION = "1"
"""Stored in a model. It changes whenever the features do."""
FPS = 15.0
REACH, SHORTEST = 36, 34
"""The frames on either side that the network looks at, and the fewest that it can be run on."""
INPUTS, OUTPUTS = 40, 17
GUIDES = 5
"""The number of measured directions that lead a bone's features. Its X and Y axes are gated sums of them."""
GATES, CORRECTION, DOUBT = slice(0, 2 * GUIDES), slice(10, 16), 16
"""A bone's outputs."""
TILT, VELOCITY, HEIGHTS, PLACE = slice(0, 2), slice(2, 5), slice(5, 8), slice(8, 11)
CONTACTS, LEGS, LINE = slice(11, 13), 13, slice(14, 17)
"""The body's outputs."""
USUAL_HEIGHTS = np.array([1.0, 0.1, 0.1], np.float32)
"""Of the hips and each ankle, in leg lengths. The network's heights are offsets from these."""
PLACE_GAIN = 0.1
"""The scale of the network's correction to the hips' place."""
SLOW_FRAMES = 30
"""The window, in frames, of the running means that show the camera's tilt and the performer's build."""

_LINES = {
    "hips": "hip>shoulder right_hip>left_hip hip>knee hip>ankle",
    "chest": "hip>shoulder right_shoulder>left_shoulder shoulder>nose shoulder>elbow",
    "head": "ear>nose right_ear>left_ear shoulder>ear shoulder>nose",
    "clavicle": "shoulder>#shoulder #hip>#shoulder #shoulder>#ear #shoulder>#eye",
    "upper_arm": "#shoulder>#elbow #elbow>#wrist shoulder>#shoulder hip>#elbow",
    "forearm": "#elbow>#wrist #shoulder>#elbow #wrist>#index1 hip>#wrist",
    "hand": "#wrist>#index1 #pinky1>#index1 #elbow>#wrist #wrist>#thumb3",
    "thigh": "#hip>#knee #knee>#ankle hip>#hip hip>#knee",
    "shin": "#knee>#ankle #hip>#knee #heel>#big_toe hip>#ankle",
    "foot": "#heel>#big_toe #knee>#ankle #ankle>#heel hip>#big_toe",
}
"""The four lines that each bone is shown. # is its own side, and a pair of points stands for its middle."""


def _weights(point: str) -> Array:
    ends = [point] if point in POINTS else [f"{side}_{point}" for side in SIDES]
    return np.isin(POINTS, ends) / len(ends)


def _lines(role: str) -> list[Array]:
    side, _, part = role.partition("_")
    pairs = (line.split(">") for line in _LINES[part or role].replace("#", f"{side}_").split())
    return [_weights(end) - _weights(start) for start, end in pairs]


_TO_LINES = np.array([line for role in NODES for line in _lines(role)], np.float32)
_INVOLVED = np.abs(_TO_LINES) / np.abs(_TO_LINES).sum(1, keepdims=True)

OPPOSITE = [NODES.index(opposite(role)) for role in NODES]
MIRROR = np.array([-1, 1, 1], np.float32)
_MIRRORED_AXES = np.array([mirrored_axes(role).diagonal() for role in NODES], np.float32)


def mirror_frames(frames: Array) -> Array:
    """Bone-aligned frames (..., N, 3, 3) as a mirror shows them."""
    return frames[..., OPPOSITE, :, :] * MIRROR[:, None] * _MIRRORED_AXES[:, None]


def describe(view: View, causal: bool = False) -> Array:
    """(T, ..., N + 1, INPUTS) from a view at `FPS`. If `causal`, a frame's features depend on no later one."""
    lead = view.world.shape[:-2]

    # Time is the last axis in here, so that each of numpy's loops is long.
    def lines(points: Array) -> tuple[Array, Array]:
        """(N, 4, 3, T) and whether both ends of each are there (N, 4, 1, T)."""
        points = np.ascontiguousarray(points.reshape(-1, 3 * len(POINTS)).T, np.float32).reshape(len(POINTS), 3, -1)
        there = (_INVOLVED @ np.isnan(points[:, 0]).astype(np.float32) == 0).reshape(len(NODES), 4, 1, -1)
        found = _TO_LINES @ rotation.known(points).reshape(len(POINTS), -1)
        return found.reshape(len(NODES), 4, 3, -1) * there, there

    def unit(vectors: Array) -> Array:
        return vectors / (np.sqrt(np.square(vectors).sum(-2, keepdims=True)) + 1e-12)

    (world, seen), (picture, pictured) = lines(view.world), lines(view.picture)
    apart = (picture - world)[:, :3] * (pictured & seen)[:, :3]
    first, second, third = unit(world[:, :3]).swapaxes(0, 1)
    normal = first[:, [1, 2, 0]] * second[:, [2, 0, 1]] - first[:, [2, 0, 1]] * second[:, [1, 2, 0]]
    in_picture = unit(world[:, 0] + apart[:, 0] * np.array([[1], [0], [1]], np.float32))
    confidence = (_INVOLVED @ view.confidence.reshape(-1, len(POINTS)).T.astype(np.float32)).reshape(seen.shape)
    per_line = (2 * world, 5 * apart, (1 + 2 * confidence) * seen - 2)
    guides = (first, second, normal, third, in_picture)
    bones = np.concatenate([*guides, *(each.reshape(len(NODES), -1, each.shape[-1]) for each in per_line)], 1)

    features = np.zeros((*lead, len(NODES) + 1, INPUTS), np.float32)
    features[..., :-1, :] = bones.transpose(2, 0, 1).reshape(*lead, len(NODES), INPUTS)
    stance = np.concatenate([world[HIPS], world[CHEST, 1:3]]).transpose(2, 0, 1).reshape(*lead, -1)
    body = np.concatenate([2 * _slow(stance, causal), _travel(view.place, causal)], -1)
    features[..., -1, : body.shape[-1]] = body
    return features


def _slow(values: Array, causal: bool) -> Array:
    if not causal:
        return filters.blur(values, SLOW_FRAMES)
    total = np.cumsum(values, axis=0)
    total[SLOW_FRAMES:] -= total[:-SLOW_FRAMES].copy()
    return (total.T / np.minimum(np.arange(len(total)) + 1, SLOW_FRAMES)).T


def _travel(place: Array, causal: bool) -> Array:
    """Where the hips are in the picture and how they move there, in leg lengths at their distance."""
    distance = place[..., 1:2]
    spot = np.concatenate([place[..., :1] / distance, np.log(distance) / 2, place[..., 2:] / distance], -1)
    step = np.diff(spot, axis=0, prepend=spot[:1]) * distance
    stray = (spot - _slow(rotation.known(spot), causal)) * distance
    parts = (3 * spot, (FPS * step).clip(-5, 5), (4 * stray).clip(-5, 5), np.isfinite(distance))
    return rotation.known(np.concatenate(parts, -1))


@dataclass(frozen=True)
class Answer:
    """What the network makes of a view, with gravity along -Z and the camera looking along +Y, in leg lengths."""

    frames: Array
    """(T, N, 3, 3) bone-aligned world frames."""
    doubt: Array
    """(T, N) each bone's expected error, in radians."""
    line: Array
    """(T, 3) the direction from the hip joints to the shoulders."""
    up: Array
    """(T, 3) the vertical, in the camera's axes."""
    velocity: Array
    """(T, 3) of the hips, a second."""
    heights: Array
    """(T, 3) of the middle of the hip joints and of each ankle, above the floor."""
    place: Array
    """(T, 3) the hips from the camera, in the camera's axes. NaN with no picture."""
    contacts: Array
    """(T, 2) the probability that each foot is planted."""
    legs: Array
    """(T,) the probability that the legs are in the picture."""

    def map(self, change: Callable[[Array], Array]) -> Answer:
        """With `change` applied to each array."""
        return Answer(*(change(getattr(self, field.name)) for field in fields(self)))

    def mirrored(self) -> Answer:
        line, up, velocity, place = (each * MIRROR for each in (self.line, self.up, self.velocity, self.place))
        heights, contacts = self.heights[:, [0, 2, 1]], self.contacts[:, ::-1]
        frames, doubt = mirror_frames(self.frames), self.doubt[:, OPPOSITE]
        return Answer(frames, doubt, line, up, velocity, heights, place, contacts, self.legs)


def decode(view: View, features: Array, output: Array) -> Answer:
    bones, body = output[:, :-1], output[:, -1]
    guides = features[:, :-1, : 3 * GUIDES].reshape(len(bones), len(NODES), GUIDES, 3)
    axes = bones[..., GATES].reshape(len(bones), len(NODES), 2, GUIDES) @ guides
    axes = (axes.reshape(len(bones), len(NODES), 6) + bones[..., CORRECTION]).reshape(len(bones), -1, 3)
    up = rotation.unit(np.column_stack([body[:, TILT], np.ones(len(body))]))
    frames = rotation.from_6d((axes @ rotation.between(UP, up).astype(np.float32)).reshape(len(bones), -1, 6))
    line = rotation.unit(frames[:, HIPS, :, 1] + frames[:, CHEST, :, 1] + body[:, LINE])
    shift = PLACE_GAIN * body[:, PLACE]
    place = view.place * np.exp(shift[:, 1:2]) + shift * (1, 0, 1)
    contacts, legs = (0.5 + 0.5 * np.tanh(body[:, part] / 2) for part in (CONTACTS, LEGS))
    heights = body[:, HEIGHTS] / 4 + USUAL_HEIGHTS
    return Answer(frames, np.exp(bones[..., DOUBT] - 1), line, up, body[:, VELOCITY], heights, place, contacts, legs)
