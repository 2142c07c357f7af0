"""An armature's source, as `Points`: a collection of empties, another armature's bones, or targets picked by hand."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import bpy
import numpy as np

from ... import roles, rotation
from ...errors import SourceError
from ...landmarks import selection
from ...landmarks.settings import Reading
from ...motion import Points
from ...rotation import Array
from ...steps import Steps, between
from ..actions import keys
from . import rigify, sampling, skeletons
from .sampling import Target

CONFIDENCE = "confidence"
"""A custom property of an empty, from 0 to 1. Where it is 0 the point was not seen."""
MOST_TRACKERS = 13
SETTLED: dict[str, Any] = {"unit": "m", "up": "+z", "handedness": "right", "level": "off", "subject": ""}
"""How a take is read once the import has understood it."""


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

    @property
    def understood(self) -> bool:
        """Whether the import has worked out unit, axes and joints, so that nothing is to be guessed again."""
        return self.take is not None and self.take.understood

    def matched(self, subject: str = "") -> dict[str, str]:
        """From each role that has a point to its name."""
        automatic = match(tuple(self.targets), subject)
        moved = {name for role, name in self.point_map.items() if automatic.get(role) != name}
        found = {role: name for role, name in automatic.items() if name not in moved} | self.point_map
        return {role: name for role, name in found.items() if name}

    def reading(self, reading: Reading) -> Reading:
        """The user's settings, with the map and what the import has settled."""
        return replace(reading, point_map=self.point_map, **(SETTLED if self.understood else {}))

    def trackers(self) -> list[str]:
        """The points whose orientation counts."""
        if self.kind == "auto" and self.take is not None:
            return [name for name, target in self.targets.items() if target.object.rotation_mode == "QUATERNION"]
        few = len(self.targets) <= MOST_TRACKERS and self.matched().keys().isdisjoint(roles.both("hip"))
        return list(self.targets) if self.kind == "trackers" or (self.kind == "auto" and few) else []

    def frames(self, first: float, last: float) -> Array:
        """The frames to read: an imported take's own samples, so that clean-up sees them as captured, or whole ones."""
        if (own := self.samples()) is None:
            return np.arange(first, last + 1.0)
        step = own[1] - own[0]
        return own[(own >= first - step / 2) & (own < last + max(1, 1.5 * step))]

    def samples(self) -> Array | None:
        """The frames of an imported take's keys, wherever the user has moved them, as long as they are still even."""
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
        matrices = sampling.current(list(self.targets.values()), scene)[None]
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
        return Points(
            tuple(self.targets),
            positions,
            frames / keys.rate(scene),
            None if (confidence == 1).all() else confidence,
            turns,
            unit=1.0 if self.understood else None,
            up="+z" if self.take is None or self.take.upright else None,
        )


def of(armature: bpy.types.Object) -> Source:
    """What `armature` follows. It never raises: reading a source with a `fault` does."""
    settings = armature.ikgat
    collection, other = settings.source, performer(armature)
    targets, point_map = _bones(other) if other else (objects(collection) if collection else {}, {})
    fault = _assign(armature, targets, point_map)
    name = other.name if other else collection.name if collection else "Points"
    if other and not targets:
        fault = f"No bone of '{name}' was recognised. Assign them under Points."
    elif not targets:
        fault = f"'{name}' holds no empties." if collection else "Choose the points to follow, or import a take."
    return Source(name, targets, point_map, settings.point_kind, _take(collection), fault)


def of_collection(collection: bpy.types.Collection) -> Source:
    """A collection of empties by itself, with no one's choices."""
    targets = objects(collection)
    fault = "" if targets else f"'{collection.name}' holds no empties."
    return Source(collection.name, targets, {}, "auto", _take(collection), fault)


def performer(armature: bpy.types.Object) -> bpy.types.Object | None:
    """The armature whose bones are the points: the chosen one, or one that has the source collection to itself."""
    settings = armature.ikgat
    members = [member for member in settings.source.all_objects if member != armature] if settings.source else []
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


def _bones(other: bpy.types.Object) -> tuple[dict[str, Target], dict[str, str]]:
    """The bones that start at the body's joints. Names add the tips and the face, or stand in for a hierarchy."""
    bones, skeleton = other.pose.bones, skeletons.of(other)
    found = {roles.JOINT_OF[role]: bone for role, bone in skeleton.roles.items() if role in roles.JOINT_OF}
    if rigify.is_generated(other):  # Its FK controls stand still while a limb is in IK.
        originals = {role: "ORG-" + bone.replace("_fk", "") for role, bone in found.items()}
        found |= {role: bone for role, bone in originals.items() if bone in bones}
        named = {}
    else:
        named = match(tuple(bones.keys()))
    if skeleton.fault:
        found = named
    else:
        found |= {role: bone for role, bone in named.items() if role not in roles.JOINT_OF.values()}
    point_map = dict.fromkeys(roles.LANDMARKS, "") | found
    return {bone: Target(other, bone) for bone in found.values()}, point_map


def _assign(armature: bpy.types.Object, targets: dict[str, Target], point_map: dict[str, str]) -> str:
    """Add the targets that were picked by hand. Returns what is wrong with one of them, if anything."""
    fault, other = "", performer(armature)
    names = {target: name for name, target in targets.items()}
    for role in roles.LANDMARKS:
        choice = getattr(armature.ikgat.points, role)
        owner = choice.object or (other if choice.bone else None)
        if not choice.use:
            point_map[role] = ""
        elif owner:
            target = Target(owner, choice.bone if owner.type == "ARMATURE" else "")
            if not owner.users_collection:
                fault = f"'{owner.name}', the point for {role}, has been deleted. Assign another under Points."
            elif target.bone and target.bone not in owner.pose.bones:
                fault = (
                    f"'{owner.name}' has no bone '{target.bone}', the point for {role}. Assign another under Points."
                )
            else:
                point_map[role] = names.setdefault(target, _free_name(target, targets))
                targets[point_map[role]] = target
    return fault


def _free_name(target: Target, taken: dict[str, Target]) -> str:
    name = target.bone or target.object.name
    while name in taken:
        name += "'"
    return name
