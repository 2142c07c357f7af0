"""An armature's source, as `Points`: an imported take, a collection of empties, another armature, or picked targets."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import bpy
import numpy as np

from ...core import roles, rotation
from ...core.errors import SourceError
from ...core.motion import Points
from ...core.rotation import Array
from ...core.skeleton import Rig
from ...core.steps import Steps, between
from ...landmarks import selection
from ...landmarks.settings import SETTLED, Reading
from .. import clock
from ..actions import keys
from . import captured, performers, sampling
from .sampling import Target

CONFIDENCE = "confidence"
"""A custom property of an empty, from 0 to 1. Where it is 0 the point was not seen."""
MOST_TRACKERS = 13


@dataclass(frozen=True)
class Source:
    """The points that one armature follows. It holds Blender's objects, so keep it no longer than an operator runs."""

    name: str
    targets: dict[str, Target]
    """By the point's name."""
    point_map: dict[str, str]
    """From a role to a point's name, or to "", wherever the names alone do not decide."""
    kind: str = "auto"
    """Among `properties.POINT_KINDS`."""
    take: Any = None
    """The collection's `ikgat`, if an import made it."""
    fault: str = ""
    """Why it cannot be read, if it cannot."""
    stored: Points | None = None
    """The points of an imported take, which are no objects."""
    rest: Rig | None = None
    """The targets at rest, if they are the bones of a humanoid."""
    collection: Any = None
    """The take's source collection, by whose clock its times are counted."""

    @property
    def names(self) -> tuple[str, ...]:
        return (*(self.stored.names if self.stored else ()), *self.targets)

    @property
    def understood(self) -> bool:
        """Whether the import has worked out unit, axes and joints, so that nothing is to be guessed again."""
        return self.take is not None and self.take.understood

    def matched(self, subject: str = "") -> dict[str, str]:
        """From each role that has a point to its name."""
        automatic = match(self.names, subject)
        moved = {name for role, name in self.point_map.items() if automatic.get(role) != name}
        found = {role: name for role, name in automatic.items() if name not in moved} | self.point_map
        return {role: name for role, name in found.items() if name}

    def reading(self, reading: Reading) -> Reading:
        """The user's settings, with the map and what the import has settled."""
        return replace(reading, point_map=self.point_map, **self.settled())

    def settled(self) -> dict[str, Any]:
        """The fields of `Reading` that the import has decided. A source with several people leaves the subject open."""
        several = any(":" in name for name in self.names)
        fields = SETTLED | ({"level": "off"} if self.take.levelled else {}) if self.understood else {}
        return {name: value for name, value in fields.items() if not (several and name == "subject")}

    def trackers(self) -> list[str]:
        """The points whose orientation counts."""
        if self.rest:
            return list(self.rest.names)
        if self.stored:
            return list(self.targets) if self.stored.kind == "trackers" else []
        if self.kind == "auto" and self.take is not None:
            return [name for name, target in self.targets.items() if target.object.rotation_mode == "QUATERNION"]
        few = len(self.targets) <= MOST_TRACKERS and self.matched().keys().isdisjoint(roles.both("hip", "index1"))
        return list(self.targets) if self.kind == "trackers" or (self.kind == "auto" and few) else []

    def samples(self) -> Array | None:
        """The frames of an imported take's samples, wherever the user has moved them, as long as they are even."""
        if self.stored:
            return self.take.frame_start + self.stored.times * keys.rate(bpy.context.scene)
        curves = sampling.curves_of(next(iter(self.targets.values())).object, "location") if self.targets else {}
        if self.take is not None and 0 in curves and len(own := keys.read(curves[0])[:, 0]) > 1:
            step = (float(own[-1]) - float(own[0])) / (len(own) - 1)
            even = float(own[0]) + step * np.arange(len(own))
            if np.abs(own - even).max() < step / 4:
                return even
        return None

    def keyed(self) -> tuple[float, float]:
        """The first and the last frame of the actions that the targets play."""
        animated = filter(None, (target.object.animation_data for target in self.targets.values()))
        ends = [end for data in animated if data.action for end in data.action.frame_range[:]]
        return min(ends, default=-np.inf), max(ends, default=np.inf)

    def read(self, frames: Array, scene: bpy.types.Scene) -> Steps[Points]:
        """The points at `frames`. The scene is not touched, and stays on its frame."""
        self.check()
        oriented = self.trackers()
        positions = np.empty((len(frames), len(self.targets), 3))
        slow = {}
        for index, (name, target) in enumerate(self.targets.items()):
            if sampling.is_plain(target) and name not in oriented:
                positions[:, index] = sampling.locations(target.object, frames)
                yield 0.1 * index / len(self.targets)
            else:
                slow[name] = index
        turns = {}
        if slow:
            matrices = yield from between(
                0.1, 1, sampling.evaluate([self.targets[name] for name in slow], frames, scene)
            )
            positions[:, list(slow.values())] = matrices[..., :3, 3]
            turns = {name: matrices[:, column, :3, :3] for column, name in enumerate(slow) if name in oriented}
        return self._points(positions, turns, frames, scene)

    def now(self, scene: bpy.types.Scene) -> Points:
        """One frame of points, where they are now. It evaluates nothing, so a handler may call it."""
        self.check()
        frames = np.array([scene.frame_current_final])
        matrices = sampling.current(list(self.targets.values()), scene).reshape(1, -1, 4, 4)
        oriented = self.trackers()
        turns = {name: matrices[:, index, :3, :3] for index, name in enumerate(self.targets) if name in oriented}
        return self._points(matrices[..., :3, 3], turns, frames, scene)

    def check(self) -> None:
        if self.fault:
            raise SourceError(self.fault)

    def _points(self, positions: Array, turns: dict[str, Array], frames: Array, scene: bpy.types.Scene) -> Points:
        confidence = np.ones(positions.shape[:2])
        for index, target in enumerate(self.targets.values()):
            if curves := sampling.curves_of(target.object, f'["{CONFIDENCE}"]') if not target.bone else None:
                confidence[:, index] = sampling.sample(curves[0], frames).clip(0, 1)
        positions[confidence == 0] = np.nan
        turns = {name: rotation.frame(turn[..., 0], turn[..., 1]).astype(float) for name, turn in turns.items()}
        for name, turn in turns.items():
            turn[confidence[:, list(self.targets).index(name)] == 0] = np.nan
        times = clock.of_points(self.collection, scene).seconds(frames)
        found = Points(tuple(self.targets), positions, times, confidence, turns)
        if self.stored:
            found = self._with_stored(found, frames)
        elif self.rest:
            found = performers.as_skeleton(found, self.rest)
        unit, up = 1.0 if self.understood else None, "+z" if self.take is None or self.take.upright else None
        return replace(found, confidence=None if np.all(found.confidence == 1) else found.confidence, unit=unit, up=up)

    def _with_stored(self, picked: Points, frames: Array) -> Points:
        """The take's own points at `frames`, beside those that were picked by hand."""
        own = self.samples()
        assert self.stored and own is not None and picked.confidence is not None
        found = self.stored[np.interp(frames, own, np.arange(len(own))).round().astype(int)]
        if self.kind == "positions" or (self.targets and found.kind == "skeleton"):
            found = replace(found, turns={}, kind=None)
        confidence = np.ones(found.positions.shape[:2]) if found.confidence is None else found.confidence
        return replace(
            found,
            names=self.names,
            positions=np.concatenate([found.positions, picked.positions.astype(np.float32)], 1),
            confidence=np.concatenate([confidence, picked.confidence], 1),
            turns={**found.turns, **picked.turns},
            image=None if found.image is None else np.concatenate([found.image, np.nan * picked.positions], 1),
        )


