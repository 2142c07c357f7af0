"""Renders takes as they were (above) and as baked from head and hands alone (below), side by side."""

from __future__ import annotations

import argparse
import os
import sys
import tempfile
from pathlib import Path

import bpy
import numpy as np
from PIL import Image, ImageDraw

from blender_ikgat import pipeline, rigs
from blender_ikgat.addon.actions import keys, mannequin, output
from blender_ikgat.core.motion import Motion
from blender_ikgat.core.skeleton import Rig
from blender_ikgat.estimators.settings import Solving
from blender_ikgat.estimators.vr.tracking import worn_by
from blender_ikgat.fitting import keying
from models.training import clips

from . import picture

TILE = (130, 210)


def _strip(rig: Rig, motion: Motion, frames: list[int]) -> np.ndarray:
    bpy.ops.wm.read_homefile(use_empty=True)
    armature = mannequin.add(rig, bpy.context)
    output.activate(armature, keys.write(armature, motion, "Take", first=0))
    with tempfile.TemporaryDirectory() as scratch:
        picture.strip(armature, frames, Path(scratch, "strip.png"), size=TILE)
        return np.array(Image.open(Path(scratch, "strip.png")))


def _compared(take: str, legs: str) -> np.ndarray:
    path, _, frames = take.rpartition(":")
    clip = clips.read(Path(path), "")
    settings = pipeline.Settings(solving=Solving(legs=legs))
    bake = pipeline.bake(worn_by(clip.pose, fps=clip.fps), rigs.rig_of(clip.pose.body), settings)
    motions = keying.keys(clip.pose, rigs.Binding(bake.rig)), bake.motion
    return np.vstack([_strip(bake.rig, motion, [int(frame) for frame in frames.split(",")]) for motion in motions])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("takes", nargs="+", metavar="BVH:FRAME,FRAME")
    parser.add_argument("--legs", default="learned")
    parser.add_argument("-o", "--output", type=Path, required=True)
    options = parser.parse_args()
    image = Image.fromarray(np.hstack([_compared(take, options.legs) for take in options.takes]))
    for row, title in enumerate(("Captured", "From head and hands")):
        ImageDraw.Draw(image).text((6, 4 + row * TILE[1]), title, "white", font_size=13)
    options.output.parent.mkdir(parents=True, exist_ok=True)
    image.quantize(96, dither=Image.Dither.NONE).save(options.output, optimize=True)


if __name__ == "__main__":
    main()
    sys.stdout.flush()
    os._exit(0)  # After a render, the bpy wheel fills the screen with complaints on its way out.
