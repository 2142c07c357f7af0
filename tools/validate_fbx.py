"""Plays each FBX file that sample_exports.py wrote with ufbx, which is Godot's reader, and checks the bones."""

from __future__ import annotations

import json
import math
import os
import sys
from pathlib import Path
from typing import Any

import numpy as np
import ufbx  # type: ignore

from blender_ikgat.core import rotation

TOLERANCE = 0.002
"""In metres."""


def check(path: Path, shown: dict[str, Any], held: list[Any]) -> bool:
    """The binding crashes if an element is looked up again after Python has freed it, so all are put in `held`."""
    scene = ufbx.load_file(str(path), strict=True, target_axes=ufbx.axes_right_handed_y_up, target_unit_meters=1.0)
    nodes, clips = {node.name: node for node in scene.nodes}, {each.name: each for each in scene.anim_stacks}
    parents, clip, errors = {name: node.parent for name, node in nodes.items()}, clips[shown["clip"]].anim, []
    held += [scene, nodes, clips, parents, clip]
    for moment in shown["moments"]:
        for name, head in moment["bones"].items():
            node, at = nodes[name], np.zeros(3)
            while node is not None:
                local = node.evaluate_transform(clip, moment["time"])
                turned = rotation.from_quaternion(np.roll(local.rotation, 1)) @ (at * local.scale)
                node, at = parents[node.name], turned + local.translation
            errors.append(math.dist(at, head))
    warnings = len(scene.metadata.warnings)
    print(f"{path.name}: ufbx has {warnings} warnings, and plays it within {1000 * max(errors):.2f} mm", flush=True)
    return max(errors) < TOLERANCE and not warnings


if __name__ == "__main__":
    folder, held = Path(sys.argv[1]), list[Any]()
    shown = json.loads((folder / "shown.json").read_text())
    passed = [check(path, shown, held) for path in sorted(folder.glob("*.fbx"))]
    os._exit(not (passed and all(passed)))