def of(armature: bpy.types.Object, settings: Any = None) -> Source:
    """What the current take follows, or the one with these `settings`. A `fault` is raised only on reading."""
    settings = armature.ikgat if settings is None else settings
    collection, other = settings.source, performer(settings)
    source = of_armature(other) if other else of_collection(collection)
    targets, point_map = dict(source.targets), dict(source.point_map)
    fault = _assign(settings, source.stored.names if source.stored else (), targets, point_map)
    fault = fault or (source.fault if targets == source.targets else "")
    rest = source.rest if settings.point_kind == "auto" else None
    source = replace(source, collection=collection)
    return replace(source, targets=targets, point_map=point_map, kind=settings.point_kind, fault=fault, rest=rest)


def of_collection(collection: bpy.types.Collection | None) -> Source:
    """A take or a collection of empties by itself, with no one's choices."""
    if collection is None:
        return Source("Points", {}, {}, fault="Choose the points to follow, or import a take.")
    stored = captured.load(collection)
    targets = {} if stored else objects(collection)
    fault = "" if targets or stored else f"'{collection.name}' holds no empties."
    return Source(collection.name, targets, {}, "auto", _take(collection), fault, stored, None, collection)


def of_armature(other: bpy.types.Object) -> Source:
    """The same for an armature's bones."""
    point_map, rest = performers.joints(other)
    targets = {name: Target(other, name) for name in (rest.names if rest else other.pose.bones.keys())}
    known = rest or match(tuple(targets))
    fault = "" if known else f"No bone of '{other.name}' was recognised. Assign them under Points."
    return Source(other.name, targets, point_map, fault=fault, rest=rest)


