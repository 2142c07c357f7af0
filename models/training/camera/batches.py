"""Batches of stretches of filmed takes, each varied so that the network cannot learn the takes by heart.

Some stretches are given another pace, or another heading and posture. Their landmarks move by what that changes in the
true pose, and so keep the tracker's own errors. Arrays are (frames, stretches, ...).
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import fields, replace

import numpy as np

from blender_ikgat.core import filters, rotation
from blender_ikgat.core.roles import FACE, JOINT_OF, LIMB_JOINTS, both
from blender_ikgat.core.rotation import Array
from blender_ikgat.core.skeleton import UP, default_body
from blender_ikgat.network import camera
from blender_ikgat.network.features import REACH
from blender_ikgat.network.graph import NODES, PARENTS
from blender_ikgat.network.view import HIPS, POINTS, View

from .. import observe
from .takes import Tracks

RETIMED, REPOSED = 0.3, 0.5
"""The shares that are varied so. The others stay as filmed, since both changes make the tracker's errors less true."""
PACE, HEADING, ROLL = 0.12, np.radians(14), np.radians(3)
"""Standard deviations: of the logarithm of the pace, of the turn about the vertical and of the camera's tilt."""
POSTURE = {"chest": (3, 4, 3), "head": (5, 6, 4), "upper_arm": (7, 7, 7), "forearm": (8, 0, 0), "thigh": (2, 5, 2)}
"""Standard deviations in degrees, about each bone's own axes."""
DEPTH_FOLLOWS = np.array([0.95, 0.7, 0.97], np.float32)
"""How much of a change in the true pose shows in the tracker's points, along each of the camera's axes."""
JITTER = 0.008
"""The standard deviation of each point's constant offset, and the largest of its noise, in leg lengths."""
LOW_WEIGHT = 3.0
"""The extra weight of frames in which the performer is bent over or near the floor, which are rare and hard."""
SHARES = {"lifter": 0.08, "world": 0.18, "image": 0.06, "both": 0.68}
"""The share of each kind of source: another tracker, MediaPipe's world or image landmarks alone, or both."""

_POSTURE = np.radians([POSTURE.get(role.partition("_")[2] or role, (0, 0, 0)) for role in NODES])
_LIFTED = np.array([np.isin(POINTS, (*LIMB_JOINTS, *face)) for face in (FACE, ("nose",), ("nose",), ())])
"""The points of COCO and of Human3.6M, and of bare limbs."""
_BELOW_HIPS = np.isin(POINTS, both("knee", "ankle", "heel", "big_toe"))
_TIPS = np.isin(POINTS, both("index1", "pinky1", "thumb3", "heel", "big_toe"))


def _to_points() -> Array:
    """(P, 3N): takes the nodes' stacked axes to the `POINTS` of a standard body."""
    body, joints = default_body(), [JOINT_OF[role] for role in NODES]
    places = observe.surface(body) | {
        role: (role.replace("thumb3", "hand"), (0, 0.07, 0.05)) for role in both("thumb3")
    }
    rows = np.zeros((len(POINTS), len(NODES), 3))
    for row, role in zip(rows, POINTS, strict=True):
        bone, place = (NODES[joints.index(role)], (0, 0, 0)) if role in joints else places[role]
        row[:] = REACH[NODES.index(bone)].reshape(-1, 3)
        row[NODES.index(bone)] += np.divide(place, body.leg_length)
    return (rows - rows[HIPS].mean(0)).reshape(len(POINTS), -1).astype(np.float32)


_TO_POINTS = _to_points()


class Batches:
    def __init__(self, takes: Sequence[Tracks]) -> None:
        self._tracks = {name: np.concatenate([take[name] for take in takes]).astype(np.float32) for name in takes[0]}
        self._lengths = np.array([len(take["world"]) for take in takes])
        self._starts = np.cumsum(self._lengths) - self._lengths
        low = [((take["line"][:, 2] < 0.7) | (take["heights"][:, 0] < 0.6)).mean() for take in takes]
        self._odds = self._lengths * (1 + LOW_WEIGHT * np.array(low))

    def draw(self, frames: int, count: int, random: np.random.Generator) -> tuple[View, Tracks]:
        """What the tracker saw of `count` stretches, and the truth."""
        truth = self._stretches(frames, count, random)
        view = View(*(truth.pop(field.name) for field in fields(View)))
        view, truth = _mirror_half(view, truth)
        if random.random() < REPOSED:
            view, truth = _reposed(view, truth, random)
        return _as_sources(view, truth, random), truth

    def _stretches(self, frames: int, count: int, random: np.random.Generator) -> Tracks:
        """A take that is too short turns round at its end and runs backwards."""
        takes = random.choice(len(self._lengths), count, p=self._odds / self._odds.sum())
        last = self._lengths[takes] - 1
        pace = np.exp(random.normal(0, PACE, count) * (random.random(count) < RETIMED))
        pace *= np.where(random.random(count) < 0.05, -1, 1)
        spare = np.maximum(last - np.abs(pace) * frames, 0)
        first = (spare * random.uniform(-0.15, 1.15, count).clip(0, 1)).round()
        times = first + np.outer(np.arange(frames), np.abs(pace))
        times = (times + last * (pace < 0)) % (2 * last)
        signed = np.abs(pace) * np.where(times < last, 1, -1)
        times = np.minimum(last - np.abs(times - last), last - 1e-3)
        rows, share = self._starts[takes] + times.astype(int), (times % 1).astype(np.float32)

        def at(track: Array) -> Array:
            return track[rows] + (track[rows + 1] - track[rows]) * share.reshape(rows.shape + (1,) * (track.ndim - 1))

        drawn = {name: at(track) for name, track in self._tracks.items()}
        drawn["frames"] = rotation.frame(drawn["frames"][..., 0], drawn["frames"][..., 1])
        drawn["velocity"] *= signed[..., None]
        drawn["foot_speeds"] *= np.abs(signed)[..., None]
        return drawn


