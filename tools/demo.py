"""Do what a new user does: import a take, add the mannequin, press Bake. The take is a generated walk."""

from __future__ import annotations

import os
import sys
from pathlib import Path

import bpy

import blender_ikgat
from tools import synthetic

from . import picture
from .plain_csv import write_csv


def main(out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    blender_ikgat.register()
    bpy.ops.wm.read_homefile(use_empty=True)
    take = write_csv(synthetic.points_of(synthetic.walk(4.0, 60.0), 60.0), out / "demo.csv")
    bpy.ops.ikgat.import_points(filepath=str(take))
    bpy.ops.ikgat.add_mannequin()
    bpy.ops.ikgat.bake()
    picture.strip(bpy.context.object, range(27, 51, 5), out / "demo.png")
    bpy.ops.wm.save_as_mainfile(filepath=str(out / "demo.blend"), compress=True)
    print(f"Wrote {out / 'demo.blend'} and {out / 'demo.png'}")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "out").resolve())
    sys.stdout.flush()
    os._exit(0)  # After a render, the bpy wheel fills the screen with complaints on its way out.
