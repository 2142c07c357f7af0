"""How a character and its clips are written for an engine."""

from __future__ import annotations

from dataclasses import dataclass

from ..core.options import check_choices, option

ENGINES = {
    "generic": "The armature as it stands, with its own scale and rotation",
    "unreal": "A scale of one, and one root bone. An FBX has centimetres, Z up and smoothing groups",
    "unity": "A scale of one and no rotation, in metres with Y up",
    "godot": "A scale of one and no rotation, in metres with Y up. A looped clip's name ends in -loop",
}


@dataclass(frozen=True)
class Exporting:
    engine: str = option("generic", "The engine that an FBX or GLB file is for", ENGINES)
    mesh: bool = option(True, "Write the character's meshes and textures, and not only its skeleton and clips")

    def __post_init__(self) -> None:
        check_choices(self)
