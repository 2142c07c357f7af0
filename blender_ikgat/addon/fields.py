"""Blender properties made from the pipeline's settings, so that each setting is declared once."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Collection, Mapping
from dataclasses import Field, fields
from typing import Any

import bpy

from ..landmarks.settings import Reading
from .scene import captured, people


def _subjects(reading: Any, context: bpy.types.Context, text: str) -> list[str]:
    owner = reading.id_data
    stored = captured.load(owner.ikgat.source) if isinstance(owner, bpy.types.Object) else None
    return list(filter(None, people.among(stored))) if stored else []


LABELS = {
    "ikgat": "IK-GAT",
    "ccd": "CCD",
    "fabrik": "FABRIK",
    "glb": "GLB",
    "fbx": "FBX",
    "vrma": "VRMA",
    "smpl": "SMPL",
    "smplx": "SMPL-X",
    "m": "Metres",
    "dm": "Decimetres",
    "cm": "Centimetres",
    "mm": "Millimetres",
    "in": "Inches",
    "ft": "Feet",
    "root": "Root Bone",
    "nla": "NLA Strip",
    "rigify_ik": "Rigify IK",
    "from_character": "Start at the Rig",
    "keep_contacts": "Hands on Legs",
    "lock_feet": "Lock Planted Feet",
    "ground": "Stand on the Floor",
    "repair": "Repair Glitches",
    "positions_only": "Ignore Its Rotations",
    "hand_pose": "If Untracked",
    "keep": "Leave Alone",
    "rate": "Frame Rate (0: Auto)",
    "level": "Level the Camera",
    "up": "Up Axis",
    "travel_scale": "Travel Scale",
    "forearm_twist": "Forearm Twist",
    "mesh": "Include Mesh",
    "generic": "Any",
    "fingers": "Key Fingers",
    "same": "Unchanged",
    "fit_skin": "Fit to Skin",
}
WIDGETS: dict[str, dict[str, Any]] = {
    "model": {"subtype": "FILE_PATH"},
    "calibration": {"subtype": "FILE_PATH"},
    "subject": {"search": _subjects},
    "speed": {"min": 0.05, "max": 20.0, "soft_min": 0.25, "soft_max": 4.0},
    "rate": {"min": 0.0},
    "travel_scale": {"min": 0.0, "soft_max": 4.0},
    "smoothing": {"min": 0.0, "soft_max": 4.0},
    "forearm_twist": {"soft_min": 0.0, "soft_max": 1.0},
    "arm_spacing": {"soft_min": -45.0, "soft_max": 45.0, "step": 100, "precision": 1},
    "head_pitch": {"soft_min": -45.0, "soft_max": 45.0, "step": 100, "precision": 1},
}
"""What Blender needs to know of a setting beyond its type."""

_KINDS: dict[type, Callable[..., Any]] = {
    bool: bpy.props.BoolProperty,
    int: bpy.props.IntProperty,
    float: bpy.props.FloatProperty,
    str: bpy.props.StringProperty,
}


def label(name: str) -> str:
    return LABELS.get(name) or name.replace("left_", "l_").replace("right_", "r_").replace("_", " ").title()


def with_remedy(note: Any) -> str:
    """A note's text, with the control that overrides what it is about."""
    overrides = note.code in [setting.name for setting in options(Reading)]
    return note.text + f" '{label(note.code).partition(' (')[0]}' under Overrides changes that." * overrides


def stored(kind: Callable[..., Any], **details: Any) -> Any:
    """A property that is saved with an object, also with a library override of one, and cannot be keyed."""
    inserts = {"USE_INSERTION"} if kind is bpy.props.CollectionProperty else set()
    return kind(override={"LIBRARY_OVERRIDABLE"} | inserts, options=set(), **details)


def items(choices: Collection[str]) -> list[tuple[str, str, str, int]]:
    """Enum items. A .blend stores the number, so it comes from the name: choices can be added and reordered."""
    descriptions = choices if isinstance(choices, Mapping) else {}
    return [(name, label(name), descriptions.get(name, ""), zlib.crc32(name.encode()) % 2**20) for name in choices]


def options(settings: type) -> list[Field[Any]]:
    """The fields of a settings dataclass that `options.option` declared."""
    return [setting for setting in fields(settings) if "description" in setting.metadata]


def group_of(settings: type) -> Any:
    """A property group with a property for each option of a settings dataclass."""
    return group(settings.__name__.lower(), {each.name: _property(each, stored) for each in options(settings)})


def mixin(settings: type) -> Any:
    """The same properties for an operator, which starts from the defaults each time."""

    def fresh(kind: Callable[..., Any], **details: Any) -> Any:
        return kind(options={"SKIP_SAVE"}, **details)

    properties = {each.name: _property(each, fresh) for each in options(settings)}
    return type(settings.__name__, (), {"__annotations__": properties})


def group(name: str, properties: Mapping[str, Any]) -> Any:
    return type(f"IKGAT_PG_{name}", (bpy.types.PropertyGroup,), {"__annotations__": dict(properties)})


def _property(setting: Field[Any], make: Callable[..., Any]) -> Any:
    details = {"name": label(setting.name), "description": setting.metadata["description"], "default": setting.default}
    if choices := setting.metadata["choices"]:
        return make(bpy.props.EnumProperty, items=items(choices), **details)
    return make(_KINDS[type(setting.default)], **details, **WIDGETS.get(setting.name, {}))


def values(properties: Any, settings: type) -> dict[str, Any]:
    """What a `group_of(settings)` holds, as arguments for the dataclass."""
    found = {setting.name: getattr(properties, setting.name) for setting in options(settings)}
    paths = [name for name, value in found.items() if value and WIDGETS.get(name, {}).get("subtype") == "FILE_PATH"]
    return found | {name: bpy.path.abspath(found[name]) for name in paths}
