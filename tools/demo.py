"""Do what a new user does: import a take, add the mannequin, press Bake. The take is a generated walk."""

from __future__ import annotations

import os
import sys
from pathlib import Path

import bpy
import numpy as np

import blender_ikgat
from blender_ikgat import synthetic
from blender_ikgat.motion import Points

from . import picture


def write_csv(points: Points, path: Path) -> Path:
    """As a plain CSV file."""
    columns = [points.times[:, None], points.positions.reshape(len(points.times), -1)]
    header = ["time", *(f"{name}_{axis}" for name in points.names for axis in "xyz")]
    np.savetxt(path, np.hstack(columns), "%.6f", ",", header=",".join(header), comments="")
    return path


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
