"""The values that a take passes through: `Points`, `Landmarks`, `Pose` and `Motion`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from . import rotation
from .roles import PARTS
from .rotation import Array
from .skeleton import Body, Rig

Kind = Literal["points", "markers", "camera", "trackers", "skeleton"]
"""What a source is: joints in 3D, skin markers, the estimate from one camera, VR trackers or an animated skeleton."""


@dataclass(frozen=True)
class Note:
    """One line of a bake's report."""

    kind: Literal["assumed", "repaired", "warning"]
    text: str
    spans: tuple[tuple[float, float], ...] = ()
    """The stretches of the take that it leaves in doubt, in seconds on the source's clock."""
    code: str = ""
    """What it is about, for programs. Where a setting overrides it, this is that setting's name."""
    subject: str = ""
    """The part of the body and what is wrong there, in few enough words for a marker."""


@dataclass(frozen=True)
class Camera:
    """The camera that filmed a source. Its axes are those of Blender's front view: X right, Y away and Z up."""

    size: tuple[int, int]
    """Width and height of the upright picture, in square pixels."""
    focal: float = 0.0
    """The focal length in those pixels, or 0 where it is not known."""
    turns: Array | None = None
    """(T, 3, 3) from its axes in each frame to those in the first frame of the shot. None if it never turns."""
    travels: Array | None = None
    """(T,) from 0 to 1: how surely the background's parallax shows that it is being carried along."""
    cuts: tuple[float, ...] = ()
    """The time of the first frame of each shot but the first, in seconds."""
    footage: str = ""
    """The path of the video."""

    def map(self, change: Callable[[Array], Array]) -> Camera:
        """With `change` applied to each track."""
        turns, travels = (None if track is None else change(track) for track in (self.turns, self.travels))
        return replace(self, turns=turns, travels=travels)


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
    """(T, 3, 3) the orientation of each tracker, or each bone's world rotation away from `rest`."""
    unit: float | None = None
    """Metres in one unit, where the source states it."""
    up: str | None = None
    """"+x" to "-z", where the source is sure of it."""
    notes: tuple[Note, ...] = ()
    kind: Kind | None = None
    """Where the source states it. The `turns` of a skeleton with no `rest` are those of `Landmarks`."""
    image: Array | None = None
    """(T, N, 3) image landmarks: x and y as shares of the picture from its top left, and z on x's scale."""
    rest: Rig | None = None
    """A skeleton's bones at rest, in the points' unit and axes."""
    camera: Camera | None = None
    drifts: bool = False
    """Whether a skeleton's path may be a video model's estimate, which wanders, as that of SMPL parameters may."""

    def __getitem__(self, frames: slice | Array) -> Points:
        confidence, image = (None if track is None else track[frames] for track in (self.confidence, self.image))
        turns = {name: track[frames] for name, track in self.turns.items()}
        positions, times = self.positions[frames], self.times[frames]
        part = replace(self, positions=positions, times=times, confidence=confidence, turns=turns, image=image)
        return replace(part, camera=self.camera and self.camera.map(lambda track: track[frames]))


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
    """(T, 3, 3) by role: a tracker's orientation, or else the bone-aligned frame of the bone that starts there."""
    noise: float = 0.0
    """The source's jitter before clean-up: one coordinate's standard deviation, in metres."""
    notes: tuple[Note, ...] = ()
    kind: Kind = "points"
    image: Array | None = None
    """(T, L, 3) as in `Points`."""
    contacts: Mapping[str, Array] = field(default_factory=dict)
    """(T,) whether "left_foot" and "right_foot" are planted, once the take is grounded."""
    doubt: Mapping[str, Array] = field(default_factory=dict)
    """(T,) the expected error of each of `turns`, in radians, where a network gave them."""
    camera: Camera | None = None
    drifts: bool = False
    footing: Mapping[str, Array] = field(default_factory=dict)
    """(T,) the probability of each of `contacts`, where an estimator gave it. NaN on the first frame of a shot."""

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

    @property
    def observed(self) -> frozenset[str]:
        """Those of `roles.PARTS` that the source shows at some time."""
        seen = {role for role, ever in zip(self.roles, self.confidence.any(0), strict=True) if ever}
        return frozenset(part for part, roles in PARTS.items() if seen.intersection(roles))

    def retimed(self, blend: Callable[[Array], Array], pick: Callable[[Array], Array]) -> Landmarks:
        """On another clock: `blend` takes positions and rotations there, and `pick` the tracks that cannot be mixed."""
        return replace(
            self,
            positions=blend(self.positions),
            confidence=pick(self.confidence),
            turns={role: rotation.from_6d(blend(rotation.to_6d(turns))) for role, turns in self.turns.items()},
            image=None if self.image is None else blend(self.image),
            contacts={foot: pick(planted) for foot, planted in self.contacts.items()},
            doubt={role: pick(doubt) for role, doubt in self.doubt.items()},
            camera=self.camera and self.camera.map(pick),
            footing={foot: pick(probability) for foot, probability in self.footing.items()},
        )

    def cut(self, first: int, end: int) -> Landmarks:
        """The frames from `first` up to `end`."""
        part = self.retimed(lambda track: track[first:end], lambda track: track[first:end])
        return replace(part, start=self.start + first / self.fps)

    def moved(self, turn: Array | None = None, shift: Array | None = None) -> Landmarks:
        """Turned as a whole by `turn` (3, 3), and then shifted by `shift` (3,) or (T, 3)."""
        positions, turns = self.positions, self.turns
        if turn is not None:
            positions = (positions.reshape(-1, 3) @ turn.T.astype(positions.dtype)).reshape(positions.shape)
            on_flat = np.kron(turn.T, np.eye(3))  # One large product in place of many small ones.
            turns = {role: (track.reshape(-1, 9) @ on_flat).reshape(-1, 3, 3) for role, track in turns.items()}
        if shift is not None:
            positions = positions + shift[..., None, :].astype(positions.dtype)
        return replace(self, positions=positions, turns=turns)

    def noted(self, *notes: Note) -> Landmarks:
        return replace(self, notes=(*self.notes, *notes))


