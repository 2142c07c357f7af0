"""Runs the camera network over a take of any length and rate."""

from __future__ import annotations

from dataclasses import fields
from operator import itemgetter
from typing import Final

import numpy as np

from ... import network
from ...core import filters, rotation
from ...core.rotation import Array
from ...core.steps import Steps, between
from ...network import camera
from ...network.camera import Answer
from ...network.view import HIPS, SHOULDERS, View
from ..points.cleanup import swaps
from ..settings import Solving

RATE: Final = 2 * camera.FPS
"""Of the answer. The network sees its even frames as they are and its odd frames in a mirror."""
BLOCK: Final = 768
"""Frames in one run of the network, besides its reach on either side."""


def open_model(settings: Solving, kind: str = "camera") -> network.Model:
    """The user's model if it is of this kind, and else the shipped one."""
    own = settings.model and network.kind_of(settings.model) == kind
    return network.load(settings.model if own else "", kind, camera.VERSION)


def infer(model: network.Model, view: View, fps: float) -> Steps[Answer]:
    """At the view's own rate. Its frames are means of rotations, and not yet rotations themselves."""
    count = len(view)
    frames = np.arange(max(int(np.ceil((count - 1) * RATE / fps - 1e-6)) + 1, 2))
    view = view.map(lambda track: filters.sampled(filters.blur(track, round(fps / RATE) - 1), frames * (fps / RATE)))
    plain = yield from between(0, 0.5, _answer(model, view.map(itemgetter(np.s_[::2]))))
    other = yield from between(0.5, 1, _answer(model, view.map(itemgetter(np.s_[1::2])).mirrored()))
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
    return Answer(**merged).map(lambda track: filters.sampled(track, np.arange(count) * (RATE / fps)))


def turned_round(model: network.Model, view: View, fps: float) -> Array:
    """(T,) the frames in which the tracker took the front for the back.

    A body that snaps round and back may be its mistake, or its one glimpse of the truth. Such a stretch counts if the
    network is surer of it once it is turned round.
    """
    left, right = (view.world[:, pair].mean(1) for pair in zip(HIPS, SHOULDERS, strict=True))
    turned = swaps.turned_round((left - right) * (1, 0, 1), 1.0, fps)
    step, margin = max(round(fps / camera.FPS), 1), round(fps)
    for start, end in zip(*filters.runs(turned), strict=True):
        around = slice(max(start - margin, 0), end + margin, step)
        near = view.map(itemgetter(around))
        turned[start:end] = _doubt(model, near.turned_round(turned[around])) < _doubt(model, near)
    return turned


def _doubt(model: network.Model, view: View) -> float:
    features = camera.describe(view)
    return float(camera.decode(view, features, run(model, features)).doubt.mean())


def _answer(model: network.Model, view: View) -> Steps[Answer]:
    features, outputs = camera.describe(view), []
    for first in range(0, len(view), BLOCK):
        start = max(first - camera.REACH, 0)
        outputs.append(run(model, features[start : first + BLOCK + camera.REACH])[first - start :][:BLOCK])
        yield min((first + BLOCK) / len(view), 1)
    return camera.decode(view, features, np.concatenate(outputs))


def run(model: network.Model, features: Array) -> Array:
    """A take that is shorter than the network's longest step goes back and forth, as it did in training."""
    short = max(camera.SHORTEST - len(features), 0)
    return model.run(np.pad(features, ((0, short), (0, 0), (0, 0)), "symmetric"))[: len(features)]


def _blended(track: Array) -> Array:
    """Each frame's own answer and its neighbours', which are of the other kind, count equally."""
    padded = np.concatenate([track[1:2], track, track[-2:-1]])
    return (padded[:-2] + padded[2:]) / 4 + track / 2
