"""The values that a take passes through: `Points`, `Landmarks`, `Pose` and `Motion`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from . import rotation
from .rotation import Array
from .skeleton import Body, Rig


@dataclass(frozen=True)
class Note:
    """One line of a bake's report."""

    kind: Literal["assumed", "repaired", "warning"]
    text: str
    spans: tuple[tuple[float, float], ...] = ()
    """The stretches of the take that it leaves in doubt, in seconds on the source's clock."""


@dataclass(frozen=True)
class Points:
    """Named tracks as a file or a scene has them, in its own unit and axes."""

    names: tuple[str, ...]
    """A file with no names has "0", "1" and so on. A subject is a prefix: "Anna:LASI"."""
    positions: Array
    """(T, N, 3), NaN where a point was not seen."""
    times: Array
    """(T,) seconds, rising, but not always evenly."""
    confidence: Array | None = None
    """(T, N) from 0 to 1, where the source gives it."""
    turns: Mapping[str, Array] = field(default_factory=dict)
    """(T, 3, 3) for each point that is a tracker with an orientation."""
    unit: float | None = None
    """Metres in one unit, where the source states it."""
    up: str | None = None
    """"+x" to "-z", where the source is sure of it."""
    notes: tuple[Note, ...] = ()


@dataclass(frozen=True)
class Landmarks:
    """Evenly sampled tracks by anatomical role (`roles.LANDMARKS`), in metres with Z up."""

    roles: tuple[str, ...]
    positions: Array
    """(T, L, 3). NaN where unseen; after clean-up, only across gaps too long to bridge."""
    confidence: Array
    """(T, L) from 0 to 1."""
    fps: float
    start: float = 0.0
    """The first frame's time on the source's clock, in seconds."""
    turns: Mapping[str, Array] = field(default_factory=dict)
    """(T, 3, 3) for each role that a tracker with an orientation reports."""
    noise: float = 0.0
    """The source's jitter before clean-up: one coordinate's standard deviation, in metres."""
    notes: tuple[Note, ...] = ()

    @classmethod
    def of(cls, tracks: Mapping[str, Array], fps: float) -> Landmarks:
        """From a (T, 3) track for each role, fully trusted wherever it is finite."""
        positions = np.stack(list(tracks.values()), 1)
        return cls(tuple(tracks), positions, np.isfinite(positions).all(-1).astype(np.float32), fps)

    def __len__(self) -> int:
        return len(self.positions)

    def __contains__(self, role: str) -> bool:
        return role in self.roles

    def __getitem__(self, role: str) -> Array:
        return self.positions[:, self.roles.index(role)]

    def cut(self, first: int, end: int) -> Landmarks:
        """The frames from `first` up to `end`."""
        return replace(
            self,
            positions=self.positions[first:end],
            confidence=self.confidence[first:end],
            start=self.start + first / self.fps,
            turns={role: turns[first:end] for role, turns in self.turns.items()},
        )

    def noted(self, *notes: Note) -> Landmarks:
        return replace(self, notes=(*self.notes, *notes))


@dataclass(frozen=True)
class Pose:
    """A take performed by a `Body`: what every solver returns."""

    body: Body
    turns: Array
    """(T, J, 3, 3) each bone's world rotation away from rest."""
    hips: Array
    """(T, 3) where the hips bone starts, at the body's own scale."""
    scale: float = 1.0
    """The body's size over the performer's: landmarks times this lie about the body."""
    notes: tuple[Note, ...] = ()

    def __len__(self) -> int:
        return len(self.hips)

    def positions(self) -> Array:
        """(T, J, 3) where the bones start."""
        return self.body.positions(self.turns, self.hips)


@dataclass(frozen=True)
class Motion:
    """Keys for a `Rig`, each in its bone's own rest axes and units, as Blender's pose channels are."""

    rotations: Mapping[str, Array]
    """(T, 4) quaternions with no jumps of sign, for each bone that is keyed."""
    locations: Mapping[str, Array]
    """(T, 3) offsets from rest, for each bone that travels."""
    fps: float
    start: float = 0.0
    """The first frame's time on the source's clock, in seconds."""
    contacts: Mapping[str, Array] = field(default_factory=dict)
    """(T,) whether "left_foot" and "right_foot" are planted."""
    notes: tuple[Note, ...] = ()

    def __len__(self) -> int:
        return len(next(iter(self.rotations.values())))

    def __getitem__(self, frames: slice) -> Motion:
        rotations, locations, contacts = (
            {name: track[frames] for name, track in tracks.items()}
            for tracks in (self.rotations, self.locations, self.contacts)
        )
        first, _, step = frames.indices(len(self))
        return Motion(rotations, locations, self.fps / step, self.start + first / self.fps, contacts, self.notes)

    def play(self, rig: Rig) -> Array:
        """(T, B, 4, 4) the world matrix of each of `rig`'s bones, as Blender would pose it."""
        world = np.empty((len(self), *rig.rest.shape))
        for bone, (name, parent) in enumerate(zip(rig.names, rig.parents, strict=True)):
            basis = np.tile(np.eye(4), (len(self), 1, 1))
            if name in self.rotations:
                basis[:, :3, :3] = rotation.from_quaternion(self.rotations[name])
            basis[:, :3, 3] = self.locations.get(name, 0.0)
            carried = np.eye(4) if parent < 0 else world[:, parent] @ np.linalg.inv(rig.rest[parent])
            world[:, bone] = carried @ rig.rest[bone] @ basis
            if name in rig.detached:
                world[:, bone, :3, :3] = rig.rest[bone, :3, :3] @ basis[:, :3, :3]
        return world
