"""Do what a new user does: drop a video on an empty scene, and look at the result from the camera that filmed it."""

from __future__ import annotations

import os
import sys
from pathlib import Path

import bpy

import blender_ikgat

from . import picture

VIDEO = Path(__file__).resolve().parents[1] / "examples/walk.mp4"


def main(out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    blender_ikgat.register()
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.render.fps = 30
    bpy.ops.ikgat.import_points(filepath=str(VIDEO), bake=True)
    picture.strip(bpy.context.object, range(80, 105, 5), out / "demo.png")
    bpy.ops.ikgat.show_footage()
    bpy.ops.wm.save_as_mainfile(filepath=str(out / "demo.blend"), compress=True)
    print(f"Wrote {out / 'demo.blend'} and {out / 'demo.png'}")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "out").resolve())
    sys.stdout.flush()
    os._exit(0)  # After a render, the bpy wheel fills the screen with complaints on its way out.
