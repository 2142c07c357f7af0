"""How a character and its clips are written for an engine."""

from __future__ import annotations

from dataclasses import dataclass

from ..core.options import check_choices, option

ENGINES = {
    "generic": "Blender's own scale and axes",
    "unreal": "Centimetres and Z up, with smoothing groups",
    "unity": "Metres at a scale of one, and Y up",
    "godot": "Metres at a scale of one, and Y up, with the rest pose as the default pose",
}


@dataclass(frozen=True)
class Exporting:
    engine: str = option("generic", "Whose scale and axes an FBX or GLB file gets", ENGINES)
    mesh: bool = option(True, "Write the character's meshes and textures, and not only its skeleton and clips")

    def __post_init__(self) -> None:
        check_choices(self)