@dataclass(frozen=True)
class Root:
    """Where a take goes, less the hips' own sway."""

    heading: Array
    """(T,) the angle about Z away from -Y."""
    path: Array
    """(T, 3) on the floor."""


@dataclass(frozen=True)
class Pose:
    """A take performed by a `Body`: what every solver returns, and what every edit takes and gives."""

    body: Body
    turns: Array
    """(T, J, 3, 3) each bone's world rotation away from rest."""
    hips: Array
    """(T, 3) where the hips bone starts, at the body's own scale."""
    scale: float = 1.0
    """The body's size over the performer's: landmarks times this lie about the body."""
    notes: tuple[Note, ...] = ()
    fps: float = 30.0
    start: float = 0.0
    """The first frame's time on the source's clock, in seconds."""
    contacts: Mapping[str, Array] = field(default_factory=dict)
    """(T,) whether "left_foot" and "right_foot" are planted."""
    fingers: Mapping[str, Array] = field(default_factory=dict)
    """(T, 3, 3) by role: a finger bone's frame in that of the bone before it, or of the palm. See `rigs.fingers`."""
    root: Root | None = None
    """What a root bone is to carry."""

    def __len__(self) -> int:
        return len(self.hips)

    def __getitem__(self, frames: slice) -> Pose:
        first, _, step = frames.indices(len(self))
        contacts, fingers = ({k: track[frames] for k, track in each.items()} for each in (self.contacts, self.fingers))
        root = self.root and Root(self.root.heading[frames], self.root.path[frames])
        clock = self.fps / step, self.start + first / self.fps
        turns, hips = self.turns[frames], self.hips[frames]
        return Pose(self.body, turns, hips, self.scale, self.notes, *clock, contacts, fingers, root)

    @property
    def times(self) -> Array:
        """(T,) seconds on the source's clock."""
        return self.start + np.arange(len(self)) / self.fps

    def positions(self) -> Array:
        """(T, J, 3) where the bones start."""
        return self.body.positions(self.turns, self.hips)

    def noted(self, *notes: Note) -> Pose:
        return replace(self, notes=(*self.notes, *notes))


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
    carrier: Array | None = None
    """(T, 4, 4) how the armature object itself moves in the world, where it carries the root motion."""

    def __len__(self) -> int:
        return len(next(iter(self.rotations.values())))

    def __getitem__(self, frames: slice) -> Motion:
        first, _, step = frames.indices(len(self))
        return replace(self.at(frames), fps=self.fps / step, start=self.start + first / self.fps)

    def at(self, rows: Array | slice) -> Motion:
        """These frames, in this order, on the same clock."""
        rotations, locations, contacts = (
            {name: track[rows] for name, track in tracks.items()}
            for tracks in (self.rotations, self.locations, self.contacts)
        )
        carrier = None if self.carrier is None else self.carrier[rows]
        return replace(self, rotations=rotations, locations=locations, contacts=contacts, carrier=carrier)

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
        return world if self.carrier is None else self.carrier[:, None] @ world
