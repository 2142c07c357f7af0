"""The learned prior at work: it remembers what the trackers did, and guesses at the rest of the body."""

from __future__ import annotations

import numpy as np

from ... import network
from ...core import filters, rotation
from ...core.errors import ModelError
from ...core.filters import ease
from ...core.rotation import Array
from ...core.skeleton import Body
from . import features
from .features import Guess
from .tracking import ESSENTIAL, TRACKERS, Tracking, head_height

# Lengths are in head heights.
LOW, UPRIGHT = 0.7, 0.9
"""Heights of the head below which the guess is fully damped, and above which it is not damped at all."""
STIRRING, CREEP = 0.06, 0.1
"""Speed of the head at which the damping's rate rises by one a second, and its rate with a still head.

Crouching, kneeling and sitting look alike to a headset, and no one goes from one to another with a still head.
"""
STILL, STILL_SECONDS = 0.025, np.array([0.15, 0.3, 0.5])
"""A user is standing if the head is within this distance of where it was at each of these times before."""
CERTAIN = 8.0
"""Added to the contact logits of a standing user."""
SMOOTHING = 0.09
"""Radius of the moving average over the guess in a bake, in seconds."""
_NO_HANDS = [0, *range(len(ESSENTIAL), len(TRACKERS))]
_SOLES = slice(-4, None)
"""Indices of the feet's axes among a guess's vectors. They are made level for a standing user."""
_ON_THE_FLOOR = [8, 9, 11, 12]
"""Indices of knees and ankles among a guess's points. Their heights are damped over the floor, not under the head."""


class Prior:
    def __init__(self, body: Body, model: str | None = None) -> None:
        self.model = network.load(model, "vr")
        if self.model.metadata.get("features") != features.VERSION:
            raise ModelError("The VR model is of another version. Install IK-GAT again.")
        self._body, self._size = body, head_height(body)
        arm = body.rest[[body.index("head"), *body.limbs[0]]]
        self._reach = float(rotation.length(np.diff(arm, axis=0)).sum())
        self._history: Tracking | None = None
        self._since = np.full(len(ESSENTIAL), np.nan)
        self._last: Array | None = None
        self._future: features.Future | None = None

    def foresee(self, take: Tracking) -> None:
        """The frames to come are those of `take`."""
        self._future = features.Future(self._body, self._within_reach(take))

    def forget(self, trackers: Array) -> None:
        """The past of those among head and hands that `trackers` marks does not lead up to the next frame."""
        self._since[trackers[: len(ESSENTIAL)]] = np.nan

    def advance(self, tracking: Tracking) -> Guess:
        tracking = self._within_reach(tracking)
        self._since[np.isnan(self._since)] = tracking.times[0]
        known = tracking if self._history is None else self._history.then(tracking)
        frames = np.arange(len(known) - len(tracking), len(known))
        output = self._run(
            features.encode(self._body, known, frames, np.tile(self._since, (len(frames), 1)), self._future)
        )
        self._history = known[max(int(np.searchsorted(known.times, known.times[-1] - features.LAGS[-1])) - 1, 0) :]
        vectors = features.to_world(self._body, tracking, output)
        standing = self._standing(known, frames)[:, None]
        vectors[:, _SOLES, 2] *= 1 - standing
        logits = output[:, -2:] + CERTAIN * standing
        return features.decode(self._body, self._steadied(vectors, known, frames), logits)

    def _standing(self, known: Tracking, frames: Array) -> Array:
        """(T,) 1 where the head has stayed at full height and in one place. Whatever the arms do, that is no jump."""
        head, moments = known.positions[:, 0] / self._size, known.times[frames, None] - STILL_SECONDS
        past = np.stack([np.interp(moments, known.times, track) for track in head.T], -1)
        moved = rotation.length(past - head[frames, None]).max(1)
        return ease(2 - 2 * moved / STILL) * ease((head[frames, 2] - 0.96) / 0.02)

    def _within_reach(self, tracking: Tracking) -> Tracking:
        """The network has never seen a hand further from the head than an arm allows."""
        positions = tracking.positions.copy()
        arms = positions[:, 1:3] - positions[:, :1]
        positions[:, 1:3] = positions[:, :1] + arms / np.maximum(rotation.length(arms) / self._reach, 1)[..., None]
        return Tracking(tracking.times, positions, tracking.turns)

    def _run(self, inputs: Array) -> Array:
        """The mean of the network's answers to the input and to its mirror image, which errs less than either."""
        (order, signs), (back, back_signs) = features.MIRRORED_INPUT, features.MIRRORED_OUTPUT
        plain, mirrored = self.model.run(np.concatenate([inputs, inputs.take(order, 1) * signs])).reshape(
            2, len(inputs), -1
        )
        return (plain + mirrored[:, back] * back_signs) / 2

    def _steadied(self, vectors: Array, known: Tracking, frames: Array) -> Array:
        before, head = np.maximum(frames - 1, 0), known.positions[:, 0]
        travel = rotation.length(known.positions[frames] - known.positions[before])
        seconds = known.times[frames] - known.times[before] + 1e-9
        speed = rotation.known(travel[:, _NO_HANDS]).max(1) / self._size / seconds
        low = ease((UPRIGHT - head[frames, 2] / self._size) / (UPRIGHT - LOW))
        kept = np.exp(-seconds * (CREEP + (speed / STIRRING) ** 2) / (low + 1e-12))

        carried = np.zeros_like(vectors)
        carried[:, : features.POINTS] = head[frames, None]
        carried[:, _ON_THE_FLOOR, 2] = 0
        vectors = vectors - carried
        if self._future and len(frames) > 1:  # The ends stay, so that one portion of a take joins the next.
            vectors = filters.blur_within(vectors, round(SMOOTHING / seconds[-1]))
        last = vectors[0] if self._last is None else self._last
        for frame in np.flatnonzero(low):
            vectors[frame] += kept[frame] * ((vectors[frame - 1] if frame else last) - vectors[frame])
        self._last = vectors[-1]
        return vectors + carried
