"""Runs the camera network over a take of any length and rate."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields
from functools import partial
from operator import itemgetter
from typing import Final

import numpy as np

from ... import network
from ...core import filters, rotation, wording
from ...core.motion import Landmarks, Note
from ...core.rotation import Array
from ...core.skeleton import LEFT, UP
from ...core.steps import Steps
from ...core.tracks import Tracks, mean
from ...landmarks import one_camera
from ...network import camera
from ...network.camera import Answer
from ...network.view import HIPS, POINTS, SHOULDERS, View
from ..points.cleanup import swaps
from ..settings import Solving

RATE: Final = 2 * camera.FPS
"""Of the answer. The network sees its even frames as they are and its odd frames in a mirror."""
BLOCK: Final = 768
"""Frames in one run of the network, besides its reach on either side."""
FACING: Final = 0.6
"""A performer whose mean direction is this long keeps facing one way."""


def open_model(settings: Solving, kind: str = "camera") -> network.Model:
    """The user's model if it is of this kind, and else the shipped one."""
    own = settings.model and network.kind_of(settings.model) == kind
    return network.load(settings.model if own else "", kind, camera.VERSION)


def infer(landmarks: Landmarks, settings: Solving) -> Steps[tuple[Answer, Array, tuple[Note, ...]]]:
    """The answer at `RATE`, and the rotation about Z from the landmarks' axes to the camera's.

    Its frames are means of rotations, and not yet rotations themselves.
    """
    model, heading = open_model(settings), _heading(landmarks)
    frames = np.arange(max(int(np.ceil((len(landmarks) - 1) * RATE / landmarks.fps - 1e-6)) + 1, 2))
    radius, at = round(landmarks.fps / RATE) - 1, frames * (landmarks.fps / RATE)
    view, notes = _facing_one_way(model, view_of(landmarks.moved(heading)), landmarks)
    view = view.map(lambda track: filters.sampled(filters.blur(track, radius), at))
    plain, other = yield from _answers(
        model, view.map(itemgetter(np.s_[::2])), view.map(itemgetter(np.s_[1::2])).mirrored()
    )
    other = other.mirrored()
    merged = {}
    for name in (field.name for field in fields(Answer)):
        even, odd = getattr(plain, name), getattr(other, name)
        merged[name] = np.empty((len(frames), *even.shape[1:]), np.float32)
        merged[name][::2], merged[name][1::2] = even, odd
    aims = merged["frames"][..., 1]
    merged = {name: _blended(track) for name, track in merged.items()}
    # A bone that the mirror's answer aims elsewhere is less sure than either answer says.
    merged["doubt"] += filters.blur(rotation.length(aims - merged["frames"][..., 1]), 3)
    return Answer(**merged), heading, (*notes, *model.new_notes())


def view_of(landmarks: Landmarks) -> View:
    """Gaps are bridged, and have no confidence. A point that is never seen stays NaN."""
    columns = np.array([landmarks.roles.index(role) if role in landmarks else -1 for role in POINTS])

    def gathered(tracks: Array) -> Array:
        never = np.isnan(tracks[:, columns, 0]).all(0) | (columns < 0)
        return np.where(never[:, None], np.nan, filters.bridged(tracks[:, columns]))

    image = None
    if landmarks.image is not None:
        image = np.where(np.isnan(landmarks.positions), np.nan, landmarks.image)
        image = np.dstack([gathered(image[..., :2]), gathered(image[..., 2:])])
    return View.of(gathered(landmarks.positions), landmarks.confidence[:, columns] * (columns >= 0), image)


def _facing_one_way(model: network.Model, view: View, landmarks: Landmarks) -> tuple[View, tuple[Note, ...]]:
    """A body that snaps round and back may be the tracker's mistake, or its one glimpse of the truth.

    Each such stretch is turned round if the network is then surer of it.
    """
    left, right = (view.world[:, pair].mean(1) for pair in zip(HIPS, SHOULDERS, strict=True))
    turned = swaps.turned_round((left - right) * (1, 0, 1), 1.0, landmarks.fps)
    step, margin = max(round(landmarks.fps / camera.FPS), 1), round(landmarks.fps)
    for start, end in zip(*filters.runs(turned), strict=True):
        around = slice(max(start - margin, 0), end + margin, step)
        near = view.map(itemgetter(around))
        turned[start:end] = _doubt(model, near.turned_round(turned[around])) < _doubt(model, near)
    if not turned.any():
        return view, ()
    text = f"The tracker took the front for the back in {wording.frames(turned)}, which are turned round."
    note = Note("repaired", text, wording.spans(landmarks, turned), "swaps", "turned round")
    return view.turned_round(turned), (note,)


def _doubt(model: network.Model, view: View) -> float:
    features = camera.describe(view)
    return float(camera.decode(view, features, run(model, features)).doubt.mean())


def _heading(landmarks: Landmarks) -> Array:
    """MediaPipe's axes are the camera's. Any other tracker's camera is taken to be where the performer faces."""
    left = np.nan_to_num(mean(Tracks.sampled(landmarks).sideways())) * (1, 1, 0)
    if one_camera.is_mediapipe(landmarks.roles) or landmarks.image is not None or rotation.length(left) < FACING:
        return np.eye(3)
    return rotation.about(UP, np.round(rotation.angle_about(UP, left, LEFT) / (np.pi / 2)) * np.pi / 2).round()


def _answers(model: network.Model, *views: View) -> Steps[list[Answer]]:
    """Each view has a thread of its own, since onnxruntime and numpy let go of the interpreter."""
    outputs: list[list[Array]] = []
    with ThreadPoolExecutor(len(views)) as pool:
        features = list(pool.map(camera.describe, views))
        for first in range(0, len(views[0]), BLOCK):
            start = max(first - camera.REACH, 0)
            blocks = pool.map(partial(run, model), (each[start : first + BLOCK + camera.REACH] for each in features))
            outputs.append([block[first - start :][:BLOCK] for block in blocks])
            yield min((first + BLOCK) / len(views[0]), 1)
        return list(pool.map(camera.decode, views, features, map(np.concatenate, zip(*outputs, strict=True))))


def run(model: network.Model, features: Array) -> Array:
    """A take that is shorter than the network's longest step goes back and forth, as it did in training."""
    short = max(camera.SHORTEST - len(features), 0)
    return model.run(np.pad(features, ((0, short), (0, 0), (0, 0)), "symmetric"))[: len(features)]


def _blended(track: Array) -> Array:
    """Each frame's own answer and its neighbours', which are of the other kind, count equally."""
    padded = np.concatenate([track[1:2], track, track[-2:-1]])
    return (padded[:-2] + padded[2:]) / 4 + track / 2
