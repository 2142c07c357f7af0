"""A picture of filmed takes on a skinned character: each as it was performed, and as baked from the tracker."""

from __future__ import annotations

import argparse
import lzma
import tempfile
from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np
from PIL import Image, ImageDraw

import blender_ikgat as ikgat
from blender_ikgat import rigs
from blender_ikgat.addon.actions import keys, mannequin, output
from blender_ikgat.addon.scene.armature import for_baking
from blender_ikgat.core import rotation
from blender_ikgat.core.skeleton import UP
from blender_ikgat.fitting import keying

from . import picture

TILE = (150, 300)


def rows(take: Path, frames: list[int], scratch: Path) -> list[np.ndarray]:
    """The truth and the bake at `frames`, for the take whose files start with `take`."""
    (scratch / "take.csv").write_bytes(lzma.decompress(take.with_suffix(".csv.xz").read_bytes()))
    own, motion = ikgat.read_bvh(take.with_suffix(".bvh.xz"))
    truth = rigs.pose_of(rigs.recognise(own), motion)
    rig = rigs.rig_of(truth.body)
    baked = rigs.pose_of(rig, ikgat.bake(ikgat.read(scratch / "take.csv"), rig).motion)
    spin = rotation.about(UP, rotation.heading((baked.turns[:, 0] @ rotation.inverse(truth.turns[:, 0])).sum(0)))
    found = []
    for pose in (replace(truth, turns=spin @ truth.turns, hips=truth.hips @ spin.T), baked):
        bpy.ops.wm.read_homefile(use_empty=True)
        armature = mannequin.add(rig, bpy.context)
        played = keying.keys(pose, rigs.Binding(for_baking(armature, {})))
        output.activate(armature, keys.write(armature, played, "Take", first=0))
        picture.strip(armature, frames, scratch / "row.png", heading=35, size=TILE, headroom=0.35)
        found.append(np.array(Image.open(scratch / "row.png")))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.camera_picture", description=__doc__)
    parser.add_argument("takes", nargs="+", metavar="TAKE:FRAME,FRAME", help="a take's path with no suffix")
    parser.add_argument("-o", "--output", type=Path, required=True)
    arguments = parser.parse_args()
    ikgat.register()
    with tempfile.TemporaryDirectory() as scratch:
        wanted = (each.rpartition(":") for each in arguments.takes)
        columns = [np.vstack(rows(Path(take), [*map(int, at.split(","))], Path(scratch))) for take, _, at in wanted]
    image = Image.fromarray(
        np.hstack([np.pad(each, ((0, 0), (0, 4), (0, 0)), constant_values=255) for each in columns])
    )
    for row, title in enumerate(("As performed", "Baked from one camera")):
        ImageDraw.Draw(image).text((8, 6 + row * TILE[1]), title, font_size=15)
    image.save(arguments.output, optimize=True)


if __name__ == "__main__":
    main()
