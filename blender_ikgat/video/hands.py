"""Wrists and fingers from the hand network, kept only where the hand is large, on the right arm, and not flipped."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Final

import numpy as np

from ..core import filters, rotation
from ..core.rotation import Array
from . import networks
from .frames import Frame, Region, as_complex
from .networks import Body, Hand

POINTS: Final = 21
LENGTH: Final = 0.19
"""Of a hand, over its body's radius."""
PIXELS, LEAST_TRUST = (60, 100), (0.85, 0.4)
"""A hand shorter than the first length is not looked for. The trust that is needed falls as it grows to the second."""
LEAST_RATE: Final = 14.0
"""A hand is looked for at least so many times a second. Fingers are smoothed over longer than that."""
STRAY: Final = 0.9
"""The furthest that the two networks' wrists may be apart, in hand lengths."""
JITTER, FASTEST = np.radians(25), np.radians(600)
"""A palm may turn by the first angle between two frames, and by the second more in each second between them."""
REACH_SECONDS: Final = 0.3
LEAST_SHARE: Final = 0.3
"""Of the second about a frame, that must be trusted too. Fingers that are seen for a moment would only twitch."""
LEAST_SECONDS: Final = 0.7
"""A hand that is trusted for less in all is left out."""
IMAGE_SHARES: Final = np.array([0.75, 0.75, 0.5], np.float32)
"""The network gives the hand twice, in pixels and in metres. This mix of the two is more exact than either."""
_WRIST, _PINKY, _INDEX = 15, 17, 19
"""The body's left landmarks. Each right one follows."""


def stride(rate: float) -> int:
    """A hand is looked for in one of so many frames."""
    return max(int(rate / LEAST_RATE), 1)


def worth_seeking(frame: Frame, body: Body, every: int) -> list[int]:
    """0 for the left hand and 1 for the right. They take turns."""
    if LENGTH * body.extent.radius < PIXELS[0]:
        return []
    shown = frame.holds(as_complex(body.image[_INDEX : _INDEX + 2])) & (body.visibility[_WRIST : _WRIST + 2] > 0.2)
    return [side for side in (0, 1) if shown[side] and (frame.index + side) % every == 0]


def find(frame: Frame, body: Body, side: int) -> Hand | None:
    """None unless the hand network finds that side's hand at that wrist."""
    wrist, pinky, index = as_complex(body.image[[_WRIST + side, _PINKY + side, _INDEX + side]]).tolist()
    length, along = LENGTH * body.extent.radius, (2 * index + pinky) / 3 - wrist or -1j
    width = max(5.4 * abs(along), 1.5 * length)  # A hand that points at the camera is no smaller for that.
    hand = networks.hand(
        frame, networks.hand_region(frame, Region(wrist + 1.2 * along, 1j * width * along / abs(along)))
    )
    sided = hand.rightness if side else 1 - hand.rightness
    trust = hand.presence * sided * (min(hand.presence, sided) > 0.5)
    stray = abs(as_complex(hand.image[0]) - wrist) / max(length, np.ptp(hand.image[:, :2], axis=0).max())
    if trust < np.interp(length, PIXELS, LEAST_TRUST) or stray > STRAY:
        return None
    return replace(hand, presence=trust)


def tracks(found: Sequence[Hand | None], times: Array, every: int = 1) -> tuple[Array, Array, Array] | None:
    """One hand in each frame: its points in metres from the wrist, in pixels, and its trust. None if it is never seen.

    It was looked for in one frame of `every`. The axes are those of a camera that looks straight at it.
    """
    rows, hands = np.flatnonzero([hand is not None for hand in found]), [hand for hand in found if hand]
    if len(hands) < 2:
        return None
    world, image = np.stack([hand.world for hand in hands]), np.stack([hand.image for hand in hands])
    trust = np.array([hand.presence for hand in hands], np.float32)
    shapes = _mixed(world, image)
    kept = _steadiest(_palms(shapes), times[rows], trust**4)
    near = np.diff(np.searchsorted(times[rows[kept]], times[rows[kept], None] + (-0.5, 0.5)))[:, 0]
    step = every * np.median(np.diff(times))
    kept = kept[near * step >= LEAST_SHARE]
    if len(kept) * step < min(LEAST_SECONDS, times[-1] / 2):
        return None
    metres, pixels = np.full((2, len(times), POINTS, 3), np.nan, np.float32)
    confidence = np.full((len(times), POINTS, 1), np.nan, np.float32)
    metres[rows[kept]], pixels[rows[kept]], confidence[rows[kept]] = shapes[kept], image[kept], trust[kept, None, None]
    missing = np.isnan(confidence[:, 0, 0])
    lost = missing & ~filters.brief(missing, every) if every > 1 else missing
    metres, pixels, confidence = (filters.bridged(track) for track in (metres, pixels, confidence))
    metres[lost], pixels[lost], confidence[lost] = np.nan, np.nan, 0
    return metres, pixels, confidence[..., 0]


def _mixed(world: Array, image: Array) -> Array:
    world, image = (points - points.mean(1, keepdims=True) for points in (world, image))
    metres, pixels = (np.linalg.norm(points[..., :2], axis=(1, 2), keepdims=True) for points in (world, image))
    mixed = world + IMAGE_SHARES * (image * metres / pixels - world)
    return mixed - mixed[:, :1]


def _palms(points: Array) -> Array:
    return rotation.frame(points[:, 5] - points[:, 17], points[:, 5::4].mean(1) - points[:, 0])


def _steadiest(palms: Array, times: Array, weights: Array) -> Array:
    """The frames of greatest total weight among which no palm turns faster than a wrist can."""
    firsts = np.searchsorted(times, times - REACH_SECONDS)
    flat, totals, links = palms.reshape(-1, 9), weights.astype(float), np.full(len(times), -1)
    best = -1  # The best chain that ended too long ago to rule anything out.
    for now, first in enumerate(firsts):
        for old in range(firsts[now - 1] if now else 0, first):
            best = old if best < 0 or totals[old] > totals[best] else best
        allowed = np.minimum(JITTER + FASTEST * (times[now] - times[first:now]), np.pi)
        reachable = first + np.flatnonzero(flat[first:now] @ flat[now] >= 1 + 2 * np.cos(allowed))
        if candidates := reachable.tolist() + [best] * (best >= 0):
            links[now] = max(candidates, key=totals.__getitem__)
            totals[now] += totals[links[now]]
    chain = [int(totals.argmax())]
    while links[chain[-1]] >= 0:
        chain.append(links[chain[-1]])
    return np.array(chain[::-1])
