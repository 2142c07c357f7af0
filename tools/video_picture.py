"""A picture of some frames of a video, above the character that performs it as the same camera sees them."""

from __future__ import annotations

import argparse
import os
import tempfile
from pathlib import Path

import av
import bpy
import numpy as np
from PIL import Image

import blender_ikgat as ikgat
from blender_ikgat.addon import headless
from blender_ikgat.addon.video import footage

from . import picture


def sheet(video: Path, character: Path | None, shares: list[float], height: int) -> Image.Image:
    """With a column for each of `shares` of the video's length."""
    if character:
        headless.open_character(character, ikgat.Settings())
    else:
        bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    bpy.ops.ikgat.import_points(filepath=str(video), bake=True)
    picture.stage(scene)
    bpy.ops.ikgat.show_footage()
    scene.camera, scene.display.shading.color_type = footage.camera_of(bpy.context.object.ikgat.source), "TEXTURE"
    width, full = footage.filmed(bpy.context.object).size
    size = scene.render.resolution_x, scene.render.resolution_y = round(width * height / full), height
    frames = [round(scene.frame_start + share * (scene.frame_end - scene.frame_start)) for share in shares]
    times = [(frame - scene.frame_start) * scene.render.fps_base / scene.render.fps for frame in frames]
    filmed: list[np.ndarray] = []
    with av.open(str(video)) as container:
        for decoded in container.decode(video=0):
            if len(filmed) < len(times) and decoded.time > times[len(filmed)] - 0.02:
                filmed.append(np.array(decoded.to_image().rotate(decoded.rotation, expand=True).resize(size)))
    with tempfile.TemporaryDirectory() as scratch:
        rendered = [picture.rendered(frame, Path(scratch)) for frame in frames[: len(filmed)]]
    return Image.fromarray(np.vstack([np.hstack(filmed), np.hstack(rendered)]))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.video_picture", description=__doc__)
    parser.add_argument("video", type=Path)
    parser.add_argument("--rig", type=Path, help="a character; the mannequin by default")
    parser.add_argument("--at", type=float, nargs="+", default=[0.15, 0.5, 0.85], help="shares of the video's length")
    parser.add_argument("--height", type=int, default=200, help="of each row, in pixels")
    parser.add_argument("-o", "--output", type=Path, required=True)
    arguments = parser.parse_args()
    ikgat.register()
    sheet(arguments.video.resolve(), arguments.rig, arguments.at, arguments.height).save(arguments.output)


if __name__ == "__main__":
    main()
    os._exit(0)  # After a render, the bpy wheel fills the screen with complaints on its way out.
