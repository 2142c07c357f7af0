"""Feet that have no trackers: each stays where it was put down until it is lifted for a step.

Learned and procedural legs differ only in where they want the feet. Places on the floor are complex numbers, x + iy.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ...core import rotation
from ...core.filters import ease
from ...core.roles import both
from ...core.rotation import Array
from ...core.skeleton import FORWARD, LEFT, UP, Body
from .features import Guess
from .tracking import Slew, Target, head_height, standing

# Lengths are in head heights.
STRAY, TWIST = 0.09, math.radians(20)
"""Distance and yaw from its target at which a planted foot steps. Learned legs tolerate more."""
STIR = 0.02
"""Least displacement for accepting a predicted lift."""
LIFT_BELOW, PLANT_ABOVE = 0.6, 0.7
"""Hysteresis thresholds on the predicted probability of contact."""
CLEARANCE, ARCH = 0.012, 0.03
"""Least height of a swinging foot, and the further height at the middle of a full step."""
SETTLE_SECONDS, CATCH_UP_SECONDS = 0.08, 0.2
"""Time for a planted foot to come flat, and for a lifted one to reach its target."""
VELOCITY_SECONDS = 0.12
"""Time constant of the filter on the body's velocity."""
FLAT, TIPTOE = math.radians(8), math.radians(50)
"""Pitch below which a planted foot lies flat, and the greatest pitch of a raised heel."""
FOLDED = 0.25
"""Distance from hip to ankle of a fully folded leg, in leg lengths."""
TOE_OUT = math.radians(7)
"""Outward yaw of each foot in a procedural stance."""
TURN_RATE = math.radians(540)
"""Greatest angular speed of a foot, in radians a second."""
_SIDES = np.array([1, -1])


@dataclass
class _Foot:
    place: complex
    """Where the ball of the foot is planted, or where it was lifted."""
    yaw: float
    planted: bool
    weight: float
    """From 0 in the air to 1 flat on the floor."""
    phase: float = 1.0
    """From 0 as it is lifted to 1 once it has caught up with where it is wanted."""


@lru_cache(maxsize=8)
def ankle_to_ball(body: Body) -> Array:
    """(2, 3) from each ankle to the ball of its foot, at rest."""
    ankles = body.rest[body.limbs[2:, 2]]
    usual = 0.085 * head_height(body) * FORWARD - np.outer(0.75 * ankles[:, 2], UP)
    return np.array(
        [body.offsets[body.index(toe)] if toe in body else usual[side] for side, toe in enumerate(both("toe"))]
    )


def _flat(points: Array) -> Array:
    return points[..., 0] + 1j * points[..., 1]


def _ankles_under_knees(body: Body, guess: Guess) -> Array:
    """(T, 2, 3) the guessed ankles. That of a folded leg goes forwards until the knee can be as high as it is guessed.

    The prior's bones are too short, and in a deep crouch whole ones would push the knee to the floor.
    """
    hips, knees, ankles = guess.limbs[:, 2:].transpose(2, 0, 1, 3)
    thigh, shin = rotation.length(body.offsets[body.limbs[2:, 1:]]).T
    ahead = rotation.unit(rotation.reject(knees - hips, UP))
    out, back = (
        np.sqrt(np.maximum(bone**2 - (knees - end)[..., 2] ** 2, 0)) for bone, end in ((thigh, hips), (shin, ankles))
    )
    folded = ease(2 - rotation.length(ankles - hips) / (FOLDED * body.leg_length))
    return ankles + ahead * (folded * np.maximum(out - back - rotation.dot(ankles - hips, ahead), 0))[..., None]