def performer(settings: Any) -> bpy.types.Object | None:
    """The armature whose bones are a take's points: the chosen one, or one that has the source collection to itself."""
    in_scene = settings.source and captured.KEY not in settings.source
    members = [member for member in settings.source.all_objects if member != settings.id_data] if in_scene else []
    others = [member for member in members if member.type == "ARMATURE"]
    alone = len(others) == 1 and sum(member.type == "EMPTY" for member in members) < 3
    return settings.source_armature or (others[0] if alone else None)


@lru_cache(maxsize=16)
def match(names: tuple[str, ...], subject: str = "") -> dict[str, str]:
    """`selection.match`, remembered: the panel asks at every redraw."""
    return selection.match(names, subject)


def objects(collection: bpy.types.Collection) -> dict[str, Target]:
    """Its empties, or with none its meshes, by their names less the ".001" that a second take's have."""
    members = [member for member in collection.all_objects if member.type == "EMPTY"]
    members = members or [m for m in collection.all_objects if m.type == "MESH" and not m.find_armature()]
    names = [plain_name(member) for member in members]
    if len(set(names)) < len(names):
        names = [member.name for member in members]
    return dict(zip(names, map(Target, members), strict=True))


def plain_name(member: bpy.types.Object) -> str:
    return re.sub(r"\.\d{3,}$", "", member.name)


def _take(collection: bpy.types.Collection | None) -> Any:
    return collection.ikgat if collection and collection.ikgat.version else None


def _assign(settings: Any, stored: Collection[str], targets: dict[str, Target], point_map: dict[str, str]) -> str:
    """Add the targets that were picked by hand. Returns what is wrong with one of them, if anything."""
    fault, other = "", performer(settings)
    names = {target: name for name, target in targets.items()}
    for role in roles.LANDMARKS:
        choice = getattr(settings.points, role)
        owner = choice.object or (other if choice.bone else None)
        if not choice.use:
            point_map[role] = ""
        elif choice.bone in stored and not owner:
            point_map[role] = choice.bone
        elif owner:
            target = Target(owner, choice.bone if owner.type == "ARMATURE" else "")
            if not owner.users_collection:
                fault = f"'{owner.name}', the point for {role}, has been deleted. Assign another under Points."
            elif target.bone and target.bone not in owner.pose.bones:
                fault = (
                    f"'{owner.name}' has no bone '{target.bone}', the point for {role}. Assign another under Points."
                )
            else:
                point_map[role] = names.setdefault(target, _free_name(target, [*stored, *targets]))
                targets[point_map[role]] = target
    return fault


def _free_name(target: Target, taken: Collection[str]) -> str:
    name = target.bone or target.object.name
    while name in taken:
        name += "'"
    return name
