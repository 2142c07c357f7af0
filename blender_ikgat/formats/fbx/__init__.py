"""Binary FBX: a model, to which clips are added as animation stacks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import count
from pathlib import Path, PureWindowsPath
from typing import Any, Final

import numpy as np

from ...core import rotation
from ...core.rotation import Array
from .. import animation
from ..animation import Clip, Node, Transform
from ..bvh.hierarchy import Y_UP
from .records import File, Record, encoded

TICKS: Final = 46186158000
"""FBX's units of time in a second."""
_CLASS: Final = "\0\1"
"""Separates an object's name from its class."""
_PROPERTIES: Final = {"translation": "Lcl Translation", "rotation": "Lcl Rotation", "scale": "Lcl Scaling"}
_CURVE_NODES: Final = dict(zip(_PROPERTIES.values(), "TRS", strict=True))
_LINEAR_KEYS: Final = (
    Record.of("KeyAttrFlags", np.array([0x6104], np.int32)),
    Record.of("KeyAttrDataFloat", np.array([0, 0, 0x0D050D05, 0], np.int32).view(np.float32)),
)
"""Linear interpolation, with the default tangents and their packed weights of one third."""


class Model:
    """Z or Y is up, and the axes are right-handed."""

    def __init__(self, file: File) -> None:
        self._file = file
        (self._objects,), (self._connections,) = file.root.all("Objects"), file.root.all("Connections")
        self._parents = {each[1]: each[2] for each in self._connections.all("C")}
        self._models = self._objects.all("Model")
        indices = {model[0]: index for index, model in enumerate(self._models)}
        above = {c[1]: indices[c[2]] for c in self._connections.all("C") if c[1] in indices and c[2] in indices}
        self.nodes = [Node(_name(model), above.get(model[0], -1), _rest(model)) for model in self._models]
        settings = file.root.all("GlobalSettings")[0].properties()
        self.to_file = np.eye(4)
        self.to_file[:3, :3] = (
            (Y_UP.T if settings["UpAxis"][4] == 1 else np.eye(3)) * 100 / settings["UnitScaleFactor"][4]
        )
        self._ids = map(np.int64, (number for number in count(1_000_000) if number not in self._parents))

    @classmethod
    def read(cls, path: Path) -> Model:
        """A file that Blender's exporter has just written, less the paths of this computer that it puts there."""
        file = File(path)
        for record in file.root.walk():
            if record.name == "P" and record[0] == "Original|ApplicationNativeFile":
                record[4] = ""
        for owner in (each for kind in ("Texture", "Video") for each in file.root.all("Objects")[0].all(kind)):
            for record in owner.walk():
                if record.name in ("FileName", "Filename", "RelativeFilename") or (
                    record.name == "P" and record[0] == "Path"
                ):
                    record[-1] = PureWindowsPath(record[-1]).name
        return cls(file)

    def add(self, clips: Sequence[Clip], bones: Collection[str]) -> None:
        before, keyed = len(self._objects.children or ()), animation.channels(self.nodes, clips, bones)
        for clip in clips:
            layer, clocks = self._stack(clip), dict[int, bytes]()
            for owner, name, curves in (*self._transforms(clip, keyed), *self._weights(clip)):
                self._curve_node(layer, owner, name, curves, clip, clocks)
        (definitions,) = self._file.root.all("Definitions")
        for kind, number in Counter(each.name for each in (self._objects.children or [])[before:]).items():
            definitions.add(Record.of("ObjectType", kind, children=[Record.of("Count", number)]))
            definitions.all("Count")[0][0] += number

    def rename(self, names: Mapping[str, str]) -> None:
        for each in self._objects.children or ():
            if _name(each) in names:
                each[1] = names[_name(each)] + _CLASS + each[1].partition(_CLASS)[2]
        for document in self._file.root.all("Documents")[0].all("Document"):
            document[1] = document[2] = "Scene"

    def save(self, path: Path) -> None:
        self._file.save(path)

    def _transforms(self, clip: Clip, keyed: list[tuple[int, str]]) -> Iterator[tuple[Record, str, dict[str, Array]]]:
        for index, channel in keyed:
            values = getattr(clip.keys[index], channel)
            if channel == "rotation":
                values = np.degrees(rotation.continuous_euler(rotation.from_quaternion(values), "XYZ"))
            yield self._models[index], _PROPERTIES[channel], dict(zip(("d|X", "d|Y", "d|Z"), values.T, strict=True))

    def _weights(self, clip: Clip) -> Iterator[tuple[Record, str, dict[str, Array]]]:
        """A shape key's channel hangs from a deformer, that from a geometry, and that from the mesh's node."""
        names, parents = {model[0]: _name(model) for model in self._models}, self._parents
        for channel in (each for each in self._objects.all("Deformer") if each[2] == "BlendShapeChannel"):
            key = names[parents[parents[parents[channel[0]]]]], _name(channel)
            if key in clip.weights:
                yield channel, "DeformPercent", {"d|DeformPercent": 100 * clip.weights[key]}

    def _stack(self, clip: Clip) -> np.int64:
        """Gives the id of its one layer."""
        span = np.int64(0), _ticks(clip.times)[-1]
        times = [
            Record.of("P", kind + end, "KTime", "Time", "", time)
            for kind in ("Local", "Reference")
            for end, time in zip(("Start", "Stop"), span, strict=True)
        ]
        stack = self._object("AnimationStack", clip.name, "AnimStack", [Record("Properties70", [], times)])
        self._connect(layer := self._object("AnimationLayer", clip.name, "AnimLayer", []), stack)
        take = [
            Record.of("FileName", f"{clip.name}.tak"),
            Record.of("LocalTime", *span),
            Record.of("ReferenceTime", *span),
        ]
        self._file.root.all("Takes")[0].add(Record.of("Take", clip.name, children=take))
        return layer

    def _curve_node(
        self,
        layer: np.int64,
        owner: Record,
        name: str,
        curves: Mapping[str, Array],
        clip: Clip,
        clocks: dict[int, bytes],
    ) -> None:
        defaults = [Record.of("P", part, "Number", "", "A", float(values[0])) for part, values in curves.items()]
        node = self._object(
            "AnimationCurveNode", _CURVE_NODES.get(name, name), "AnimCurveNode", [Record("Properties70", [], defaults)]
        )
        self._connect(node, layer)
        self._connect(node, np.int64(owner[0]), name)
        if stated := owner.properties().get(name):
            stated[3] = "A+"  # Animatable, and animated.
        for part, track in curves.items():
            times, values = animation.timed(clip, track)
            if len(times) not in clocks:
                clocks[len(times)] = encoded(_ticks(times))
            keys = [
                Record.of("Default", float(values[0])),
                Record.of("KeyVer", 4008),
                Record.of("KeyTime", clocks[len(times)]),
                Record.of("KeyValueFloat", values.astype(np.float32)),
                *_LINEAR_KEYS,
                Record.of("KeyAttrRefCount", np.array([len(times)], np.int32)),
            ]
            self._connect(self._object("AnimationCurve", "", "AnimCurve", keys), node, part)

    def _object(self, kind: str, name: str, of_class: str, children: list[Record]) -> np.int64:
        self._objects.add(Record.of(kind, number := next(self._ids), name + _CLASS + of_class, "", children=children))
        return number

    def _connect(self, child: np.int64, parent: np.int64, *to_property: str) -> None:
        self._connections.add(Record.of("C", "OP" if to_property else "OO", child, parent, *to_property))


def _ticks(times: Array) -> Any:
    return np.rint(times * TICKS).astype(np.int64)


def _name(record: Record) -> str:
    return record[1].partition(_CLASS)[0]


def _rest(model: Record) -> Transform:
    stated = model.properties()
    translation, angles, scale = (
        np.array([stated[name][axis] for axis in (4, 5, 6)]) if name in stated else np.full(3, default)
        for name, default in zip(_PROPERTIES.values(), (0.0, 0.0, 1.0), strict=True)
    )
    return Transform(translation, rotation.to_quaternion(rotation.from_euler(np.radians(angles), "XYZ")), scale)