class Stepper:
    """Places both feet, frame after frame."""

    def __init__(self, body: Body, procedural: bool) -> None:
        self._body, self._procedural, self._size = body, procedural, head_height(body)
        self._feet: list[_Foot] = []
        self._time, self._centre, self._velocity = 0.0, 0j, 0j
        self._yaw = self._spin = 0.0
        self._slew = Slew(TURN_RATE)

    def restart(self) -> None:
        """Forget where the feet were."""
        self._feet, self._velocity, self._spin = [], 0j, 0.0

    def advance(self, times: Array, guess: Guess, turns: Array, hips: Array) -> list[Target]:
        """The left and right ankle's targets under a trunk with `turns` and `hips`."""
        body, balls = self._body, ankle_to_ball(self._body)
        joints = body.positions(turns, hips)
        floor = body.rest[body.limbs[2:, 2], 2] + balls[:, 2]
        foot_turns, contacts = guess.turns[:, -2:], guess.contacts
        wanted = _ankles_under_knees(body, guess) + rotation.rotate(foot_turns, balls)
        places, yaws, heights = _flat(wanted), rotation.heading(foot_turns), np.maximum(wanted[..., 2] - floor, 0)
        tilts = rotation.about(UP, -yaws) @ foot_turns
        centre = _flat(0.6 * guess.pelvis + 0.4 * joints[:, body.index("head")])
        rule = np.zeros(len(times))

        if self._procedural:  # Sitting, kneeling and lying need no balance, and are left to the prior.
            rest = standing(body)
            rule = ease((guess.pelvis[:, 2] / rest[body.limbs[2:, 0], 2].mean() - 0.6) / 0.2)
            share, facing = rule[:, None], rotation.heading(turns[:, :1])
            middle = 0.6 * rest[body.limbs[2:, 0]].mean(0) + 0.4 * rest[body.index("head")]
            stance = _flat(rest[body.limbs[2:, 2]] + balls - middle)
            places = places + share * (centre[:, None] + stance * np.exp(1j * facing) - places)
            yaws = yaws + share * np.angle(np.exp(1j * (facing + TOE_OUT * _SIDES - yaws)))
            heights, contacts = heights * (1 - share), contacts + share * (1 - contacts)
            tilts = rotation.blend(tilts, np.eye(3), share)

        frames = zip(
            *(part.tolist() for part in (times, centre, rule, places, yaws, heights / self._size, contacts)),
            strict=True,
        )
        x, y, yaws, weights, lifts = np.array([self._step(*frame) for frame in frames]).transpose(2, 0, 1)
        heights = (1 - weights) * np.maximum(heights, self._size * lifts * np.maximum(tilts[..., 2, 2], 0))
        pitch = rotation.clip(np.arctan2(-tilts[..., 1, 2], tilts[..., 2, 2]) - FLAT, 0, TIPTOE)
        tilts = rotation.blend(tilts, rotation.about(LEFT, pitch), weights)
        return self._ankles(times, np.stack([x, y, floor + heights], -1), yaws, tilts, joints[:, body.limbs[2:, 0]])

    def _step(
        self, time: float, centre: complex, rule: float, places: list[complex], *wanted: list[float]
    ) -> list[tuple[float, ...]]:
        """One frame: each foot's x, y, yaw, weight and least height. `rule` is the procedural share."""
        yaws, heights, contacts = wanted
        if not self._feet:
            self._time = time
            down = [contact > PLANT_ABOVE for contact in contacts]
            self._feet = [_Foot(places[side], yaws[side], down[side], float(down[side])) for side in (0, 1)]
        else:
            share = -math.expm1((self._time - time) / VELOCITY_SECONDS)
            self._velocity += ((centre - self._centre) / (time - self._time) - self._velocity) * share
            self._spin += (math.remainder(yaws[0] - self._yaw, math.tau) / (time - self._time) - self._spin) * share
        elapsed, self._time, self._centre, self._yaw = time - self._time, time, centre, yaws[0]

        stride_seconds = max(0.42 - 0.09 * abs(self._velocity) / self._size, 0.22)
        seconds = CATCH_UP_SECONDS + rule * (stride_seconds - CATCH_UP_SECONDS)
        places = [place + rule * self._velocity * seconds / 2 for place in places]
        yaws = [yaw + rule * self._spin * seconds / 2 for yaw in yaws]
        strays = [
            max(abs(place - foot.place) / self._size, STRAY * abs(math.remainder(yaw - foot.yaw, math.tau)) / TWIST)
            for foot, place, yaw in zip(self._feet, places, yaws, strict=True)
        ]
        for side, foot in enumerate(self._feet):
            other = self._feet[1 - side]
            its_turn = other.planted and strays[side] >= strays[1 - side]
            unbalanced = strays[side] > STRAY * (1.6 - 0.6 * rule if its_turn else 2.5 + 5 * rule)
            raised = contacts[side] < LIFT_BELOW and max(strays[side], heights[side]) > STIR
            if foot.planted and (unbalanced or raised):
                foot.planted, foot.phase = False, 0.0
        return [
            self._move(foot, places[side], yaws[side], contacts[side], elapsed, seconds)
            for side, foot in enumerate(self._feet)
        ]

    def _move(
        self, foot: _Foot, place: complex, yaw: float, contact: float, elapsed: float, seconds: float
    ) -> tuple[float, ...]:
        arch = 0.0
        if foot.planted:
            place, yaw = foot.place, foot.yaw
        else:
            foot.phase = min(foot.phase + elapsed / seconds, 1)
            left = (1 + math.cos(math.pi * foot.phase)) / 2
            arch = ARCH * math.sin(math.pi * foot.phase) * min(abs(foot.place - place) / self._size / (2 * STRAY), 1)
            place, yaw = place + left * (foot.place - place), yaw + left * math.remainder(foot.yaw - yaw, math.tau)
            if foot.phase > 1 - 1e-6:  # The tolerance is for a step that lasts a whole number of frames.
                foot.place, foot.yaw, foot.planted = place, yaw, contact > PLANT_ABOVE
                return place.real, place.imag, yaw, foot.weight, CLEARANCE
        foot.weight = min(max(foot.weight + (elapsed if foot.planted else -2 * elapsed) / SETTLE_SECONDS, 0), 1)
        return place.real, place.imag, yaw, foot.weight, CLEARANCE + arch

    def _ankles(self, times: Array, places: Array, yaws: Array, tilts: Array, hip_joints: Array) -> list[Target]:
        """Where a leg is too short for its foot's place, the heel rises, and then the whole foot."""
        body, balls = self._body, ankle_to_ball(self._body)
        facing, legs = rotation.about(UP, yaws), rotation.length(body.offsets[body.limbs[2:, 1:]]).sum(-1)

        def shortfall(turns: Array) -> Array:
            reach = hip_joints - places + rotation.rotate(turns, balls)
            return reach[..., 2] - np.sqrt(legs**2 - np.minimum(np.abs(_flat(reach)), 0.7 * legs) ** 2)

        turns, rise = facing @ tilts, np.zeros(yaws.shape)
        room = np.maximum(TIPTOE - np.arccos(rotation.clip(tilts[..., 2, 2], -1, 1)), 0)
        for _ in range(3):
            rise = rotation.clip(rise + shortfall(turns) / (rotation.length(balls) + 1e-9), 0, room)
            turns = facing @ rotation.about(LEFT, rise) @ tilts
        turns = rotation.from_6d(self._slew(times, rotation.to_6d(turns).reshape(-1, 4, 3)).reshape(-1, 2, 6))
        ankles = places - rotation.rotate(turns, balls)
        sunk = body.rest[body.limbs[2:, 2], 2] * (0.6 + 0.4 * np.maximum(turns[..., 2, 2], 0)) - ankles[..., 2]
        ankles[..., 2] += np.maximum(np.maximum(shortfall(turns), sunk), 0)
        return [Target(ankles[:, side], turns[:, side]) for side in (0, 1)]


def bend_toes(body: Body, turns: Array, hips: Array) -> None:
    """Keep the toes of `turns` flat, in place, where a heel rises over a ball that is on the floor."""
    if toes := [body.index(toe) for toe in both("toe") if toe in body]:
        feet = turns[:, [body.parents[toe] for toe in toes]]
        heights = (body.positions(turns, hips) - body.rest)[:, toes, 2] / head_height(body)
        pitch = rotation.clip(np.arcsin(rotation.clip(feet[..., 2, 1], -1, 1)), 0, TIPTOE)
        turns[:, toes] = feet @ rotation.about(LEFT, -pitch * ease(1 - heights / 0.05))
