"""Plays each FBX file that sample_exports.py wrote with ufbx, which is Godot's reader, and checks the bones."""

from __future__ import annotations

import json
import math
import sys
from pathlib import Path
from typing import Any

import ufbx

TOLERANCE = 0.002
"""In metres."""


def worst_error(scene: Any, shown: dict[str, Any]) -> float:
    (clip,) = (each.anim for each in scene.anim_stacks if each.name == shown["clip"])
    nodes, errors = {node.name: node for node in scene.nodes}, []
    for moment in shown["moments"]:
        for name, head in moment["bones"].items():
            node, at = nodes[name], ufbx.Vec3(0.0, 0.0, 0.0)
            while node is not None:
                at = ufbx.transform_position(
                    ufbx.transform_to_matrix(ufbx.evaluate_transform(clip, node, moment["time"])), at
                )
                node = node.parent
            errors.append(math.dist(at, head))
    return max(errors)


def main(folder: Path) -> bool:
    shown, passed, scenes = json.loads((folder / "shown.json").read_text()), True, []
    for path in sorted(folder.glob("*.fbx")):
        scenes.append(
            scene := ufbx.load_file(
                str(path), strict=True, target_axes=ufbx.axes_right_handed_y_up, target_unit_meters=1.0
            )
        )
        error, warnings = worst_error(scene, shown), len(scene.metadata.warnings)
        print(f"{path.name}: ufbx has {warnings} warnings, and plays it within {1000 * error:.2f} mm", flush=True)
        passed &= error < TOLERANCE and not warnings
    return passed


if __name__ == "__main__":
    sys.exit(not main(Path(sys.argv[1])))
