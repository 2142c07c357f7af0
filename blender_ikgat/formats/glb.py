"""Binary glTF 2.0: a model, to which clips are added."""

from __future__ import annotations

import json
import struct
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, Final

import numpy as np

from ..core.rotation import Array
from . import animation
from .animation import Clip, Node, Transform
from .bvh.hierarchy import Y_UP

_FLOAT: Final = 5126
_TYPES: Final = {1: "SCALAR", 3: "VEC3", 4: "VEC4"}


class Model:
    """A glTF document and its one buffer."""

    def __init__(self, document: dict[str, Any], buffer: bytes = b"") -> None:
        self.document, self._buffer = document, bytearray(buffer)
        self.to_file = np.eye(4)
        self.to_file[:3, :3] = Y_UP.T
        listed = document["nodes"]
        parents = {child: index for index, node in enumerate(listed) for child in node.get("children", ())}
        self.nodes = [Node(node["name"], parents.get(index, -1), _rest(node)) for index, node in enumerate(listed)]

    @classmethod
    def read(cls, path: Path) -> Model:
        """A file that Blender's exporter has just written."""
        data = path.read_bytes()
        end = 20 + int.from_bytes(data[12:16], "little")
        return cls(json.loads(data[20:end]), data[end + 8 :])

    def add(self, clips: Sequence[Clip], bones: Collection[str]) -> None:
        keyed = animation.channels(self.nodes, clips, bones)
        for clip in clips:
            tracks = [(index, name, getattr(clip.keys[index], name)) for index, name in keyed]
            clocks: dict[int, int] = {}
            samplers, channels = [], []
            for number, (index, name, track) in enumerate([*tracks, *self._weights(clip)]):
                times, values = animation.timed(clip, np.roll(track, -1, -1) if name == "rotation" else track)
                if len(times) not in clocks:
                    bounds = {"min": [0.0], "max": [float(np.float32(times[-1]))]}
                    clocks[len(times)] = self._accessor(times[:, None], **bounds)
                output = self._accessor(values.reshape(-1, 1) if name == "weights" else values)
                samplers.append({"input": clocks[len(times)], "output": output})
                channels.append({"sampler": number, "target": {"node": index, "path": name}})
            added = {"name": clip.name, "samplers": samplers, "channels": channels}
            self.document.setdefault("animations", []).append(added)

    def rename(self, names: Mapping[str, str]) -> None:
        for kind in ("scenes", "nodes", "meshes", "skins"):
            for each in self.document.get(kind, ()):
                each["name"] = names.get(each["name"], each["name"])

    def save(self, path: Path) -> None:
        text = json.dumps(self.document | {"buffers": [{"byteLength": len(self._buffer)}]}, separators=(",", ":"))
        text += " " * (-len(text) % 4)
        with path.open("wb") as file:
            file.write(struct.pack("<4sII", b"glTF", 2, 28 + len(text) + len(self._buffer)))
            for kind, chunk in ((b"JSON", text.encode()), (b"BIN", self._buffer)):
                file.write(struct.pack("<I4s", len(chunk), kind))
                file.write(chunk)

    def _weights(self, clip: Clip) -> list[tuple[int, str, Array]]:
        """glTF keys all of a mesh's shape keys in one channel."""
        tracks, moving = [], {name for name, _ in clip.weights}
        for index, node in enumerate(self.document["nodes"]):
            mesh = self.document["meshes"][node["mesh"]] if "mesh" in node else {}
            if node["name"] in moving and "weights" in mesh:
                shapes = zip(mesh["extras"]["targetNames"], mesh["weights"], strict=True)
                columns = [clip.weights.get((node["name"], shape), weight) for shape, weight in shapes]
                tracks.append((index, "weights", np.column_stack(np.broadcast_arrays(clip.times, *columns)[1:])))
        return tracks

    def _accessor(self, values: Array, **bounds: list[float]) -> int:
        views, accessors = (self.document.setdefault(name, []) for name in ("bufferViews", "accessors"))
        views.append({"buffer": 0, "byteOffset": len(self._buffer), "byteLength": 4 * values.size})
        described = {"componentType": _FLOAT, "count": len(values), "type": _TYPES[values.shape[1]], **bounds}
        accessors.append({"bufferView": len(views) - 1, **described})
        self._buffer += values.astype("<f4").tobytes()
        return len(accessors) - 1


def _rest(node: Mapping[str, Any]) -> Transform:
    stated = (
        node.get("translation", (0, 0, 0)),
        np.roll(node.get("rotation", (0, 0, 0, 1)), 1),
        node.get("scale", (1,) * 3),
    )
    return Transform(*(np.array(each, float) for each in stated))