def _mirror_half(view: View, truth: Tracks) -> tuple[View, Tracks]:
    half = view.map(lambda track: track[:, ::2]).mirrored()
    for field in fields(View):
        getattr(view, field.name)[:, ::2] = getattr(half, field.name)
    for name in ("line", "up", "velocity", "true_place"):
        truth[name][:, ::2] *= camera.MIRROR
    truth["frames"][:, ::2] = camera.mirror_frames(truth["frames"][:, ::2])
    truth["heights"][:, ::2] = truth["heights"][:, ::2][..., [0, 2, 1]]
    truth["foot_speeds"][:, ::2] = truth["foot_speeds"][:, ::2, ::-1].copy()
    return view, truth


def _points(frames: Array, up: Array) -> Array:
    """(T, B, P, 3) a standard body's, in the axes of a camera that sees the vertical along `up` (B, 3)."""
    level = _TO_POINTS @ rotation.inverse(frames).reshape(*frames.shape[:2], -1, 3)
    return level @ rotation.between(up, UP).astype(np.float32)


def _reposed(view: View, truth: Tracks, random: np.random.Generator) -> tuple[View, Tracks]:
    old, count = truth["frames"], truth["up"].shape[1]
    heading = rotation.about(UP, random.normal(0, HEADING, count)).astype(np.float32)
    further = rotation.from_vector(random.normal(0, _POSTURE, (count, len(NODES), 3))).astype(np.float32)
    local = rotation.inverse(old[:, :, PARENTS]) @ old @ further
    new = heading[:, None] @ old
    for node, parent in enumerate(PARENTS[1:], 1):
        new[:, :, node] = new[:, :, parent] @ local[:, :, node]
    old_up = truth["up"][0]
    up = rotation.unit(old_up + random.normal(0, ROLL, (count, 3)))
    change = (_points(new, up) - _points(old, old_up)) * DEPTH_FOLLOWS

    path = truth["true_place"] - truth["true_place"].mean(0)
    turn = rotation.between(UP, up) @ heading @ rotation.between(old_up, UP)
    moved = rotation.rotate(turn, path) - path
    moved[..., 1] = np.maximum(moved[..., 1], -0.3 * np.minimum(view.place, truth["true_place"])[..., 1])
    leaning = (new - heading[:, None] @ old)[:, :, NODES.index("chest"), :, 1] / 2
    truth = truth | {
        "frames": new,
        "up": np.broadcast_to(up, truth["up"].shape),
        "line": rotation.unit(rotation.rotate(heading, truth["line"]) + leaning),
        "velocity": rotation.rotate(heading, truth["velocity"]),
        "true_place": truth["true_place"] + moved,
    }
    return View(view.world + change, view.confidence, view.picture + change, view.place + moved), truth


def _as_sources(view: View, truth: Tracks, random: np.random.Generator) -> View:
    """Each stretch as one of the kinds of file that people have, some with points or confidences missing."""
    count = view.place.shape[1]
    kinds = random.choice(list(SHARES), count, p=list(SHARES.values()))
    lifted, pictured = kinds == "lifter", np.isin(kinds, ("image", "both"))
    world = np.where((kinds == "image")[:, None, None], view.picture, view.world)
    if lifted.any():
        world[:, lifted] = _lifted(world[:, lifted], truth["frames"][:, lifted], truth["up"][0, lifted], random)
    # Trackers and bodies differ in size, and in where each point sits.
    bias = random.normal(0, JITTER, (count, len(POINTS), 3))
    bias = bias + random.normal(0, 1, world.shape) * JITTER * random.random((count, 1, 1)) ** 2
    size = np.exp(random.normal(0, 0.02, (count, 1, 1)))

    absent = ~_LIFTED[random.integers(len(_LIFTED), size=count)] & lifted[:, None]
    absent |= np.outer((truth["legs"][0] < 0.5) & (random.random(count) < 0.15), _BELOW_HIPS)
    absent |= np.outer(random.random(count) < 0.02, _TIPS)
    gaps = np.where(absent[..., None], np.nan, 0)
    flat = (random.random(count) < 0.05)[:, None, None] & (np.arange(3) == 1)
    picture = np.where(pictured[:, None, None], np.where(flat, world, view.picture), np.nan)
    unstated = lifted | (random.random(count) < np.where(pictured, 0.1, 0.3))
    return replace(
        view,
        world=(world + bias) * size + gaps,
        confidence=np.where(unstated[:, None], 1, view.confidence),
        picture=(picture + bias) * size + gaps,
        place=np.where(pictured[:, None], view.place * size[..., 0], np.nan),
    )


def _lifted(world: Array, frames: Array, up: Array, random: np.random.Generator) -> Array:
    """Another tracker's points: some share of this one's errors, wandering depths and hips of another width."""
    exact, count = _points(frames, up), world.shape[1]
    share = random.uniform(0.1, 1.2, (count, 1, 1)).clip(max=1)
    wander = filters.blur(random.normal(0, (0.06, 0.2, 0.06), world.shape), 5) * random.random((count, 1, 1))
    points = exact + share * (world - exact) + (1 - share) * wander
    points[:, :, HIPS] *= 1 + (1 - share) * random.uniform(0, 0.6, (count, 1, 1))
    return points
