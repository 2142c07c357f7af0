"""`ikgat inspect`: what a source or a rig is taken to be."""

from __future__ import annotations

import argparse
import json
import textwrap
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from .. import files, formats, pipeline, rigs
from ..core.errors import IKGATError
from ..core.motion import Note
from ..core.roles import REQUIRED_BONES
from ..core.steps import finish
from ..landmarks import interpret, match, subjects
from ..landmarks.settings import UNITS
from ..pipeline import Settings
from . import console, flags

VERSION = 1
"""Of the JSON's keys."""

Facts = dict[str, Any]


def add_parser(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "inspect",
        help="say what a source or a rig is taken to be",
        description="Say what a source or a rig is taken to be. A file with a skeleton is shown as both.",
        usage="%(prog)s FILE [--json] [options]",
    )
    parser.add_argument("file", type=Path, metavar="FILE", help="A take or a character")
    parser.add_argument("--json", action="store_true", help="Print one JSON object")
    parser.add_argument("--clip", default="", help="Which animation of an FBX, GLB or .blend file")
    flags.add(parser, ("reading", "cleaning"))
    flags.add_map(parser, "bone")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    """Whatever was learned before a refusal is still shown, since a map by hand needs the names."""
    path, settings = arguments.file, flags.settings(arguments)
    kinds = {"source": partial(_source, clip=arguments.clip)}
    if files.is_bvh(path) or path.suffix.lower() in formats.SCENES:
        kinds["rig"] = partial(_rig)
    found: dict[str, Facts] = {kind: {} for kind in kinds}
    for kind, describe in kinds.items():
        try:
            describe(path, settings, found[kind])
        except IKGATError as error:
            found[kind]["error"] = str(error)
    refused = all("error" in facts for facts in found.values())
    if arguments.json:
        print(json.dumps({"version": VERSION, "file": str(path), **found}, indent=2))
    else:
        for kind, facts in found.items():
            if facts.keys() - {"error"}:
                _show(f"{path.name}, as a {kind}", facts | {"error": ""} if refused else facts)
    if refused:
        raise IKGATError(next(iter(found.values()))["error"])
    return 0


def _source(path: Path, settings: Settings, facts: Facts, clip: str) -> None:
    points = console.follow(files.read_steps(path, clip), console.progress(path.name))
    facts |= {"frames": len(points.times), "start": round(float(points.times[0]), 6), "points": list(points.names)}
    facts["missing"] = round(float(np.isnan(points.positions[..., 0]).mean()), 4)
    facts["subjects"] = list(filter(None, subjects(points.names)))
    facts["roles"] = match(points.names)  # To be shown even if they make no body.
    taken = interpret(points, settings.reading)
    performance = finish(pipeline.performance(points, settings))
    landmarks = performance.landmarks
    unit = next((name for name, metres in UNITS.items() if np.isclose(metres, taken.space.unit)), None)
    facts |= {
        "subject": taken.selection.subject,
        "kind": taken.kind,
        "layout": "VR trackers" if taken.kind == "trackers" else taken.selection.layout,
        "fps": round(float(taken.fps), 4),
        "seconds": round(len(landmarks) / landmarks.fps, 4),
        "unit": unit or f"{taken.space.unit:.4g} m",
        "up": taken.space.up,
        "handedness": taken.space.handedness,
        "tilt": round(performance.tilt, 1),
        "roles": taken.selection.roles,
        "notes": [asdict(note) for note in landmarks.notes],
    }


def _rig(path: Path, settings: Settings, facts: Facts) -> None:
    rig = files.read_rig(path, settings)
    roles = rigs.detect(rig, settings.retargeting.bone_map)
    facts |= {"bones": list(rig.names), "roles": roles, "not_found": [r for r in REQUIRED_BONES if r not in roles]}
    body = rigs.body_of(rigs.recognise(rig, settings.retargeting.bone_map))
    facts["leg_length"] = round(body.leg_length, 3)


def _show(title: str, facts: Facts) -> None:
    console.say(title)
    suffixes = {"start": " s", "tilt": " degrees", "leg_length": " m"}
    for key, value in facts.items():
        if key in ("roles", "notes", "points", "bones") or value in ("", []):
            continue
        shown = ", ".join(value) if isinstance(value, list) else f"{value:.1%}" if key == "missing" else value
        console.say(f"  {key.replace('_', ' '):12}{shown}{suffixes.get(key, '')}")
    names, roles = facts.get("points") or facts["bones"], facts.get("roles", {})
    console.say(
        f"  {'points' if 'points' in facts else 'bones':12}{len(names)}, of which {len(set(roles.values()))} have roles"
    )
    for role, name in roles.items():
        console.say(f"    {role:18}{name}")
    if others := [name for name in names if name not in roles.values()]:
        for line in textwrap.wrap(", ".join(others), 100, initial_indent="  others      ", subsequent_indent=" " * 14):
            console.say(line)
    for note in facts.get("notes", ()):
        console.say(f"  {note['kind']}: {flags.with_remedy(Note(**note))}")
