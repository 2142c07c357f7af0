"""A flag for every setting that is declared with `option`, and the settings back from the flags."""

from __future__ import annotations

import argparse
import math
from collections.abc import Callable, Collection
from dataclasses import Field, fields, replace
from pathlib import Path
from typing import Any

from .. import rigs
from ..core.motion import Note
from ..landmarks import point_maps
from ..pipeline import Settings

GROUPS = {
    "reading": "reading the source",
    "cleaning": "clean-up",
    "solving": "solver",
    "retargeting": "rig",
    "exporting": "FBX and GLB",
}
"""The parts of `Settings`, with their titles in the help."""


def add(parser: argparse.ArgumentParser, groups: Collection[str] = GROUPS) -> None:
    for name in groups:
        group = parser.add_argument_group(GROUPS[name])
        for setting in _options(getattr(Settings(), name)):
            group.add_argument(f"--{setting.name.replace('_', '-')}", default=setting.default, **_described(setting))
        if name == "reading":
            add_map(group, "point")
        elif name == "retargeting":
            add_map(group, "bone")


def add_map(group: argparse._ActionsContainer, kind: str) -> None:
    group.add_argument(
        f"--{kind}-map",
        action="append",
        default=[],
        metavar="FILE|ROLE=NAME",
        help=f"A saved {kind} map, or one role's {kind}, over the automatic match; may be repeated",
    )


def settings(arguments: argparse.Namespace) -> Settings:
    """The settings that the parsed flags give. Those that the subcommand has no flags for keep their defaults."""
    given, parts = vars(arguments), {}
    for name in GROUPS:
        part = getattr(Settings(), name)
        chosen = {setting.name: given[setting.name] for setting in _options(part) if setting.name in given}
        for table, load in (("point_map", point_maps.load), ("bone_map", rigs.bone_maps.load)):
            if hasattr(part, table) and given.get(table):
                chosen[table] = _merged(given[table], load)
        parts[name] = replace(part, **chosen)
    return Settings(**parts, fps=given.get("fps"))


def with_remedy(note: Note) -> str:
    """A note's text, with the flag that overrides what it is about."""
    overrides = note.code in [setting.name for setting in _options(Settings().reading)]
    return note.text + f" --{note.code.replace('_', '-')} overrides that." * overrides


def finite(text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number")
    return value


def _options(part: Any) -> list[Field[Any]]:
    return [setting for setting in fields(part) if "description" in setting.metadata]


def _described(setting: Field[Any]) -> dict[str, Any]:
    default, choices = setting.default, setting.metadata["choices"]
    shown = ("on" if default else "off") if isinstance(default, bool) else default
    text = setting.metadata["description"].replace("%", "%%") + (f" (default: {shown})" if shown else "")
    if isinstance(default, bool):
        return {"help": text, "action": argparse.BooleanOptionalAction}
    if choices:
        return {"help": text, "choices": list(choices)}
    return {"help": text, "type": finite if isinstance(default, float) else type(default)}


def _merged(entries: list[str], load: Callable[[str], dict[str, str]]) -> dict[str, str]:
    merged: dict[str, str] = {}
    for entry in entries:
        role, equals, name = entry.partition("=")
        merged |= {role: name} if equals and not Path(entry).is_file() else load(entry)
    return merged
