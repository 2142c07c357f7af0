"""A picture of one frame of each of some takes on a character, without the fit to its skin and with it."""

from __future__ import annotations

import argparse
import os
import tempfile
from pathlib import Path

import bpy
import numpy as np
from PIL import Image, ImageDraw

import blender_ikgat as ikgat
from blender_ikgat import rigs
from blender_ikgat.addon import headless
from blender_ikgat.addon.actions import keys, output
from blender_ikgat.addon.scene.armature import for_baking
from blender_ikgat.core import rotation

from . import picture

TILE = (220, 250)


def tile(character: Path, take: str, fit_skin: bool, scratch: Path) -> np.ndarray:
    """`take` is a path, a frame, and the degrees to the character's left from which it is seen, with colons between."""
    path, frame, view = take.rsplit(":", 2)
    settings = ikgat.Settings(retargeting=ikgat.Retargeting(fit_skin=fit_skin), fps=30)
    armature = headless.open_character(character, settings)
    bpy.data.batch_remove([each for each in armature.children if each.parent_type == "BONE"])  # Props hide the arms.
    bake = ikgat.bake(ikgat.read(path), for_baking(armature, {}), settings)
    output.activate(armature, keys.write(armature, bake.motion, "Take", first=0))
    across = rigs.pose_of(bake.rig, bake.motion).turns[int(frame), 0, :, 0]
    heading = np.degrees(rotation.angle_about(np.eye(3)[2], np.eye(3)[0], across)) + float(view)
    bpy.context.scene.display.shading.color_type = "TEXTURE"
    picture.strip(armature, [int(frame)], scratch / "tile.png", heading, TILE, headroom=0.7)
    return np.array(Image.open(scratch / "tile.png"))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.skin_picture", description=__doc__)
    parser.add_argument("character", type=Path)
    parser.add_argument("takes", nargs="+", metavar="TAKE:FRAME:VIEW")
    parser.add_argument("-o", "--output", type=Path, required=True)
    arguments = parser.parse_args()
    ikgat.register()
    with tempfile.TemporaryDirectory() as scratch:
        rows = [
            [tile(arguments.character, take, on, Path(scratch)) for take in arguments.takes] for on in (False, True)
        ]
    image = Image.fromarray(np.vstack([np.hstack(row) for row in rows]))
    for row, title in enumerate(("Without the fit", "With it")):
        ImageDraw.Draw(image).text((8, 6 + row * TILE[1]), title, font_size=15)
    image.save(arguments.output, optimize=True)


if __name__ == "__main__":
    main()
    os._exit(0)  # Blender can hang on its way out.
